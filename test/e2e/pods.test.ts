// Pods that fail or are taken away once they run. start.test.ts has those that cannot start.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { eventually, kubectl } from './harness/index.ts';
import { chain, evict, outcomes, MAIN_FUSIONS, podsFor, task, useBoard } from './scenes/board.ts';
import { injectContainer } from './scenes/servers.ts';

const board = useBoard('pods');
const { ns } = board;
const TAKE_100_MIB = 'dd if=/dev/zero of=/dev/null bs=100M count=1';

describe('pods', { concurrency: 8 }, () => {
  for (const fusion of MAIN_FUSIONS) {
    test(`a deleted pod, then Job, is a lost attempt, and what had finished stays so (fusion: ${fusion})`, async () => {
      const tasks = chain(task('a'), task('b', 'hold'), task('c'));
      const run = await board.start(`lost-${fusion}`, { fusion, tasks });
      const first = await run.holding('b');
      const { status } = await run.get();
      assert.deepEqual([status.progress, status.tasks.a.phase], ['1/3', 'Succeeded']);
      assert.equal(status.stageProgress, fusion === 'pod' ? '1/3' : '0/1');
      await ns.kubectl('delete', 'pod', first, '--wait=false');

      const second = await ns.get('pod', await run.holding('b', 2));
      assert.match((await run.get()).status.tasks.b.rerun, /^PodLost/);
      await ns.kubectl('delete', 'job', second.metadata.ownerReferences[0].name, '--wait=false');
      await run.holding('b', 3);
      run.open('b');
      assert.equal((await run.ends('Succeeded')).status.tasks.b.attempts, 3);
      assert.equal(run.starts, 'a b b b c');
      assert.equal(run.marks('term', 'b').length, 2, 'the signal reaches the task');
    });

    test(`an evicted task that exits 0 was interrupted, and its next attempt waits (fusion: ${fusion})`, async () => {
      const lingers = `trap 'mark term; until is_open exit; do sleep 0.5; done; mark exit; exit 0' TERM; hold`;
      const run = await board.start(`trap-${fusion}`, {
        fusion,
        defaults: { pod: { terminationGracePeriodSeconds: 120 } },
        tasks: chain(task('a'), task('b', lingers), task('c')),
      });
      const pod = await run.holding('b');
      await evict(ns, pod);
      await run.marked('term', 'b');
      assert.ok((await run.shows('WaitingForPodToEnd')).status.message.includes(pod));
      assert.equal((await run.objects('jobs')).length, podsFor(fusion, 2));
      run.open('exit');
      await run.holding('b', 2);
      run.open('b');
      assert.match((await run.ends('Succeeded')).status.tasks.b.rerun, /^Evicted/);
      assert.deepEqual(
        run.marks(undefined, 'b').map(({ event }) => event),
        ['start', 'hold', 'term', 'exit', 'start', 'hold', 'end'],
      );
      assert.equal(run.starts, 'a b b c');
    });

    test(`evictions spend \`disruptionRetries\` and not \`retries\` (fusion: ${fusion})`, async () => {
      const b = task('b', '[ "$DAGJOB_ATTEMPT" != 2 ]; hold', { retries: 1, disruptionRetries: 1 });
      const run = await board.start(`budget-${fusion}`, { fusion, tasks: chain(task('a'), b, task('c')) });
      await evict(ns, await run.holding('b'));
      await evict(ns, await run.holding('b', 2));
      const failed = await run.ends('Failed');
      assert.deepEqual(outcomes(failed), { a: 'Succeeded', b: 'Failed/Evicted', c: 'Skipped/UpstreamFailed' });
      assert.match(failed.status.message, /disruptionRetries/);
      assert.equal(run.starts, 'a b b b');
    });

    test(`the third task of a chain is blamed alone, and a retry starts there (fusion: ${fusion})`, async () => {
      const tasks = chain(task('a'), task('b'), task('c', 'is_open'), task('d'));
      const run = await board.start(`third-${fusion}`, { fusion, tasks });
      const failed = await run.ends('Failed');
      assert.deepEqual(outcomes(failed), {
        a: 'Succeeded',
        b: 'Succeeded',
        c: 'Failed/Error',
        d: 'Skipped/UpstreamFailed',
      });
      assert.equal((await run.objects('pods')).length, podsFor(fusion, 3));
      run.open('c');
      await run.retry();
      await run.ends('Succeeded');
      assert.equal(run.starts, 'a b c c d');
    });

    test(`a kill for memory fails a task, even one that exits 0 (fusion: ${fusion})`, async () => {
      const run = await board.start(`oom-${fusion}`, {
        fusion,
        defaults: { resources: { limits: { memory: '64Mi' } } },
        // The runtime hears of the kill a moment after it happens.
        tasks: chain(task('a'), task('b', `${TAKE_100_MIB} || true; sleep 2`), task('c')),
      });
      const failed = await run.ends('Failed');
      assert.deepEqual(outcomes(failed), { a: 'Succeeded', b: 'Failed/OOMKilled', c: 'Skipped/UpstreamFailed' });
      assert.equal(failed.status.message.match(/64Mi/g)?.length, 1, failed.status.message);
      await run.podsEnd();
      assert.equal(run.starts, 'a b');
    });

    test(`\`memoryOnRetry\` raises the limit after a kill for memory (fusion: ${fusion})`, async () => {
      const run = await board.start(`grow-${fusion}`, {
        fusion,
        defaults: { resources: { limits: { memory: '64Mi' } }, retries: 1, memoryOnRetry: 4 },
        tasks: chain(task('a'), task('b', `${TAKE_100_MIB} || { sleep 2; exit 137; }`)),
      });
      const { b } = (await run.ends('Succeeded')).status.tasks;
      assert.match(b.rerun, /^OOMKilled/);
      const limits = (await ns.get('pod', b.pod)).spec.containers.map((one: any) => one.resources.limits?.memory);
      assert.ok(limits.includes('256Mi'), String(limits));
      assert.equal(run.starts, 'a b b');
    });
  }

  test('a preempted task is tried again, and waiting for a node costs it no timeout', async (t) => {
    t.after(() => kubectl('delete', 'priorityclass', ns.name));
    await ns.apply({
      apiVersion: 'scheduling.k8s.io/v1',
      kind: 'PriorityClass',
      metadata: { name: ns.name },
      value: 9,
    });
    // The two pods shun each other, so the one that matters more needs the other's place.
    const labels = { rival: 'true' };
    const term = { labelSelector: { matchLabels: labels }, topologyKey: 'kubernetes.io/os' };
    const affinity = { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term] } };
    const tasks = (fields: object) => [task('a', '[ "$DAGJOB_ATTEMPT" != 1 ] || hold', fields)];
    const run = await board.start('preempted', { defaults: { pod: { labels, affinity } }, tasks: tasks({}) });
    await run.holding('a');
    await ns.apply({
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: { name: 'urgent', labels },
      spec: {
        priorityClassName: ns.name,
        affinity,
        terminationGracePeriodSeconds: 0,
        containers: [{ name: 'urgent', image: 'busybox:1.35', command: ['sleep', '600'] }],
      },
    });
    assert.match((await run.shows('Unschedulable')).status.message, /anti-affinity/);
    await run.edit({ tasks: tasks({ timeout: '5s', startTimeout: '1s' }) });
    await sleep(7000);
    await ns.kubectl('delete', 'pod', 'urgent');
    const { a } = (await run.ends('Succeeded')).status.tasks;
    assert.equal(a.attempts, 2);
    assert.match(a.rerun, /^Evicted: .*preempt/);
  });

  test('an injected proxy does not hold a task up, and is stopped after it', async (t) => {
    const proxy = { name: 'proxy', image: 'busybox:1.35', command: ['sh', '-c', 'trap exit TERM; sleep 600 & wait'] };
    await injectContainer(t, ns, proxy);
    const metadata = { name: 'probe', labels: { inject: 'true' } };
    const probe = JSON.stringify({ metadata });
    const dryRun = ['run', 'probe', '--image=busybox:1.35', '--dry-run=server', `--overrides=${probe}`, '-o', 'json'];
    await eventually(async () => JSON.parse(await ns.kubectl(...dryRun)).spec.containers.length === 2);

    const injected = async (fusion: string) => {
      const run = await board.start(`proxy-${fusion}`, {
        fusion,
        defaults: { pod: { labels: metadata.labels } },
        tasks: chain(task('a'), task('b', 'echo mine > "$DAGJOB_RESULT"')),
      });
      const { b } = (await run.ends('Succeeded')).status.tasks;
      await run.podsEnd();
      assert.equal(b.result, 'mine');
      assert.equal((await ns.get('pod', b.pod)).spec.containers[0].name, 'proxy', 'the pod stays for its logs');
      assert.equal((await run.get()).status.phase, 'Succeeded');
    };
    await Promise.all(MAIN_FUSIONS.map(injected));
  });
});
