import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { chain, outcomes, MAIN_FUSIONS, task, trueConditions, useBoard } from './scenes/board.ts';

const board = useBoard('editing');
const [a, b, c] = ['a', 'b', 'c'].map((name) => task(name));
const changed = (name: string) => task(name, ': changed');

describe('editing', { concurrency: 8 }, () => {
  test('an edit that leaves the work as it was reruns nothing, in mid-run or after it', async () => {
    const held = task('b', 'hold');
    const run = await board.start('same', { tasks: chain(a, held, c) });
    await run.holding('b');
    await run.edit({
      fusion: 'none',
      parallelism: 3,
      timeout: '2h',
      defaults: { retries: 2, timeout: '1h' },
      tasks: chain({ ...a, displayName: 'First' }, held, c),
    });
    assert.equal((await run.until(() => true)).status.message, 'running b');
    run.open('b');
    const { finishedAt } = (await run.ends('Succeeded')).status;

    const resources = { limits: { memory: '99Mi' } };
    for (const fields of [{}, { fusion: 'container', ttl: '7d', defaults: { resources } }, { suspend: true }]) {
      await run.edit(fields);
      const edited = await run.ends('Succeeded');
      assert.deepEqual([edited.status.finishedAt, trueConditions(edited)], [finishedAt, ['Ready', 'Finished']]);
    }
    assert.deepEqual([run.starts, (await run.objects('jobs')).length], ['a b c', 3]);
  });

  test('an invalid edit is reported and stops nothing', async () => {
    const tasks = chain(task('a', 'hold'), b);
    const run = await board.start('typo', { fusion: 'none', tasks });
    await run.holding('a');
    await run.edit({ tasks: [...tasks, task('c', '', { dependsOn: ['nobody'] })] });
    const { status } = await run.shows('InvalidSpec');
    assert.deepEqual([status.phase, status.errors[0].field], ['Running', 'spec.tasks[2].dependsOn[0]']);
    run.open('a');
    assert.ok(!trueConditions(await run.ends('Succeeded')).includes('Ready'));
    await run.edit({ tasks });
    assert.deepEqual(trueConditions(await run.ends('Succeeded')), ['Ready', 'Finished']);
    assert.equal(run.starts, 'a b');
  });

  for (const fusion of MAIN_FUSIONS) {
    test(`fixing a failed run runs only what is needed (fusion: ${fusion})`, async () => {
      const first = task('a', 'echo kept > "$DAGJOB_RESULT"');
      const run = await board.start(`fix-${fusion}`, { fusion, tasks: chain(first, task('b', 'exit 1'), c) });
      await run.ends('Failed');
      const fixed = task('b', 'echo "$A" > "$DAGJOB_RESULT"', { inputs: { A: 'tasks.a.result' } });
      await run.edit({ tasks: chain(first, fixed, c) });
      const { tasks } = (await run.ends('Succeeded')).status;
      assert.deepEqual([tasks.b.result, run.starts], ['kept', 'a b b c']);
      assert.match(tasks.b.rerun, /^Edited/);
    });

    test(`in mid-run, pods finish, then what changed and its descendants run (fusion: ${fusion})`, async () => {
      const held = task('c', 'hold');
      const run = await board.start(`mid-${fusion}`, { fusion, tasks: chain(a, b, held) });
      await run.holding('c');
      await run.edit({ tasks: chain(a, changed('b'), held, task('d')) });
      await run.shows('Draining');
      run.open('c');
      await run.ends('Succeeded');
      assert.deepEqual([run.starts, run.marks('term')], ['a b c b c d', []]);
    });

    test(`\`retry --from\` runs a task and its descendants again (fusion: ${fusion})`, async () => {
      const run = await board.start(`from-${fusion}`, { fusion, tasks: chain(a, b, c) });
      await run.ends('Succeeded');
      assert.match(await run.cli('retry', '--from', 'b', '--dry-run'), /2 tasks again\n +b\n +c\n$/);
      await run.retry('--from', 'b');
      const done = await run.ends('Succeeded');
      assert.deepEqual([run.starts, done.metadata.generation], ['a b c b c', 1]);
      assert.match(done.status.tasks.b.rerun, /^Retried/);
    });
  }

  test('fixing the image of a task that cannot start takes effect at once', async () => {
    const missing = { ...b, image: 'no-such-image:1', imagePullPolicy: 'Never' };
    const run = await board.start('image', { tasks: chain(a, missing) });
    await run.shows('ImageUnavailable');
    await run.edit({ tasks: chain(a, b) });
    await run.ends('Succeeded');
    assert.equal(run.starts, 'a b');
  });

  test('asking for less frees a task that no node fits', async () => {
    const run = await board.start('greedy', { tasks: [{ ...a, resources: { requests: { cpu: 5000 } } }] });
    assert.match((await run.shows('Unschedulable')).status.message, /Insufficient cpu/);
    await run.edit({ tasks: [a] });
    assert.equal((await run.ends('Succeeded')).status.tasks.a.attempts, 1);
  });

  test('removing the failed task lets the run succeed', async () => {
    const run = await board.start('removed', { tasks: chain(a, task('b', 'exit 1')) });
    await run.ends('Failed');
    await run.edit({ tasks: [a] });
    assert.deepEqual(outcomes(await run.ends('Succeeded')), { a: 'Succeeded' });
    assert.equal(run.starts, 'a b');
  });

  test('new work, `parameters` or `runId` runs all of a run that has succeeded again', async () => {
    const run = await board.start('again', { tasks: chain(a, b) });
    await run.ends('Succeeded');
    const edits = [{ tasks: chain(a, changed('b')) }, { parameters: { day: 2 } }, { runId: 'second' }];
    for (const [at, fields] of edits.entries()) {
      await run.edit(fields);
      await run.ends('Succeeded');
      assert.equal(run.starts, `a b${' a b'.repeat(at + 1)}`);
    }
  });

  test('new `parameters` in mid-run stop the pod, and start over after it', async () => {
    const tasks = chain(a, task('b', '[ "$DAY" = 2 ] || hold', { inputs: { DAY: 'params.day' } }));
    const run = await board.start('over', { parameters: { day: 1 }, tasks });
    await run.holding('b');
    await run.edit({ parameters: { day: 2 } });
    await run.ends('Succeeded');
    assert.equal(run.starts, 'a b a b');
    assert.equal(run.marks()[4].event, 'term');
  });

  test('`onEdit: ignore` leaves a finished run alone until `runId` changes', async () => {
    const run = await board.start('ignore', { onEdit: 'ignore', tasks: [a] });
    const { finishedAt } = (await run.ends('Succeeded')).status;
    await run.edit({ tasks: [b], parameters: { day: 2 } });
    assert.equal((await run.ends('Succeeded')).status.finishedAt, finishedAt);
    await run.edit({ runId: 'second' });
    await run.ends('Succeeded');
    assert.equal(run.starts, 'a b');
  });

  test('a run made again under the same name takes nothing from the old one', async () => {
    const run = await board.start('reborn', { tasks: [a] });
    await run.ends('Succeeded');
    await board.ns.kubectl('delete', 'dagjob', run.name, '--cascade=orphan');
    await run.edit({});
    await run.ends('Succeeded');
    assert.equal(run.starts, 'a a');
  });
});
