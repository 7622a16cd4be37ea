// What DagJob may do with a `pure` task and with no other, and what tasks get in a container that they share.
import assert from 'node:assert/strict';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { outcomes, type Run, task, useBoard } from './scenes/board.ts';
import { byPartition, fullStatus, namedClaim, printing } from './scenes/data.ts';
import { inLine } from './scenes/ways.ts';

const board = useBoard('pure');
const { ns } = board;

const passing = (name: string, parent: string) =>
  task(name, `echo "$(cat "$DAGJOB_IN/${parent}/f") ${name}" | tee "$DAGJOB_OUT/f" > "$DAGJOB_RESULT"`, {
    files: true,
  });
const NARROW_CHAIN = [
  task('a', 'echo "$DAGJOB_PARTITION a" > "$DAGJOB_OUT/f"', { files: true, partitions: 2 }),
  passing('b', 'a'),
  task('c', 'echo "$(cat "$DAGJOB_IN/b/f") c" > "$DAGJOB_RESULT"'),
];

/** `make` has two readers. Its files are deleted after `early` has read them, and before `late` does. */
async function losingFiles(name: string, fusion: string, text: string, pure: string[]): Promise<Run> {
  const { storage, folder } = await namedClaim(ns, name);
  const reading = (reader: string) => task(reader, 'cat "$DAGJOB_IN/make/f" > "$DAGJOB_RESULT"');
  const tasks = [
    task('make', `echo "${text}" > "$DAGJOB_OUT/f"`, { files: true }),
    reading('early'),
    task('pause', 'hold', { fusion: 'none' }),
    reading('late'),
  ];
  const run = await board.start(name, {
    fusion,
    storage,
    tasks: tasks.map((one) => ({ ...one, pure: pure.includes(one.name) })),
    edges: [
      { from: 'make', to: 'early', type: 'wide' },
      { from: 'make', to: 'late', type: 'wide' },
      { from: 'pause', to: 'late' },
    ],
  });
  await run.until(({ tasks }) => tasks?.early.phase === 'Succeeded');
  rmSync(join(folder, 'runs'), { recursive: true });
  run.open('pause');
  return run;
}

const timesRun = (run: Run) => ['make', 'early', 'late'].map((name) => run.marks('start', name).length);
const readings = ({ status: { tasks } }: any) => [tasks.early.result, tasks.late.result];

