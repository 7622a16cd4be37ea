import assert from 'node:assert/strict';
import { test } from 'node:test';
import { ANNOTATIONS } from '../../../src/api/names.ts';
import { KEPT } from '../../../src/executors/job/retention.ts';
import { annotate } from '../../simulation/mischief.ts';
import { Scene } from './scene.ts';

const SHARED = { fusion: 'container' };
const once = (task: string, count: number) => Array.from({ length: count }, (_, at) => `${task}${at}`).sort();

/** The models draw their delays by chance, so each scene is played with several seeds. */
function scene(name: string, play: (seed: number) => Promise<void>): void {
  test(name, async () => {
    for (let seed = 1; seed <= 8; seed++) {
      await play(seed).catch((error: Error) => {
        throw new Error(`with seed ${seed}`, { cause: error });
      });
    }
  });
}

scene('with the kubelet out of reach for minutes, tasks run once and status says what it waits for', async (seed) => {
  const at = new Scene(seed, { a: { partitions: 5 }, b: {} }, 'a>b', SHARED);
  await at.until(() => at.ran.length > 0);
  at.weather.kubeletDownUntil = at.time.now + 300_000;
  for (const { pipes } of at.lives.values()) pipes.cut();
  await at.pass(45_000);
  assert.equal(at.status.reason, 'WaitingForAgent');
  assert.match(at.status.message, /^a: cannot reach the agent in pod run-a-\S+: the node does not answer$/);
  await at.finish();
  assert.deepEqual(at.ran, [...once('a', 5), 'b0']);
});

scene('tasks that finish while the operator is down for an hour run once', async (seed) => {
  const at = new Scene(seed, { a: { partitions: 5, files: true }, b: {} }, 'a>b', SHARED);
  await at.until(() => at.ran.length > 0);
  at.operator.crash();
  await at.pass(3_600_000);
  assert.ok(at.lives.values().every(({ ended }) => ended));
  at.startOperator();
  await at.finish();
  assert.deepEqual([at.ran, at.status.warnings], [[...once('a', 5), 'b0'], undefined]);
});

async function afterDeletingFinishedPods(at: Scene): Promise<Scene> {
  await at.until(() => at.ran.length > 0);
  at.operator.crash();
  await at.pass(120_000);
  for (const { metadata } of at.server.list('pods')) at.server.delete('pods', metadata.name);
  at.startOperator();
  return at;
}

for (const files of [false, true]) {
  scene(`a finished pod that is deleted while the operator is down has run once: files is ${files}`, async (seed) => {
    const at = await afterDeletingFinishedPods(new Scene(seed, { a: { files }, b: {} }, 'a>b'));
    await at.finish();
    assert.deepEqual([at.ran, at.status.tasks.a.resultCut], [['a0', 'b0'], true]);
  });
}

scene(
  'a finished shared pod that is deleted unread has its task run once, and status says what to do',
  async (seed) => {
    const at = await afterDeletingFinishedPods(new Scene(seed, { a: {}, b: {} }, 'a>b', SHARED));
    await at.finish('Failed');
    assert.deepEqual([at.ran, at.status.tasks.a.reason], [['a0'], 'OutcomeLost']);
    assert.match(at.status.tasks.a.message, /`dagjob retry run` runs it again$/);
  },
);

for (const partitions of [40, 1000]) {
  test(`${partitions} partitions, 4 at a time, keep a few Jobs and a bounded number of pods`, async () => {
    const at = new Scene(1, { a: { partitions, parallelism: 4 } });
    const most = { jobs: 0, pods: 0 };
    at.server.listeners.add((kind) => {
      if (kind === 'jobs')
        for (const one of ['jobs', 'pods'] as const) most[one] = Math.max(most[one], at.server.list(one).length);
    });
    await at.finish();
    await at.pass(60_000);
    assert.deepEqual(at.ran, once('a', partitions));
    assert.ok(most.jobs <= 20 && most.pods <= KEPT.succeededPods + 30, JSON.stringify(most));
    assert.equal(at.server.list('jobs').length, KEPT.jobsOfStage);
    assert.equal(at.server.list('pods').length, Math.min(partitions, KEPT.succeededPods));
  });
}

