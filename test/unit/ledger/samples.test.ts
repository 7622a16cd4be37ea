import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { ANNOTATIONS } from '../../../src/api/names.ts';
import { forecastRetry } from '../../../src/client/forecast.ts';
import { resumeRun } from '../../../src/engine/resume.ts';
import type { Ledger } from '../../../src/ledger/ledger.ts';
import { decodeLedger, encodeLedger, LEDGER_FORMAT } from '../../../src/ledger/stored.ts';
import { readCacheEntry } from '../../../src/operator/runs/cache.ts';
import { openRun } from '../../../src/status/full.ts';
import { view } from '../../../src/status/view.ts';
import { pagesOf, sample, SAMPLES } from '../../fixtures/stored/samples.ts';
import { Story } from '../engine/story.ts';
import { plain } from '../executors/pods.ts';

const entries = (ledger: Ledger) => plain(Object.fromEntries(Array.from(ledger.keys(), (key) => ledger.entry(key))));

function open(name: string) {
  const stored = sample(name);
  const { plan, ledger } = openRun(stored.run, pagesOf(stored));
  return { stored, plan: plan!, ledger: ledger! };
}

for (const name of SAMPLES) {
  describe(name, () => {
    test('its status follows from its ledger', () => {
      const { stored, plan, ledger } = open(name);
      const { status } = stored.run;
      const run = resumeRun(plan, ledger);
      // Only a live operator knows what a task waits for.
      const waits = new Map<string, any>();
      for (const [task, { phase, reason, message, approvalToken }] of Object.entries<any>(status.tasks)) {
        if (phase === 'Pending' && reason) waits.set(task, { reason, message });
        if (approvalToken) run.index.approvals.add(plan.byName.get(task)!);
      }
      const { stages, stageProgress, ...rebuilt } = plain(view(run, waits, Infinity));
      assert.deepEqual({ ...status, ...rebuilt }, status);
      assert.deepEqual(rebuilt.outputs, status.outputs);
      // Format 1 cut stages by another rule.
      if (status.ledger.format > 1) assert.deepEqual([stages, stageProgress], [status.stages, status.stageProgress]);
    });

    test("saved in today's format, it reads back equal with none of its old pages", () => {
      const { ledger } = open(name);
      const { records, newPages } = encodeLedger(ledger, ledger.keys(), 0);
      const again = decodeLedger({ format: LEDGER_FORMAT, records, requests: '' }, newPages);
      assert.deepEqual(entries(again.ledger), entries(ledger));
    });
  });
}

test('all of a migrated ledger is saved anew', () => {
  const stored = sample('format-1/paged');
  const { ledger, unpaged } = decodeLedger(stored.run.status.ledger, pagesOf(stored));
  assert.deepEqual([unpaged, ledger.changed], [undefined, new Set(ledger.keys())]);
});

test('attempts, items and approvals of format 1 are all there', () => {
  const { ledger } = open('format-1/finished');
  const { earlier, last, result } = ledger.unit('flaky', 0);
  assert.deepEqual(
    [...earlier!, last!].map(({ attempt, pod, exitCode, reason }) => [attempt, pod, exitCode, reason]),
    [
      [1, 'finished-flaky-f6a8ba-2-hs26l', 3, 'Error'],
      [2, 'finished-flaky-f6a8ba-5-gkrkl', 0, undefined],
    ],
  );
  assert.deepEqual(
    [result, ledger.items('measure'), ledger.unit('measure', 1).result, ledger.task('ship').approval?.approved],
    ['attempt 2', ['red', 'green'], '5', true],
  );
});

test('every partition in a page of format 1 keeps its result, and a retry runs only what failed', () => {
  const { plan, ledger } = open('format-1/paged');
  assert.deepEqual(
    Array.from({ length: 300 }, (_, at) => ledger.unit('square', at).result),
    Array.from({ length: 300 }, (_, at) => (at === 7 ? undefined : `${at * at}`)),
  );
  assert.equal(ledger.unit('square', 7).last?.shared, true);
  assert.deepEqual(plain(forecastRetry(plan, ledger)), [
    { task: 'square', partitions: [7], forFiles: false },
    { task: 'total', forFiles: false },
  ]);
});

test('a retry takes the files that format 1 committed, and makes again those that stayed in a pod', () => {
  const { stored, plan, ledger } = open('format-1/failed');
  const folder = `samples/${ledger.unit('make', 0).output!.key.replace('{}', '0')}`;
  assert.deepEqual(Object.keys(stored.store), [`${folder}/data`, `${folder}/index`]);
  assert.deepEqual(ledger.run.stores, stored.run.status.ledger.stores);
  assert.deepEqual(Object.fromEntries(forecastRetry(plan, ledger).map(({ task, forFiles }) => [task, forFiles])), {
    local: true,
    read: false,
    fused: false,
  });
});

test("a journal of format 1 is laid over its status's records", () => {
  const { run, jobs } = sample('format-1/journal');
  const second = jobs.find(({ metadata }: any) => metadata.name.includes('second'));
  const { ledger } = decodeLedger(
    run.status.ledger,
    [],
    second.spec.template.metadata.annotations[ANNOTATIONS.journal],
  );
  assert.equal(ledger.unit('first', 0).result, 'one');
  assert.deepEqual(plain([...ledger.jobs]), [[second.metadata.name, { kind: 'task', held: { second: '0' } }]]);
});

test('the cache entries of format 1 are hit', async () => {
  const { run, imageId, configMaps, store } = sample('format-1/cache');
  const cache = new Map();
  for (const entry of configMaps) {
    const key = entry.metadata.name.replace('dagjob-cache-', '');
    cache.set(key, await readCacheEntry({ get: () => Promise.resolve(entry) } as any, 'format-1', key));
  }
  const story = new Story(run.spec, { cache, imageId });
  const { build, use } = story.status.tasks;
  assert.deepEqual([story.launched, build.result, use.result], [['read'], 'cache', 'made by cache weights']);
  assert.ok(`samples/${story.attempt('read').inputs[0].outputs[0].key.replace('{}', '0')}/data` in store);
});
