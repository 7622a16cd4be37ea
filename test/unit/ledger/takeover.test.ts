/** The operator takes over runs that format 1 left live. The test plays their pods, and no new pod is made. */
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { ANNOTATIONS, APPROVAL_PREFIX, LABELS } from '../../../src/api/names.ts';
import { sample } from '../../fixtures/stored/samples.ts';
import { ApiServer, wholeSeconds } from '../../simulation/api-server.ts';
import { Operator } from '../../simulation/operator.ts';
import { Timeline } from '../../simulation/timeline.ts';
import { Truth } from '../../simulation/truth.ts';

async function takeOver(name: string, meanwhile = (_server: ApiServer) => {}) {
  const { run, jobs, pods } = sample(`format-1/${name}`);
  const time = new Timeline(1);
  time.now = Date.parse(run.status.startedAt) + 5000;
  const [server, truth] = [new ApiServer(time), new Truth(time)];
  for (const [kind, objects] of Object.entries({ dagjobs: [run], jobs, pods }))
    for (const object of objects) server.put(kind, { ...object, metadata: { ...object.metadata, namespace: 'test' } });
  meanwhile(server);
  const created: any[] = [];
  server.listeners.add((kind, job, deleted) => kind === 'jobs' && !deleted && created.push(job));
  const weather = { failures: 0, delays: 0, crashes: 0, kubeletDownUntil: 0, attachRefused: false };
  const operator = new Operator({ time, server, truth, lives: new Map(), weather }, () => {});

  /** Gives the status after that time. */
  const pass = async (ms = 2000) => {
    await time.runUntil(() => false, ms);
    assert.deepEqual([truth.violation, operator.alive], [undefined, true]);
    return server.get('dagjobs', name).status;
  };
  const endPod = (prefix: string, exitCode: number, message?: string) => {
    const pod = server.list('pods').find(({ metadata }) => metadata.name.startsWith(`${name}-${prefix}`));
    const terminated = { exitCode, message, startedAt: run.status.startedAt, finishedAt: wholeSeconds(time.now) };
    const containerStatuses = pod.spec.containers.map((one: any) => ({ name: one.name, state: { terminated } }));
    const phase = exitCode === 0 ? 'Succeeded' : 'Failed';
    server.put('pods', { ...pod, status: { ...pod.status, phase, containerStatuses } });
  };
  const annotate = (key: string, value: object) =>
    server.patch('dagjobs', name, { metadata: { annotations: { [key]: JSON.stringify(value) } } });
  const stages = () => created.map(({ metadata }) => metadata.labels[LABELS.stage]).sort((a, b) => a.localeCompare(b));
  await pass();
  return { server, created, stages, pass, endPod, annotate };
}

test('a takeover stops and starts nothing, and says which pods it can only wait for', async () => {
  const { server, stages, pass } = await takeOver('live');
  const { tasks, ledger } = await pass(20_000);
  assert.deepEqual([ledger.format, stages()], [2, []]);
  assert.deepEqual(
    server.list('pods').map(({ metadata, spec }) => metadata.deletionTimestamp ?? spec.activeDeadlineSeconds),
    Array(8).fill(undefined),
  );
  assert.deepEqual([tasks.lone.phase, tasks.lone.reason], ['Running', undefined]);
  for (const task of ['tail', 'writer', 'packed'])
    assert.match(tasks[task].message, /^waiting for pod live-\S+ to end \(an earlier release of DagJob started it\)$/);
});

test('bare attempts are followed to their results', async () => {
  const { stages, pass, endPod } = await takeOver('live');
  endPod('lone', 0, 'lone\n');
  endPod('indexed-a7d974-2-1', 0, '1\n');
  endPod('indexed-a7d974-2-2', 3);
  const { lone, indexed } = (await pass()).tasks;
  assert.deepEqual([lone.phase, lone.result, lone.attempts], ['Succeeded', 'lone', 1]);
  assert.deepEqual([indexed.partitions, indexed.exitCode], [{ total: 3, succeeded: '0-1', failed: '2' }, 3]);
  assert.deepEqual(stages(), []);
});

