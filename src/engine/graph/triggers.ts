import type { Cause, UnitRecord } from '../../ledger/records.ts';
import type { PlanTask } from '../../plan/plan.ts';
import type { Ending } from '../record.ts';

export interface ParentEnding {
  name: string;
  ending: Ending;
}

export const STOPPED: Cause = { reason: 'RunStopped', message: 'the run was stopped first' };

/** A parent that a cache hit made needless does not stand in that task's way. */
function succeeded({ ending }: ParentEnding): boolean {
  return ending.phase === 'Succeeded' || ending.reason === 'NotNeeded';
}

export function carriesFailure({ phase, reason }: Pick<UnitRecord, 'phase' | 'reason'>): boolean {
  return phase === 'Failed' || reason === 'UpstreamFailed';
}

export function wasStopped({ phase, reason }: Pick<UnitRecord, 'phase' | 'reason'>): boolean {
  return phase === 'Cancelled' || reason === 'RunStopped';
}

/** Why the task is skipped, given how all its parents ended; undefined if its trigger holds. */
export function judgeTrigger({ trigger }: PlanTask, parents: ParentEnding[]): Cause | undefined {
  if (parents.length === 0 || trigger === 'allDone') return undefined;
  if (trigger === 'anyFailed') {
    if (parents.some(({ ending }) => ending.phase === 'Failed')) return undefined;
  } else if (trigger === 'allSucceeded' ? parents.every(succeeded) : parents.some(succeeded)) return undefined;

  const failed = parents.find(({ ending }) => carriesFailure(ending));
  if (failed)
    return {
      reason: 'UpstreamFailed',
      message: failed.ending.phase === 'Failed' ? `${failed.name} failed` : failed.ending.message!,
    };
  if (parents.some(({ ending }) => wasStopped(ending))) return STOPPED;
  if (trigger === 'anyFailed') return { reason: 'ConditionFalse', message: 'no parent failed' };
  return { reason: 'UpstreamSkipped', message: `${parents.find((parent) => !succeeded(parent))!.name} was skipped` };
}
