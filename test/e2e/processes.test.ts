// A task's processes: how a script starts, how they are stopped, and that none outlives its attempt.
import assert from 'node:assert/strict';
import { before, describe, test } from 'node:test';
import { loadStockImages, stockImage } from './harness/index.ts';
import { evict, task, useBoard } from './scenes/board.ts';
import { byPartition, fullStatus, printing } from './scenes/data.ts';
import { inForm, inLine, lookForWorker, placed, PLACES, startWorker } from './scenes/ways.ts';

const board = useBoard('processes');
const { ns } = board;

/** The script itself dies at the first TERM. Its child notes each one, and needs four seconds to save. */
const SLOW_TO_SAVE = `trap - TERM
(
  set +e
  trap 'stopped=1; mark term' TERM
  mark hold
  until [ "$stopped" ]; do sleep 0.2; done
  for second in 1 2 3 4; do sleep 1; done
  mark saved
)`;

describe('processes', { concurrency: 8 }, () => {
  before(() => loadStockImages('debian', 'sh-entrypoint'));

  for (const place of PLACES) {
    test(`what a script starts can be ended with INT and QUIT (${place})`, async () => {
      const script = 'for signal in INT QUIT; do timeout -s $signal 1 /bin/sleep 10 && echo 0 || echo $?; done';
      const run = await ns.run(`interrupt-${place}`, placed(place, printing('a', script)), 'Succeeded');
      assert.equal(run.status.tasks.a.result, '130\n131');
    });

    test(`a bash script keeps a variable that dash would drop (${place})`, async () => {
      const script = '#!/bin/bash\nprintenv app.mode > "$DAGJOB_RESULT"';
      const a = { name: 'a', image: stockImage('debian'), script, env: [{ name: 'app.mode', value: 'fast' }] };
      const run = await ns.run(`dotted-${place}`, placed(place, a), 'Succeeded');
      assert.equal(run.status.tasks.a.result, 'fast');
    });

    test(`a script with CRLF line ends gives its result (${place})`, async () => {
      // The places between them cover scripts with and without a shebang, in either sort of pod.
      const shebang = place === 'files' || place === 'pure' ? '#!/bin/sh\r\n' : '';
      const script = `${shebang}word=hello\r\necho "$word" > "$DAGJOB_RESULT"\r\n`;
      const run = await ns.run(`crlf-${place}`, placed(place, { name: 'a', script }), 'Succeeded');
      assert.equal(run.status.tasks.a.result, 'hello');
    });

    for (const how of ['timeout', 'cancel', 'eviction']) {
      test(`on ${how}, a script's child gets one TERM and the grace period (${place})`, async () => {
        const a = task('a', SLOW_TO_SAVE, { disruptionRetries: 0, timeout: how === 'timeout' ? '5s' : undefined });
        const run = await board.start(`${how}-${place}`, placed(place, a));
        if (how === 'eviction') await evict(ns, await run.holding('a'));
        if (how === 'cancel') await run.holding('a').then(() => run.cli('cancel'));
        const { status } = await run.ends(how === 'cancel' ? 'Cancelled' : 'Failed');
        await run.podsEnd();
        assert.equal(
          run
            .marks()
            .map(({ event }) => event)
            .join(' '),
          'start hold term saved',
        );
        assert.equal(status.tasks.a.reason, { timeout: 'Timeout', cancel: 'RunStopped', eviction: 'Evicted' }[how]);
      });
    }

    test(`what ignores TERM is killed after the grace period, and before the next attempt (${place})`, async () => {
      const script = `[ "$DAGJOB_ATTEMPT" = 2 ] || { ${startWorker('w')}; trap '' TERM; hold; }; ${lookForWorker('w')}`;
      const run = await board.start(`stubborn-${place}`, {
        ...placed(place, task('a', script, { timeout: '8s', retries: 1 })),
        defaults: { pod: { terminationGracePeriodSeconds: 2 } },
      });
      assert.match((await run.ends('Succeeded')).status.tasks.a.rerun, /^Timeout/);
      assert.deepEqual([run.marks('alive').length, run.marks('gone').length], [0, 1]);
    });
  }

  for (const [way, form] of [
    ['pod', 'script'],
    ['pod', 'entrypoint'],
    ['pure', 'script'],
    ['container', 'script'],
    ['container', 'command'],
  ]) {
    test(`a daemon ends with its attempt, failed or not (${way}, ${form})`, async () => {
      const script = `[ "$DAGJOB_ATTEMPT" = 2 ] || { ${startWorker('failed')}; exit 1; }
        ${lookForWorker('failed')}; ${startWorker('succeeded')}`;
      const a = inForm(form, task('a', script, { retries: 1, files: true }));
      const run = await board.start(`daemon-${way}-${form}`, inLine(way, a, task('b', lookForWorker('succeeded'))));
      await run.ends('Succeeded');
      assert.deepEqual([run.marks('alive').length, run.marks('gone').length], [0, 2]);
    });
  }

  test("in a shared container, the end of one attempt leaves another's daemon alone", async () => {
    const tasks = [
      task('steady', `${startWorker('w')}; hold; ${lookForWorker('w')}`),
      task('brief', `${startWorker('other')}; hold`),
    ];
    const run = await board.start('neighbours', { fusion: 'container', parallelism: 2, tasks });
    assert.equal(await run.holding('steady'), await run.holding('brief'));
    run.open('brief');
    await run.until(({ tasks }) => tasks.brief.phase === 'Succeeded');
    run.open('steady');
    await run.ends('Succeeded');
    assert.equal(run.marks('alive').length, 1);
  });

  /** Six partitions that each hold on to some memory for a while, under one limit of 128Mi. */
  async function crowd(name: string, mib: string, phase: string): Promise<any> {
    const script = `set -o pipefail; dd if=/dev/zero bs=$((${mib}))M count=1 | { sleep 2; cat > /dev/null; }`;
    const tasks = [{ name: 'a', script, partitions: 6, parallelism: 6, resources: { limits: { memory: '128Mi' } } }];
    await ns.run(name, { fusion: 'container', tasks }, phase, 240);
    return (await fullStatus(ns, name)).tasks.a;
  }

  test('partitions that fit a shared container only one by one succeed, with no `retries`', async () => {
    assert.equal((await crowd('crowded', '30', 'Succeeded')).partitions.succeeded, '0-5');
  });

  test('of those, only one that is too large by itself fails', async () => {
    const a = await crowd('too-large', 'DAGJOB_PARTITION == 2 ? 200 : 30', 'Failed');
    assert.deepEqual([a.partitions.succeeded, a.partitions.failed], ['0-1,3-5', '2']);
    assert.equal(byPartition(a, 'reason')[2], 'OOMKilled');
  });
});
