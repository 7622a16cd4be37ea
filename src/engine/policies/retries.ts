/** What an attempt that did not succeed means for its unit: an outcome, or another attempt and on whose budget. */
import { backoff } from '../../api/backoff.ts';
import type { Cause, UnitHistory, UnitRecord, UnitState } from '../../ledger/records.ts';
import type { PlanTask } from '../../plan/plan.ts';
import { resourcesOf } from '../../plan/resources.ts';
import type { Failure } from '../../protocol/outcome.ts';
import type { AttemptSpec } from '../attempts.ts';
import type { Run } from '../run.ts';

/** A unit's next state, and what that changes in its history. */
export interface Transition {
  state: UnitState;
  history?: Partial<UnitHistory>;
}

/** The cluster is tried again at once the first time, then after longer waits, so that a lasting fault makes no storm. */
function pauseAfter(times: number): number {
  return times <= 1 ? 0 : backoff(times - 1, { initialMs: 1000, maxMs: 60_000 });
}

/** Tasks that hand on files on a pod's disk must all fit that pod, so each gets what the neediest does. */
export function memoryNeeds(
  { ledger }: Run,
  task: PlanTask,
  partition: number,
): Pick<AttemptSpec, 'memoryFactor' | 'alone'> {
  const needs = { memoryFactor: 1, alone: false };
  for (const { name, spec } of task.stage.keepsFiles ? task.stage.tasks : [task]) {
    const { spent, alone = false } = ledger.unit(name, partition);
    needs.memoryFactor = Math.max(needs.memoryFactor, (spec.memoryOnRetry ?? 1) ** (spent?.oomKills ?? 0));
    needs.alone ||= alone;
  }
  return needs;
}

export function withMemoryLimit(task: PlanTask, memoryFactor: number, failure: Failure): Failure {
  const limit = failure.reason === 'OOMKilled' ? resourcesOf(task, memoryFactor)?.limits.memory : undefined;
  return limit ? { ...failure, message: failure.message.replace(/\n|$/, ` (limit ${limit})$&`) } : failure;
}

/** The task's own failure, which spends `retries`. */
export function afterFailure(
  task: PlanTask,
  unit: UnitRecord,
  { reason, message, exitCode }: Failure,
  now: number,
): Transition {
  const failures = (unit.spent?.failures ?? 0) + 1;
  const outOfMemory = reason === 'OOMKilled';
  const history = {
    spent: { ...unit.spent, failures, ...(outOfMemory && { oomKills: (unit.spent?.oomKills ?? 0) + 1 }) },
    alone: unit.alone ?? (outOfMemory || undefined),
  };
  const fatal = exitCode !== undefined && task.spec.fatalExitCodes?.includes(exitCode);
  if (fatal || failures > task.retries)
    return { state: { phase: 'Failed', reason, message, finishedAt: now }, history };
  return { state: { phase: 'Pending', reason, message, notBefore: now + backoff(failures, task.backoff) }, history };
}

/** A fault of the cluster or the store, which spends `disruptionRetries`. */
export function afterDisruption(task: PlanTask, unit: UnitRecord, { reason, message }: Cause, now: number): Transition {
  const disruptions = (unit.spent?.disruptions ?? 0) + 1;
  const history = { spent: { ...unit.spent, disruptions } };
  if (disruptions <= task.disruptionRetries)
    return { state: { phase: 'Pending', reason, message, notBefore: now + pauseAfter(disruptions) }, history };
  const times = disruptions === 1 ? 'once' : `${disruptions} times`;
  const summary = `interrupted ${times}, and disruptionRetries is ${task.disruptionRetries}: ${message}`;
  return { state: { phase: 'Failed', reason, message: summary, finishedAt: now }, history };
}

export function afterInterruption(task: PlanTask, unit: UnitRecord, cause: Cause, now: number): Transition {
  const { reason, message } = cause;
  const started = unit.phase === 'Running';
  if (reason === 'RunStopped' && started) return { state: { phase: 'Cancelled', reason, message, finishedAt: now } };
  // The engine asked for it.
  if (reason === 'RunStopped' || reason === 'Edited' || reason === 'Suspended')
    return { state: started ? { phase: 'Pending', reason, message } : { phase: 'Pending' } };
  if (started) return afterDisruption(task, unit, cause, now);
  const freeLosses = (unit.spent?.freeLosses ?? 0) + 1;
  return {
    state: { phase: 'Pending', reason, message, notBefore: now + pauseAfter(freeLosses) },
    history: { spent: { ...unit.spent, freeLosses } },
  };
}