test('under `container`, 1,000 partitions, 4 at a time, take one pod', async () => {
  const at = new Scene(1, { a: { partitions: 1000, parallelism: 4 } }, '', SHARED);
  await at.finish();
  assert.deepEqual(at.ran, once('a', 1000));
  assert.equal(at.lives.size, 1);
});

for (const fusion of ['pod', 'container']) {
  scene(`where the link is refused, each task gets a pod, and status says so: ${fusion}`, async (seed) => {
    const at = new Scene(seed, { a: { partitions: 2, pure: true, files: true }, b: {} }, 'a>b:narrow', { fusion });
    const began = at.time.now;
    at.weather.attachRefused = true;
    await at.finish();
    assert.deepEqual(at.ran, ['a0', 'a1', 'b0', 'b1']);
    assert.equal(new Set(at.truth.executions.map(({ pod }) => pod)).size, 4);
    assert.deepEqual(at.status.warnings, [
      'each task gets a pod of its own, since a shared pod cannot be used here: a policy refuses it',
    ]);
    assert.ok(Date.parse(at.status.finishedAt) - began < 30_000);
  });
}

for (const padding of [0, 40]) {
  scene(`a deposed leader that still writes starts nothing twice: ${padding} more tasks`, async (seed) => {
    // Only a large run commits its dispatches to a journal.
    const more = Array.from({ length: padding }, (_, index) => [`pad${index}`, { partitions: 0 }]);
    const tasks = { a: { partitions: 12, parallelism: 3 }, b: {}, ...Object.fromEntries(more) };
    const at = new Scene(seed, tasks, 'a>b:narrow', SHARED);
    await at.until(() => at.ran.length > 5);
    at.operator.deposed = true;
    await at.pass(1000);
    at.startOperator();
    await at.finish();
    assert.deepEqual(at.ran, [...once('a', 12), ...once('b', 12)]);
  });
}

scene('a suspend holds back what waits its turn in a shared pod, and lets the pod go', async (seed) => {
  const at = new Scene(seed, { a: { partitions: 100 } }, '', SHARED);
  await at.until(() => at.ran.length > 0);
  annotate(at, 'run', ANNOTATIONS.suspend, 'true');
  await at.until(() => at.status.phase === 'Suspended');
  // An attempt that the agent has begun may still be fetching its files, which takes the model 100 ms at most.
  await at.pass(150);
  const before = at.ran;
  await at.pass(30_000);
  assert.deepEqual(at.ran, before);
  assert.ok(at.lives.values().every(({ ended }) => ended));
  annotate(at, 'run', ANNOTATIONS.suspend, null);
  await at.finish();
  assert.deepEqual(at.ran, once('a', 100));
});

scene('a task whose Job has no pod yet does not start once the run is suspended', async (seed) => {
  const at = new Scene(seed, { a: {} });
  // The Job controller is behind.
  const [jobController] = at.server.listeners;
  at.server.listeners.delete(jobController);
  await at.until(() => at.server.list('jobs').length > 0);
  annotate(at, 'run', ANNOTATIONS.suspend, 'true');
  await at.pass(30_000);
  assert.equal(at.status.phase, 'Suspended');
  at.server.listeners.add(jobController);
  for (const job of at.server.list('jobs')) jobController('jobs', job, false);
  await at.pass(30_000);
  assert.deepEqual(at.ran, []);
  annotate(at, 'run', ANNOTATIONS.suspend, null);
  await at.finish();
  assert.deepEqual([at.ran, at.status.tasks.a.attempts], [['a0'], 1]);
});

scene('a suspended run does not repeat a task whose finished pod was deleted unread', async (seed) => {
  for (const [fusion, phase] of [
    ['pod', 'Succeeded'],
    ['container', 'Failed'],
  ]) {
    const at = await afterDeletingFinishedPods(new Scene(seed, { a: {}, b: {} }, 'a>b', { fusion }));
    annotate(at, 'run', ANNOTATIONS.suspend, 'true');
    await at.pass(30_000);
    annotate(at, 'run', ANNOTATIONS.suspend, null);
    await at.finish(phase);
    assert.equal(at.truth.of('run', 'a', 0).length, 1);
  }
});
