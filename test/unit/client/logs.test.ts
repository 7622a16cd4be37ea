import assert from 'node:assert/strict';
import { Readable } from 'node:stream';
import { test } from 'node:test';
import type { FullRun } from '../../../src/client/load.ts';
import { readLog } from '../../../src/client/logs.ts';
import { KEPT } from '../../../src/executors/job/retention.ts';
import { refusal } from '../../../src/kube/errors.ts';
import { migrateFormat1 } from '../../../src/ledger/format-1.ts';
import type { UnitRecord } from '../../../src/ledger/records.ts';
import { spec } from '../plan/specs.ts';
import { runOf, succeeded } from './support.ts';

/** Reads from a cluster that has only these logs, by `POD/CONTAINER`. */
function read(run: FullRun, selection: object, logs: Record<string, string> = {}): Promise<string[]> {
  const kube: any = {
    async logs(_namespace: string, pod: string, { container }: { container: string }) {
      const log = logs[`${pod}/${container}`];
      if (log === undefined) throw refusal(404, 'not found');
      return Readable.from([log], { objectMode: false });
    },
  };
  return Array.fromAsync(readLog(kube, run, { task: 'a', ...selection }));
}

test("the logs that format 1 recorded are found, in a task's init container and in a runner", async () => {
  const run = runOf(spec({ a: {} }));
  const history = [{ attempt: 1, pod: 'old', runner: true, reason: 'Error' }];
  const unit = { phase: 'Succeeded', attempts: 2, launches: 2, pod: 'new', exitCode: 0, history };
  run.ledger.setUnit('a', 0, migrateFormat1(new Map([['unit/a/0', unit]]))[0]![1] as UnitRecord);
  const logs = { 'new/a': 'second\n', 'old/tasks': '[b 0 #1] other\n[a 0 #1] first\n' };
  assert.deepEqual(await read(run, {}, logs), ['second']);
  assert.deepEqual(await read(run, { attempt: 1 }, logs), ['first']);
});

function withPods(count: number, unit: (pod: string) => UnitRecord) {
  const run = runOf(spec({ a: { partitions: count } }));
  for (let at = 0; at < count; at++) run.ledger.setUnit('a', at, unit(`p${at}`));
  return run;
}

function failed(pod: string): UnitRecord {
  const last = { attempt: 1, pod, reason: 'Error', message: 'last words' } as const;
  return { phase: 'Failed', reason: 'Error', attempts: 1, launches: 1, finishedAt: 1, last };
}

test('a missing pod is put down to the bound on pods only in a run that is over it', async () => {
  const fine = (pod: string) => succeeded({ pod });
  await assert.rejects(read(withPods(KEPT.succeededPods, fine), {}), /is gone: its pod p0 was deleted$/);
  await assert.rejects(read(withPods(KEPT.succeededPods + 1, fine), {}), /keeps only its latest pods/);
  await assert.rejects(read(withPods(KEPT.failedPods, failed), {}), /was deleted; the status kept: last words$/);
  await assert.rejects(read(withPods(KEPT.failedPods + 1, failed), {}), /keeps only its latest pods.*last words$/);
});
