import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Ledger } from '../../../src/ledger/ledger.ts';
import { compile } from '../../../src/plan/compile.ts';
import { forecastRetry } from '../../../src/client/forecast.ts';

test('a dry run names the parent whose files went with the failed pod, and only that partition', () => {
  const { plan } = compile({
    defaults: { image: 'busybox', script: 'true' },
    tasks: [{ name: 'fetch', partitions: 3, files: true, pure: true }, { name: 'count' }],
    edges: [{ from: 'fetch', to: 'count', type: 'narrow' }],
  });
  const ledger = new Ledger();
  ledger.setTask('fetch', { round: 0, count: 3, end: { phase: 'Succeeded', at: 1 } });
  ledger.setTask('count', { round: 0, count: 3, end: { phase: 'Failed', at: 1 } });
  for (const partition of [0, 1, 2]) {
    ledger.setUnit('fetch', partition, { phase: 'Succeeded', attempts: 1, launches: 1, finishedAt: 1 });
    ledger.setUnit('count', partition, {
      phase: partition === 1 ? 'Failed' : 'Succeeded',
      attempts: 1,
      launches: 1,
      finishedAt: 1,
    });
  }
  assert.deepEqual(forecastRetry(plan!, ledger), [
    { task: 'fetch', partitions: [1], forFiles: true },
    { task: 'count', partitions: [1], forFiles: false },
  ]);
});
