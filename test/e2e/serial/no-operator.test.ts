// Tasks that end while no operator is up. All the runs go through one outage, and each test looks at one of them.
import assert from 'node:assert/strict';
import { before, describe, test } from 'node:test';
import { eventually } from '../harness/index.ts';
import { chain, outcomes, type Run, task, useBoard } from '../scenes/board.ts';
import { byPartition, fullStatus } from '../scenes/data.ts';
import { bothReplicasReady, inSystem } from '../scenes/operator.ts';
import { inLine } from '../scenes/ways.ts';

const board = useBoard('no-operator');
const { ns } = board;

/** More than a termination message holds, once a pod's containers have shared it out. */
const LONG = 'r'.repeat(20_000);
const giving = (text: string, fields = {}) => task('a', `hold; printf ${text} > "$DAGJOB_RESULT"`, fields);
const withFiles = (text: string, fields = {}) =>
  task('a', `hold; echo files > "$DAGJOB_OUT/f"; printf ${text} > "$DAGJOB_RESULT"`, { files: true, ...fields });
const COUNT = { inputs: { TEXT: 'tasks.a.result' } };
const reader = task('b', 'printf %s "$TEXT" | wc -c > "$DAGJOB_RESULT"', COUNT);
const taker = task('b', 'cat "$DAGJOB_IN/a/f" > "$DAGJOB_RESULT"');
const both = task('b', 'echo "$(cat "$DAGJOB_IN/a/f") ${#TEXT}" > "$DAGJOB_RESULT"', COUNT);

/** These have a pod for `a` alone. */
const ALONE = {
  short: { tasks: chain(withFiles('short'), both) },
  long: { tasks: chain(withFiles(LONG, { resultLimit: '64Ki' }), both) },
};
const SHARED = {
  pure: inLine('pure', withFiles(LONG, { resultLimit: '64Ki' }), both),
  container: inLine('container', withFiles(LONG, { resultLimit: '64Ki', partitions: 2, parallelism: 2 }), both),
};
/** The finished pod of `a` is deleted, and its Job stays. */
const DELETED = {
  unread: { tasks: chain(giving('short'), task('b')) },
  'unread-files': { tasks: chain(withFiles('short'), taker) },
  read: { tasks: chain(giving('short'), reader) },
  'read-pure': { tasks: chain(giving('short', { pure: true }), reader) },
};

const runs: Record<string, Run> = {};
const holds = (name: string) => (name === 'container' ? 2 : 1);
const scale = (replicas: number) => inSystem('scale', 'deployment/dagjob', `--replicas=${replicas}`);

async function jobCompletes(name: string): Promise<void> {
  await ns.waitForAny('jobs', { labelSelector: `dagjob.dev/run=${name}` }, ({ status }) =>
    status.conditions?.some(({ type, status }: any) => type === 'Complete' && status === 'True'),
  );
}

describe('after a time with no operator', { concurrency: true }, () => {
  before(async () => {
    await bothReplicasReady();
    await Promise.all(
      Object.entries({ ...ALONE, ...SHARED, ...DELETED }).map(async ([name, spec]) => {
        const run = (runs[name] = await board.start(name, spec));
        await run.marked('hold', 'a', holds(name));
        await run.until(({ tasks }) => tasks.a.phase === 'Running');
      }),
    );
    try {
      await scale(0);
      await eventually(
        async () => !(await inSystem('get', 'pods', '-l', 'app.kubernetes.io/name=dagjob', '-o', 'name')),
      );
      for (const run of Object.values(runs)) run.open('a');
      await Promise.all(Object.values(runs).map((run) => run.marked('end', 'a', holds(run.name))));
      await Promise.all(Object.keys({ ...ALONE, ...DELETED }).map(jobCompletes));
      await ns.kubectl('delete', 'pods', '-l', `dagjob.dev/run in (${Object.keys(DELETED).join()})`);
      for (const run of Object.values(runs)) assert.deepEqual(run.marks('start', 'b'), [], `${run.name} went on alone`);
    } finally {
      await scale(2);
      await bothReplicasReady();
    }
  });

  for (const [name, bytes] of Object.entries({ short: 5, long: LONG.length, pure: LONG.length })) {
    test(`a task has run once, and its files and result are whole (${name})`, async () => {
      const { b } = (await runs[name].ends('Succeeded')).status.tasks;
      assert.deepEqual([runs[name].starts, b.result], ['a b', `files ${bytes}`]);
    });
  }

  test('so have the partitions in a shared container', async () => {
    await runs.container.ends('Succeeded');
    const { b } = (await fullStatus(ns, 'container')).tasks;
    assert.deepEqual(byPartition(b, 'result'), [`files ${LONG.length}`, `files ${LONG.length}`]);
    assert.equal(runs.container.starts, 'a a b b');
  });

  test('a task whose finished pod was deleted has succeeded, if nothing reads its result', async () => {
    await runs.unread.ends('Succeeded');
    const { b } = (await runs['unread-files'].ends('Succeeded')).status.tasks;
    assert.deepEqual([runs.unread.starts, runs['unread-files'].starts, b.result], ['a b', 'a b', 'files']);
  });

  test('if something does, it fails, and runs again only when asked', async () => {
    const failed = await runs.read.ends('Failed');
    assert.deepEqual(outcomes(failed), { a: 'Failed/OutcomeLost', b: 'Skipped/UpstreamFailed' });
    assert.equal(runs.read.starts, 'a');
    await runs.read.retry();
    assert.deepEqual([(await runs.read.ends('Succeeded')).status.tasks.b.result, runs.read.starts], ['5', 'a a b']);
  });

  test('unless it is pure', async () => {
    const { b } = (await runs['read-pure'].ends('Succeeded')).status.tasks;
    assert.deepEqual([b.result, runs['read-pure'].starts], ['5', 'a a b']);
  });
});
