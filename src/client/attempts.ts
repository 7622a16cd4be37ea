/** A partition's attempts, as every command and the page list them. */
import type { TaskPhase } from '../api/status.ts';
import type { AttemptRecord, UnitRecord } from '../ledger/records.ts';

export type Attempt = AttemptRecord & { phase: Exclude<TaskPhase, 'Pending'> };

/** Those that are still on record, oldest first. */
export function attemptsOf(unit: UnitRecord | undefined): Attempt[] {
  if (!unit?.last) return [];
  const earlier = (unit.earlier ?? []).map((attempt) => ({ ...attempt, phase: endOf(attempt) }));
  // A partition can end with no new attempt, as when it is cancelled while it backs off.
  const decisive = unit.phase === 'Running' || (unit.phase !== 'Pending' && unit.reason === unit.last.reason);
  return [...earlier, { ...unit.last, phase: decisive ? unit.phase : endOf(unit.last) }];
}

function endOf({ exitCode, reason }: AttemptRecord): Attempt['phase'] {
  return exitCode === 0 && reason === undefined ? 'Succeeded' : 'Failed';
}
