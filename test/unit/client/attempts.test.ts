import assert from 'node:assert/strict';
import { test } from 'node:test';
import { attemptsOf } from '../../../src/client/attempts.ts';
import { partitionPhases } from '../../../src/client/partitions.ts';
import { reportPartition } from '../../../src/client/report.ts';
import type { UnitRecord, UnitState } from '../../../src/ledger/records.ts';
import { spec } from '../plan/specs.ts';
import { runOf } from './support.ts';

const failure = { reason: 'Error', message: 'exit 3', exitCode: 3 } as const;
const launch = { tag: 't', at: 0, load: 1 };

test("the latest attempt has its partition's phase only if it decided it", () => {
  const phases = (state: UnitState, last: object) => {
    const history = { attempts: 2, launches: 2, earlier: [{ attempt: 1, exitCode: 0 }], last: { attempt: 2, ...last } };
    return attemptsOf({ ...history, ...state }).map(({ phase }) => phase);
  };
  const cancelled = { phase: 'Cancelled', reason: 'Cancelled', finishedAt: 1 } as const;
  assert.deepEqual(phases({ phase: 'Running', launch }, {}), ['Succeeded', 'Running']);
  assert.deepEqual(phases({ phase: 'Pending', reason: 'Error' }, failure), ['Succeeded', 'Failed']);
  assert.deepEqual(phases({ phase: 'Pending', reason: 'FilesNeeded' }, { exitCode: 0 }), ['Succeeded', 'Succeeded']);
  assert.deepEqual(phases(cancelled, { reason: 'Cancelled' }), ['Succeeded', 'Cancelled']);
  assert.deepEqual(phases(cancelled, failure), ['Succeeded', 'Failed']);
});

test("a partition's report has the documented fields, and none of the ledger's own", () => {
  const run = runOf(spec({ a: { forEach: ['x'] } }));
  const own = { shared: true, launchedAt: 0, startedAt: 1000, finishedAt: 2000 };
  const unit: UnitRecord = {
    phase: 'Succeeded',
    attempts: 2,
    launches: 2,
    finishedAt: 2000,
    result: 'r',
    earlier: [{ attempt: 1, pod: 'p', ...own, ...failure }],
    last: { attempt: 2, pod: 'q', exitCode: 0, ...own },
  };
  run.ledger.setUnit('a', 0, unit);
  const times = { startedAt: '1970-01-01T00:00:01.000Z', finishedAt: '1970-01-01T00:00:02.000Z' };
  assert.deepEqual(JSON.parse(JSON.stringify(reportPartition(run, 'a', 0))), {
    partition: 0,
    item: 'x',
    phase: 'Succeeded',
    attempts: 2,
    exitCode: 0,
    pod: 'q',
    ...times,
    result: 'r',
    history: [{ attempt: 1, pod: 'p', ...failure, ...times }],
  });
});

test('a partition with no record ends as its task did, in the report and in the counts', () => {
  for (const phase of ['Skipped', 'Cancelled', 'Failed'] as const) {
    const run = runOf(spec({ a: { partitions: 1 } }));
    run.ledger.setTask('a', { round: 0, count: 1, end: { phase, at: 1 } });
    assert.equal(reportPartition(run, 'a', 0).phase, phase);
    assert.deepEqual(partitionPhases({ phase, partitions: { total: 1 } }), [phase]);
  }
});
