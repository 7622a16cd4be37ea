import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { chain, outcomes, MAIN_FUSIONS, podsFor, task, trueConditions, useBoard } from './scenes/board.ts';

const board = useBoard('policies');

const tidy = task('tidy', 'echo "$SEEN" > "$DAGJOB_RESULT"', {
  inputs: { SEEN: '[run.phase, tasks.b.phase] + run.failures.map(f, f.task)' },
});
const seenByTidy = ({ status }: any) => JSON.parse(status.tasks.tidy.result);

describe('policies', { concurrency: 8 }, () => {
  for (const fusion of MAIN_FUSIONS) {
    /** Three tasks, of which the middle one is under test. */
    const around = (name: string, b: object, spec: object = {}) =>
      board.start(`${name}-${fusion}`, { fusion, tasks: chain(task('a'), b, task('c')), ...spec });

    test(`\`retries\` repeat only the failed task, after a growing \`backoff\` (fusion: ${fusion})`, async () => {
      const backoff = { initial: '2s', factor: 3 };
      const run = await around('retries', task('b', '[ "$DAGJOB_ATTEMPT" = 3 ]', { retries: 2, backoff }));
      const { b } = (await run.ends('Succeeded')).status.tasks;
      assert.deepEqual([b.attempts, b.exitCode, run.starts], [3, 0, 'a b b b c']);
      const [first, second, third] = run.marks('start', 'b').map((mark) => mark.second);
      assert.ok(second - first >= 2 && third - second >= 6, `started at ${first}, ${second} and ${third}`);
    });

    test(`a run says that it backs off, and fails when \`retries\` are spent (fusion: ${fusion})`, async () => {
      const b = task('b', 'echo "try $DAGJOB_ATTEMPT"; exit 3', { retries: 1, backoff: { initial: '1h' } });
      const run = await around('spent', b);
      assert.match((await run.shows('BackingOff')).status.message, /tried again at .* code 3/);
      await run.edit({ tasks: chain(task('a'), { ...b, backoff: { initial: '1s' } }, task('c')) });
      const { tasks } = (await run.ends('Failed')).status;
      assert.deepEqual([tasks.b.attempts, tasks.b.message, run.starts], [2, 'exited with code 3\ntry 2', 'a b b']);
    });

    test(`\`fatalExitCodes\` are never retried (fusion: ${fusion})`, async () => {
      const run = await around(
        'fatal',
        task('b', 'exit $((40 + DAGJOB_ATTEMPT))', { retries: 5, fatalExitCodes: [42] }),
      );
      assert.equal((await run.ends('Failed')).status.tasks.b.exitCode, 42);
      assert.equal(run.starts, 'a b b');
    });

    test(`\`timeout\` counts from the task's own start, and an exit 0 after it fails (fusion: ${fusion})`, async () => {
      const b = task('b', `trap 'mark term; exit 0' TERM; echo stuck here; hold`, { timeout: '3s', retries: 1 });
      const run = await board.start(`timeout-${fusion}`, { fusion, tasks: chain(task('a', 'sleep 4'), b, task('c')) });
      const failed = await run.ends('Failed');
      assert.deepEqual(outcomes(failed), { a: 'Succeeded', b: 'Failed/Timeout', c: 'Skipped/UpstreamFailed' });
      assert.match(failed.status.tasks.b.message, /^timed out after 3s\n(.*\n)*stuck here/);
      await run.podsEnd();
      assert.equal(run.starts, 'a b b');
      assert.ok(run.marks('term', 'b')[0].second - run.marks('end', 'a')[0].second >= 3);
    });

    test(`a task that ignores the signal is killed after its grace period (fusion: ${fusion})`, async () => {
      const b = task('b', `trap '' TERM; hold`, { timeout: '1s' });
      const run = await around('deaf', b, { defaults: { pod: { terminationGracePeriodSeconds: 2 } } });
      assert.equal(outcomes(await run.ends('Failed')).b, 'Failed/Timeout');
      await run.podsEnd();
    });

    test(`the run's \`timeout\` stops its tasks, and \`finally\` runs after it (fusion: ${fusion})`, async () => {
      const run = await around('deadline', task('b', 'hold'), { finally: [tidy] });
      await run.holding('b');
      await run.edit({ timeout: '1s' });
      const failed = await run.ends('Failed');
      assert.equal(failed.status.reason, 'Timeout');
      assert.deepEqual(outcomes(failed), {
        a: 'Succeeded',
        b: 'Cancelled/RunStopped',
        c: 'Skipped/RunStopped',
        tidy: 'Succeeded',
      });
      assert.deepEqual(seenByTidy(failed), ['Failed', 'Cancelled']);
      assert.equal(run.marks().at(-3)?.event, 'term', '`finally` waits for the stopped task');
    });

    test(`\`onFailure: stop\` stops other branches, and \`finally\` sees why (fusion: ${fusion})`, async () => {
      const run = await board.start(`stop-${fusion}`, {
        fusion,
        onFailure: 'stop',
        tasks: [task('b', 'hold; exit 1'), ...chain(task('other', 'hold'), task('later'))],
        finally: [tidy],
      });
      await run.holding('other');
      run.open('b');
      const failed = await run.ends('Failed');
      assert.deepEqual(outcomes(failed), {
        b: 'Failed/Error',
        other: 'Cancelled/RunStopped',
        later: 'Skipped/RunStopped',
        tidy: 'Succeeded',
      });
      assert.deepEqual(seenByTidy(failed), ['Failed', 'Failed', 'b']);
      assert.equal(run.marks('term', 'other').length, 1);
    });

    test(`a cancelled run runs \`finally\`, and stays cancelled until retried (fusion: ${fusion})`, async () => {
      const run = await around('cancel', task('b', `trap 'exit 0' TERM; hold`), { finally: [tidy] });
      await run.holding('b');
      await run.cli('cancel');
      assert.deepEqual(seenByTidy(await run.ends('Cancelled')), ['Cancelled', 'Cancelled']);
      await run.edit({ tasks: chain(task('a'), task('b'), task('c')) });
      await run.ends('Cancelled');
      await run.podsEnd();
      assert.equal(run.starts, 'a b tidy');
      await run.retry();
      assert.deepEqual(seenByTidy(await run.ends('Succeeded')), ['Succeeded', 'Succeeded']);
      assert.equal(run.starts, 'a b tidy b c tidy');
    });

    test(`sidecars serve a pod's tasks, and are stopped after them (fusion: ${fusion})`, async () => {
      const web = {
        name: 'web',
        image: 'busybox:1.35',
        command: ['sh', '-c', 'echo served > /index.html; trap "exit 9" TERM; httpd -f -p 8080 -h / & wait'],
        startupProbe: { tcpSocket: { port: 8080 }, periodSeconds: 1, failureThreshold: 60 },
      };
      const b = task('b', 'wget -qO "$DAGJOB_RESULT" http://127.0.0.1:8080/');
      const run = await around('sidecar', b, { defaults: { pod: { sidecars: [web] } } });
      assert.equal((await run.ends('Succeeded')).status.tasks.b.result, 'served');
      await run.podsEnd();
      assert.equal((await run.objects('pods')).length, podsFor(fusion, 3));
    });
  }

  test('`spec.cancel` stops a run', async () => {
    const run = await board.start('cancel-field', { tasks: [task('a', 'hold')] });
    await run.holding('a');
    await run.edit({ cancel: true });
    const cancelled = await run.ends('Cancelled');
    assert.deepEqual(outcomes(cancelled), { a: 'Cancelled/RunStopped' });
    assert.deepEqual(trueConditions(cancelled), ['Stalled', 'Finished']);
    assert.equal(run.marks('term').length, 1);
  });

  test('a suspended run lets its pods finish, starts no more, and stops its clock', async () => {
    const tasks = chain(task('a', 'hold'), task('b'));
    const run = await board.start('suspended', { fusion: 'none', timeout: '1h', tasks });
    await run.holding('a');
    await run.cli('suspend');
    const { startedAt } = (await run.until(({ phase }) => phase === 'Suspended')).status;
    const usedAtMost = Math.ceil((Date.now() - Date.parse(startedAt)) / 1000);
    await run.edit({ timeout: `${usedAtMost + 1}s` });
    run.open('a');
    await sleep(3000);
    const { status } = await run.until(({ tasks }) => tasks.a.phase !== 'Running');
    assert.deepEqual([status.phase, status.tasks.a.phase], ['Suspended', 'Succeeded']);
    assert.equal((await run.objects('jobs')).length, 1);
    await run.edit({ timeout: '1h' });
    await run.cli('resume');
    await run.ends('Succeeded');
    assert.equal(run.starts, 'a b');
  });

  test('`finally` has a deadline of its own, and its failure fails the run', async () => {
    const spec = { tasks: [task('a', '', { when: 'false' })], finally: [task('tidy', 'hold')], finallyTimeout: '3s' };
    const late = await board.start('finally-late', spec);
    const bad = await board.start('finally-bad', { tasks: spec.tasks, finally: [task('tidy', 'exit 5')] });
    assert.match((await late.ends('Failed')).status.message, /finally timed out after 3s/);
    assert.match((await bad.ends('Failed')).status.message, /tidy.*code 5/);
  });

  test("in a shared pod, one task's timeout leaves the tasks beside it running", async () => {
    const run = await board.start('beside', {
      fusion: 'container',
      tasks: [task('slow', 'sleep 600 & hold', { timeout: '2s' }), task('steady', 'hold')],
    });
    await run.until(({ tasks }) => tasks.slow.reason === 'Timeout');
    run.open('steady');
    assert.deepEqual(outcomes(await run.ends('Failed')), { slow: 'Failed/Timeout', steady: 'Succeeded' });
    assert.deepEqual([run.marks('start', 'steady').length, (await run.objects('pods')).length], [1, 1]);
  });
});
