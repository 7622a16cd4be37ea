import assert from 'node:assert/strict';
import { after, beforeEach, test } from 'node:test';
import { eventually, signalOperator } from '../harness/index.ts';
import { chain, outcomes, MAIN_FUSIONS, task, useBoard } from '../scenes/board.ts';
import { bothReplicasReady, inSystem, leader } from '../scenes/operator.ts';

const board = useBoard('leader');
beforeEach(bothReplicasReady);
after(bothReplicasReady);

/** Signals the leader, and gives the seconds until the standby had the Lease. */
async function takeover(signal: NodeJS.Signals, meanwhile = () => {}): Promise<number> {
  const old = await leader();
  await signalOperator(old.pod, signal);
  const signalledAt = Date.now();
  meanwhile();
  // Or the kubelet would restart it, and it might lead again.
  if (signal !== 'SIGSTOP') await inSystem('delete', 'pod', old.pod, '--wait=false');
  const next = await eventually(async () => {
    const now = await leader();
    return now.pod === old.pod ? undefined : now;
  });
  return (next.since - signalledAt) / 1000;
}

test('after a clean stop the standby leads within 2 s', async (t) => {
  const seconds = await takeover('SIGTERM');
  t.diagnostic(`took over in ${seconds} s`);
  assert.ok(seconds < 2, `${seconds} s`);
});

test('after a kill the standby leads within 20 s, repeats nothing and knows who holds each key', async (t) => {
  const chains = await Promise.all(
    MAIN_FUSIONS.map((fusion) =>
      board.start(fusion, { fusion, tasks: chain(task('a'), task('b', 'hold'), task('c')) }),
    ),
  );
  const queues = await Promise.all(
    Object.entries({
      run: { concurrency: { key: 'db', limit: 1 }, tasks: [task('a', 'hold')] },
      task: { tasks: [task('a', 'hold', { concurrency: { key: '"db"', limit: 1 } })] },
    }).map(async ([level, spec]) => {
      // The waiter's name comes first in a list, so the new leader meets it before the holder.
      const holder = await board.start(`z-${level}`, spec);
      await holder.holding('a');
      const waiter = await board.start(`a-${level}`, spec);
      await waiter.shows('WaitingForKey');
      return { holder, waiter };
    }),
  );
  await Promise.all(chains.map((run) => run.holding('b')));

  const seconds = await takeover('SIGKILL', () => chains.forEach((run) => run.open('b')));
  t.diagnostic(`took over in ${seconds} s`);
  assert.ok(seconds < 20, `${seconds} s`);
  for (const run of chains) {
    const done = await run.ends('Succeeded');
    assert.deepEqual([run.starts, outcomes(done)], ['a b c', { a: 'Succeeded', b: 'Succeeded', c: 'Succeeded' }]);
  }
  for (const { holder, waiter } of queues) {
    assert.deepEqual(await waiter.objects('jobs'), []);
    holder.open('a');
    waiter.open('a');
  }
  for (const { holder, waiter } of queues) {
    await waiter.ends('Succeeded');
    assert.deepEqual([holder.starts, waiter.starts], ['a', 'a']);
  }
});

test('a leader that was frozen past its lease writes nothing when it wakes', async () => {
  const run = await board.start('frozen', { fusion: 'none', tasks: chain(task('a', 'hold'), task('b')) });
  await run.holding('a');
  const { pod } = await leader();
  const restarts = async () =>
    JSON.parse(await inSystem('get', 'pod', pod, '-o', 'json')).status.containerStatuses[0].restartCount;
  const before = await restarts();
  let done;
  try {
    await takeover('SIGSTOP', () => run.open('a'));
    done = await run.ends('Succeeded');
  } finally {
    await signalOperator(pod, 'SIGCONT');
  }
  await eventually(async () => (await restarts()) > before);
  assert.match(await inSystem('logs', pod, '--previous'), /lost the lease/);
  assert.equal((await run.get()).metadata.resourceVersion, done.metadata.resourceVersion);
  assert.deepEqual([run.starts, (await run.objects('jobs')).length], ['a b', 2]);
});
