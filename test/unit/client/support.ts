import type { FullRun } from '../../../src/client/load.ts';
import { Ledger } from '../../../src/ledger/ledger.ts';
import type { AttemptRecord, UnitRecord } from '../../../src/ledger/records.ts';
import { planOf } from '../plan/specs.ts';

/** A unit whose only attempt succeeded. */
export function succeeded(attempt: Partial<AttemptRecord> = {}): UnitRecord {
  const last = { attempt: 1, exitCode: 0, ...attempt };
  return { phase: 'Succeeded', attempts: 1, launches: 1, finishedAt: attempt.finishedAt ?? 1, last };
}

export function runOf(input: unknown, ledger = new Ledger()): Required<FullRun> {
  const job: any = { metadata: { name: 'run', namespace: 'space' } };
  return { job, status: {}, plan: planOf(input), ledger };
}