describe('pure tasks and shared pods', { concurrency: 6 }, () => {
  for (const [way, pods, claims] of [
    ['pure', 2, 0],
    ['pod', 6, 1],
  ] as const) {
    test(`a narrow chain of two partitions takes ${pods} pods and ${claims} claims (${way})`, async () => {
      const run = await board.start(`chain-${way}`, inLine(way, ...NARROW_CHAIN));
      const done = await run.ends('Succeeded');
      assert.deepEqual(byPartition((await fullStatus(ns, run.name)).tasks.c, 'result'), ['0 a b c', '1 a b c']);
      const made = [await ns.podsOf(done), await ns.list('pvc', `dagjob.dev/run-uid=${done.metadata.uid}`)];
      assert.deepEqual([made[0].length, made[1].length, run.marks('start').length], [pods, claims, 6]);
    });
  }

  test("a pure parent's files that went with their pod are made again", async () => {
    const make = task('make', 'echo data > "$DAGJOB_OUT/f"', { files: true });
    const take = task('take', '[ "$DAGJOB_ATTEMPT" = 2 ] || hold; cat "$DAGJOB_IN/make/f" > "$DAGJOB_RESULT"');
    const run = await board.start('with-pod', inLine('pure', make, take));
    await ns.kubectl('delete', 'pod', await run.holding('take'), '--wait=false');
    const { tasks } = (await run.ends('Succeeded')).status;
    assert.deepEqual([run.starts, tasks.take.result], ['make take make take', 'data']);
    assert.match(tasks.make.rerun, /^FilesNeeded/);
  });

  for (const fusion of ['pod', 'container']) {
    test(`lost files of a parent that is not pure fail the child, with the remedy (fusion: ${fusion})`, async () => {
      const run = await losingFiles(`lost-${fusion}`, fusion, 'data', []);
      const failed = await run.ends('Failed');
      assert.deepEqual([outcomes(failed).make, outcomes(failed).late], ['Succeeded', 'Failed/FilesLost']);
      assert.match(failed.status.tasks.late.message, new RegExp(`dagjob retry ${run.name} --from make\\b`));
      assert.deepEqual(timesRun(run), [1, 1, 0]);
      await run.retry('--from', 'make');
      assert.deepEqual(readings(await run.ends('Succeeded')), ['data', 'data']);
      assert.deepEqual(timesRun(run), [2, 2, 1]);
    });

    test(`a pure parent makes them again, and what had read the same stays (fusion: ${fusion})`, async () => {
      const run = await losingFiles(`same-${fusion}`, fusion, 'data', ['make']);
      const done = await run.ends('Succeeded');
      assert.deepEqual(
        [readings(done), timesRun(run)],
        [
          ['data', 'data'],
          [2, 1, 1],
        ],
      );
      assert.match(done.status.tasks.make.rerun, /^FilesNeeded/);
    });

    test(`if they come out different, a pure reader runs again (fusion: ${fusion})`, async () => {
      const run = await losingFiles(`other-${fusion}`, fusion, '$DAGJOB_ATTEMPT', ['make', 'early']);
      const done = await run.ends('Succeeded');
      assert.deepEqual(
        [readings(done), timesRun(run)],
        [
          ['2', '2'],
          [2, 2, 1],
        ],
      );
      assert.match(done.status.tasks.early.rerun, /^FilesNeeded/);
    });

    test(`and a reader that is not pure fails the run (fusion: ${fusion})`, async () => {
      const run = await losingFiles(`changed-${fusion}`, fusion, '$DAGJOB_ATTEMPT', ['make']);
      assert.equal(outcomes(await run.ends('Failed')).make, 'Failed/OutputChanged');
      assert.deepEqual(timesRun(run), [2, 1, 0]);
    });
  }

  test('each attempt in a shared container has an empty TMPDIR of its own', async () => {
    const script = `[ -d "$TMPDIR" ]; echo "$TMPDIR holds [$(ls -A "$TMPDIR")]"
      mktemp > /dev/null; [ "$DAGJOB_ATTEMPT" = 2 ]`;
    const securityContext = { runAsUser: 1000, readOnlyRootFilesystem: true };
    const spec = inLine('container', printing('a', script, { partitions: 2 }), printing('b', script));
    await ns.run('temporary', { ...spec, defaults: { retries: 1, securityContext } }, 'Succeeded');
    const { a, b } = (await fullStatus(ns, 'temporary')).tasks;
    const results = [...byPartition(a, 'result'), ...byPartition(b, 'result')];
    for (const result of results) assert.match(result, /^\/\S+ holds \[\]$/);
    assert.equal(new Set(results).size, 4);
  });

  test('one shared pod serves a whole run, across results, `when` and triggers', async () => {
    const tasks = [
      printing('count', 'echo 3'),
      printing('double', 'echo $((N * 2))', { dependsOn: ['count'], inputs: { N: 'tasks.count.result' } }),
      printing('large', 'echo large', { dependsOn: ['double'], when: 'int(tasks.double.result) > 5' }),
      printing('small', 'echo small', { dependsOn: ['double'], when: 'int(tasks.double.result) <= 5' }),
      { name: 'break', dependsOn: ['large', 'small'], trigger: 'anySucceeded', script: 'exit 1' },
      printing('mend', 'echo "$WAS"', {
        dependsOn: ['break'],
        trigger: 'anyFailed',
        inputs: { WAS: 'tasks.large.result' },
      }),
    ];
    const run = await ns.run('one-pod', { fusion: 'container', tasks }, 'Failed');
    const { small, mend } = run.status.tasks;
    assert.deepEqual([small.phase, mend.result, (await ns.podsOf(run)).length], ['Skipped', 'large', 1]);
  });
});
