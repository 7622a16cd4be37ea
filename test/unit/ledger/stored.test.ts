import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { Ledger } from '../../../src/ledger/ledger.ts';
import { decodeLedger, encodeLedger, LEDGER_FORMAT, NewerFormatError } from '../../../src/ledger/stored.ts';
import { viewBudget, view } from '../../../src/status/view.ts';
import { Story } from '../engine/story.ts';

const entries = (ledger: Ledger) => Object.fromEntries(Array.from(ledger.keys(), (key) => ledger.entry(key)));

test('any history of saves reads back whole, across pages and their compaction', () => {
  const change = fc.record({ partition: fc.nat(5), size: fc.constantFrom(0, 10, 60_000), save: fc.boolean() });
  const property = fc.property(fc.array(change, { maxLength: 30 }), fc.constantFrom(0, 94), (changes, olderPages) => {
    const ledger = new Ledger();
    let pages: string[] = Array.from({ length: olderPages }, () => encodeLedger(ledger, [], 0).records);
    let records = '';
    for (const { partition, size, save } of [...changes, { partition: 0, size: 1, save: true }]) {
      ledger.setUnit(
        'a',
        partition,
        size === 0 ? null : { phase: 'Succeeded', attempts: 1, launches: 1, finishedAt: 1, result: 'é'.repeat(size) },
      );
      if (!save) continue;
      const encoded = encodeLedger(ledger, ledger.changed, pages.length);
      pages = [...(encoded.compacted ? [] : pages), ...encoded.newPages];
      records = encoded.records;
      if (encoded.newPages.length > 0) ledger.changed.clear();
    }
    const decoded = decodeLedger({ format: LEDGER_FORMAT, records, requests: '' }, pages);
    assert.deepEqual(entries(decoded.ledger), entries(ledger));
  });
  fc.assert(property, { seed: 1, numRuns: 30 });
});

test('a newer format is refused, not misread', () => {
  assert.throws(() => decodeLedger({ format: LEDGER_FORMAT + 1, records: '', requests: '' }, []), NewerFormatError);
});

test('status stays within its budget, and keeps the task that failed', () => {
  const story = new Story({
    parallelism: 1,
    tasks: Array.from({ length: 3000 }, (_, at) => ({ name: `task-${at}`, when: at < 2999 ? 'false' : 'true' })),
  });
  const budget = viewBudget(1280 * 1024);
  const status = view(story.exit('task-2999', 1).run, new Map(), budget);
  assert.ok(JSON.stringify(status).length < budget + 8192);
  assert.deepEqual(
    [status.truncated, status.progress, status.tasks!['task-2999']!.phase],
    [true, '3000/3000', 'Failed'],
  );
});
