import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { eventually } from './harness/index.ts';
import { chain, outcomes, MAIN_FUSIONS, task, trueConditions, useBoard } from './scenes/board.ts';

const board = useBoard('graph');
const { ns } = board;

async function eventsOf(run: string, last: string): Promise<string[]> {
  const selector = `involvedObject.kind=DagJob,involvedObject.name=${run}`;
  return eventually(async () => {
    const { items } = JSON.parse(await ns.kubectl('get', 'events', '--field-selector', selector, '-o', 'json'));
    return items.some(({ reason }: any) => reason === last) && items.map((one: any) => `${one.type} ${one.reason}`);
  }) as Promise<string[]>;
}

describe('the graph', { concurrency: true }, () => {
  test('a join waits for both parents and runs once, and kubectl shows each step', async () => {
    const run = await board.start('diamond', {
      tasks: [
        task('top', '', { displayName: '頂上 ⛰' }),
        task('left', 'hold; echo L > "$DAGJOB_RESULT"', { dependsOn: ['top'] }),
        task('right', 'echo R > "$DAGJOB_RESULT"', { dependsOn: ['top'] }),
        task('join', 'echo "$BOTH" > "$DAGJOB_RESULT"', {
          dependsOn: ['left', 'right'],
          inputs: { BOTH: 'tasks.left.result + tasks.right.result' },
        }),
      ],
      outputs: { both: 'tasks.join.result' },
    });
    const going = await run.until(({ tasks }) => tasks.right.phase === 'Succeeded' && tasks.left.phase === 'Running');
    assert.equal(going.status.tasks.join.phase, 'Pending');
    assert.deepEqual(trueConditions(going), ['Reconciling']);
    const [head, row] = (await ns.kubectl('get', 'dj', 'diamond')).split('\n');
    assert.match(head, /^NAME +PHASE +PROGRESS +STAGES +DURATION +MESSAGE +AGE$/);
    assert.match(row, /^diamond +Running +2\/4 +2\/4 +running left /);

    run.open('left');
    await ns.kubectl('wait', '--for=condition=Ready', 'dagjob/diamond', '--timeout=110s');
    const done = await run.get();
    const { startedAt, finishedAt, outputs, progress, tasks } = done.status;
    assert.deepEqual(trueConditions(done), ['Ready', 'Finished']);
    assert.deepEqual([outputs, progress], [{ both: 'LR' }, '4/4']);
    assert.deepEqual([tasks.join.attempts, tasks.join.exitCode, tasks.join.result], [1, 0, 'LR']);
    assert.ok(startedAt < finishedAt);
    assert.match(await ns.kubectl('get', 'dj', 'diamond'), /Succeeded +4\/4 +4\/4 +\d\w*s /);
    assert.match(run.starts, /^top (left right|right left) join$/);
    assert.equal(run.marks().at(-3)?.task, 'left');
    assert.equal((await ns.podsOf(done)).length, 4);
    const events = await eventsOf('diamond', 'Succeeded');
    assert.ok(events.includes('Normal Started') && events.every((one) => one.startsWith('Normal')), String(events));
  });

  for (const fusion of MAIN_FUSIONS) {
    test(`a failure skips its descendants, and its cause outlives the pod (fusion: ${fusion})`, async () => {
      const run = await board.start(`fail-${fusion}`, {
        fusion,
        tasks: [
          ...chain(task('bad', '{ seq 500; echo "disk on fire"; } >&2; exit 7'), task('child'), task('grandchild')),
          task('other', 'hold'),
        ],
      });
      await run.until(({ tasks }) => tasks.bad.phase === 'Failed');
      run.open('other');
      const failed = await run.ends('Failed');
      assert.deepEqual(outcomes(failed), {
        bad: 'Failed/Error',
        child: 'Skipped/UpstreamFailed',
        grandchild: 'Skipped/UpstreamFailed',
        other: 'Succeeded',
      });
      assert.deepEqual(trueConditions(failed), ['Stalled', 'Finished']);
      assert.match(failed.status.message, /bad.*code 7/);
      assert.match(run.starts, /^(bad other|other bad)$/);
      assert.ok((await eventsOf(run.name, 'Failed')).includes('Warning Failed'));

      await ns.kubectl('delete', 'jobs,pods', '-l', `dagjob.dev/run=${run.name}`);
      await run.edit({ parallelism: 9 });
      const { bad } = (await run.ends('Failed')).status.tasks;
      assert.deepEqual([bad.reason, bad.exitCode, bad.attempts], ['Error', 7, 1]);
      for (const line of ['500', 'disk on fire']) assert.ok(bad.message.split('\n').includes(line), bad.message);
    });
  }

  test('`when` skips a branch, `trigger` lets a join go on, and a skipped result is null', async () => {
    const parents = { dependsOn: ['yes', 'no'] };
    const run = await board.start('branch', {
      tasks: [
        task('pick', 'echo yes > "$DAGJOB_RESULT"'),
        task('yes', 'hold', { dependsOn: ['pick'], when: 'tasks.pick.result == "yes"' }),
        task('no', '', { dependsOn: ['pick'], when: 'tasks.pick.result == "no"' }),
        task('strict', '', parents),
        task('alarm', '', { ...parents, trigger: 'anyFailed' }),
        task('join', 'echo "$NO" > "$DAGJOB_RESULT"', {
          ...parents,
          trigger: 'anySucceeded',
          inputs: { NO: 'tasks.no.result == null ? "nothing" : tasks.no.result' },
        }),
      ],
    });
    await run.holding('yes');
    const { status } = await run.until(({ tasks }) => tasks.no.phase === 'Skipped');
    assert.deepEqual([status.tasks.strict.phase, status.tasks.join.phase], ['Pending', 'Pending']);
    run.open('yes');
    const done = await run.ends('Succeeded');
    assert.deepEqual(outcomes(done), {
      pick: 'Succeeded',
      yes: 'Succeeded',
      no: 'Skipped/ConditionFalse',
      strict: 'Skipped/UpstreamSkipped',
      alarm: 'Skipped/ConditionFalse',
      join: 'Succeeded',
    });
    assert.equal(done.status.tasks.join.result, 'nothing');
  });

  test('an input that is null fails its task by name, and `anyFailed` and `allDone` see that', async () => {
    const run = await board.start('null', {
      tasks: [
        ...chain(
          task('off', '', { when: 'false' }),
          task('reader', '', { trigger: 'allDone', inputs: { WANTED: 'tasks.off.result' } }),
          task('alarm', '', { trigger: 'anyFailed' }),
        ),
      ],
    });
    const done = await run.ends('Failed');
    assert.equal(outcomes(done).reader, 'Failed/InputInvalid');
    assert.match(done.status.tasks.reader.message, /WANTED.*null/);
    assert.equal(run.starts, 'alarm');
  });

  test('`targets` runs only those tasks and their ancestors', async () => {
    const tasks = [...chain(task('a'), task('b'), task('c')), task('apart')];
    const run = await board.start('targets', { tasks, targets: ['b'] });
    assert.equal((await run.ends('Succeeded')).status.progress, '2/2');
    assert.equal(run.starts, 'a b');
  });

  for (const fusion of MAIN_FUSIONS) {
    test(`\`parallelism\` bounds the tasks that run at once (fusion: ${fusion})`, async () => {
      const tasks = ['a', 'b', 'c'].map((name) => task(name, 'hold all'));
      const run = await board.start(`two-${fusion}`, { fusion, parallelism: 2, tasks });
      const phases = (status: any) => Object.values(outcomes({ status })).sort();
      const full = await run.until((status) => phases(status)[1] === 'Running');
      assert.deepEqual(phases(full.status), ['Pending/WaitingForSlot', 'Running', 'Running']);
      await eventually(() => run.marks('hold').length >= 2);
      run.open('all');
      await run.ends('Succeeded');
      const events = run.marks().map(({ event }) => event);
      assert.ok(events.indexOf('end') < events.lastIndexOf('start'), String(events));
    });
  }

  test('deleting a run stops and removes its Jobs, pods and ConfigMaps', async () => {
    const run = await board.start('doomed', {
      fusion: 'none',
      tasks: chain(task('a'), task('b', 'hold', { config: 'x'.repeat(200_000) }), task('c')),
    });
    await run.holding('b');
    const kinds = async () => (await run.objects('jobs,pods,configmaps')).map(({ kind }) => kind);
    assert.deepEqual(new Set(await kinds()), new Set(['Job', 'Pod', 'ConfigMap']));
    await ns.kubectl('delete', 'dagjob', run.name);
    await eventually(async () => (await kinds()).length === 0, 120);
    assert.equal(run.marks('term', 'b').length, 1);
    assert.equal(run.starts, 'a b');
  });
});
