// A task starts only if the spec, as it stands at that moment, lets it: also in a pod that is already running.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { chain, outcomes, type Run, task, useBoard } from './scenes/board.ts';
import { inLine, WAYS } from './scenes/ways.ts';

const board = useBoard('gates');
const build = task('build', 'hold');
const deploy = task('deploy', 'mark old');

/** Starts `build → deploy`, and edits it while `build` runs. */
async function editedInBuild(name: string, way: string, fields: object): Promise<Run> {
  const run = await board.start(`${name}-${way}`, inLine(way, build, deploy));
  await run.holding('build');
  await run.edit(fields);
  await run.until(() => true);
  run.open('build');
  return run;
}

describe('while its parent runs', { concurrency: 8 }, () => {
  for (const way of WAYS) {
    test(`a task that gains \`approval\` waits for it (${way})`, async () => {
      const run = await editedInBuild('approval', way, inLine(way, build, { ...deploy, approval: {} }));
      const { status } = await run.until(({ reason, finishedAt }) => reason === 'WaitingForApproval' || finishedAt);
      assert.deepEqual([run.starts, status.reason], ['build', 'WaitingForApproval']);
      await run.cli('approve', 'deploy');
      await run.ends('Succeeded');
      assert.equal(run.starts, 'build deploy');
    });

    test(`a task that gains a false \`when\` is skipped (${way})`, async () => {
      const run = await editedInBuild('when', way, inLine(way, build, { ...deploy, when: 'false' }));
      const done = await run.ends('Succeeded');
      await run.podsEnd();
      assert.deepEqual([run.starts, outcomes(done).deploy], ['build', 'Skipped/ConditionFalse']);
    });

    test(`a task whose script is fixed runs only the new one (${way})`, async () => {
      const run = await editedInBuild('script', way, inLine(way, build, task('deploy', 'mark new')));
      await run.ends('Succeeded');
      assert.deepEqual([run.starts, run.marks('old').length, run.marks('new').length], ['build deploy', 0, 1]);
    });

    test(`a task that is removed does not run (${way})`, async () => {
      const run = await editedInBuild('removed', way, inLine(way, build, task('other')));
      await run.ends('Succeeded');
      await run.podsEnd();
      assert.equal(run.starts, 'build other');
    });

    test(`a suspend holds the task back, and keeps no pod (${way})`, async () => {
      const run = await editedInBuild('suspend', way, { suspend: true });
      await run.until(({ tasks }) => tasks.build.phase === 'Succeeded');
      await run.podsEnd();
      assert.deepEqual([run.starts, (await run.get()).status.phase], ['build', 'Suspended']);
      await run.edit({ suspend: false });
      await run.ends('Succeeded');
      assert.equal(run.starts, 'build deploy');
    });
  }

  for (const fusion of ['pod', 'container']) {
    test(`a task does not wait for an approval on another branch (fusion: ${fusion})`, async () => {
      const tasks = [...chain(task('gate', '', { approval: {} }), task('deploy')), task('report')];
      const run = await board.start(`branch-${fusion}`, { fusion, tasks });
      await run.until(({ tasks, reason }) => tasks.report.phase === 'Succeeded' && reason === 'WaitingForApproval');
      assert.equal(run.starts, 'report');
      await run.cli('approve', 'gate');
      await run.ends('Succeeded');
      assert.equal(run.starts, 'report gate deploy');
    });
  }
});