test('a back-off runs its course, and an approval that was asked for before is still good', async () => {
  const { stages, pass, annotate } = await takeOver('live');
  annotate(`${APPROVAL_PREFIX}gate`, { decision: 'approve', token: 'a4761df127b8' });
  await pass(30_000);
  assert.deepEqual(stages(), ['gate']);
  await pass(15_000);
  assert.deepEqual(stages(), ['backoff', 'gate']);
});

test('a pod of steps that succeeds has succeeded, and its files go to its child', async () => {
  const { created, stages, pass, endPod } = await takeOver('live');
  endPod('tail', 0);
  endPod('writer', 0);
  const { tail, writer } = (await pass()).tasks;
  assert.deepEqual([tail.phase, tail.resultCut, writer.phase, writer.attempts], ['Succeeded', true, 'Succeeded', 1]);
  assert.deepEqual(stages(), ['reader']);
  const key = /runs\/format-1\/[\w-]+\/writer\/[\d-]+\//.exec(JSON.stringify(sample('format-1/live').pods))![0];
  assert.ok(JSON.stringify(created[0]).includes(key));
});

test('attempts that cannot be followed run again only on a retry, which status asks for', async () => {
  const { stages, pass, endPod, annotate } = await takeOver('live');
  for (const pod of ['lone', 'indexed-a7d974-2-1', 'indexed-a7d974-2-2', 'packed']) endPod(pod, 0);
  endPod('tail', 1);
  endPod('writer', 1);
  const { tasks } = await pass(10_000);
  const advice =
    'an earlier release of DagJob started it, and its outcome cannot be read; check what it did, then `dagjob retry live` runs it again';
  assert.deepEqual([tasks.tail.message, tasks.writer.message], [advice, advice]);
  assert.equal(tasks.packed.message, `2 of 4 partitions failed; partition 2: OutcomeLost: ${advice}`);
  assert.deepEqual(stages(), []);
  annotate(ANNOTATIONS.retry, { id: '1' });
  const after = (await pass(10_000)).tasks;
  assert.deepEqual(stages(), ['packed', 'tail', 'writer']);
  assert.deepEqual([after.head.phase, after.packed.partitions.succeeded], ['Succeeded', '0-1']);
});

for (const kinds of [['pods'], ['jobs', 'pods']]) {
  for (const suspended of [false, true]) {
    test(`nor do they run again if their ${kinds.join(' and ')} are gone: suspended is ${suspended}`, async () => {
      const suspend = (server: ApiServer, value: string | null) =>
        server.patch('dagjobs', 'live', { metadata: { annotations: { [ANNOTATIONS.suspend]: value } } });
      const { server, stages, pass } = await takeOver('live', (before) => {
        const ofOld = (kind: string) =>
          before.list(kind).filter(({ metadata }) => /tail|writer|packed/.test(metadata.name));
        for (const job of ofOld('jobs'))
          before.put('jobs', { ...job, status: { conditions: [{ type: 'Failed', status: 'True' }] } });
        for (const kind of kinds) for (const object of ofOld(kind)) before.put(kind, object, true);
        if (suspended) suspend(before, 'true');
      });
      suspend(server, null);
      const { tail, writer, packed } = (await pass(20_000)).tasks;
      assert.deepEqual(stages(), []);
      assert.deepEqual([tail.reason, writer.reason, packed.partitions.failed], ['OutcomeLost', 'OutcomeLost', '2-3']);
    });
  }
}

test('a run goes on from the journal on its Job', async () => {
  const { created, stages, pass, endPod } = await takeOver('journal');
  endPod('second', 0, 'one two\n');
  const { first, second } = (await pass()).tasks;
  assert.deepEqual([first.result, first.attempts, second.result, stages()], ['one', 1, 'one two', ['third']]);
  const { env } = created[0].spec.template.spec.containers[0];
  assert.equal(env.find(({ name }: any) => name === 'BEFORE').value, 'one two');
});
