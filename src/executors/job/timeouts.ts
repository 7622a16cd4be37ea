/** The deadlines of an attempt, of a pod that cannot start, and of the run. */
import { formatDuration } from '../../api/units.ts';
import type { Cause, Submission } from '../../ledger/records.ts';
import type { PlanTask } from '../../plan/plan.ts';
import type { Wait } from './status/waiting.ts';
import { type DecisionContext, wakeAt } from '../../engine/run.ts';

/** A container's start is given in whole seconds, rounded down. An attempt is never stopped early for that. */
const START_ROUNDING_MS = 1000;

export function lookAgain({ run }: DecisionContext, job: string, at: number): void {
  const key = `job/${job}`;
  run.agenda.alarms.set(key, { job, at: Math.min(at, run.agenda.alarms.get(key)?.at ?? Infinity) });
}

function passed(context: DecisionContext, job: string, deadline: number): boolean {
  if (context.now < deadline) lookAgain(context, job, deadline);
  return context.now >= deadline;
}

export function attemptOverdue(
  context: DecisionContext,
  job: string,
  { timeoutMs }: PlanTask,
  startedAt: number | undefined,
): Cause | undefined {
  if (
    timeoutMs === undefined ||
    startedAt === undefined ||
    !passed(context, job, startedAt + START_ROUNDING_MS + timeoutMs)
  )
    return undefined;
  return { reason: 'Timeout', message: `timed out after ${formatDuration(timeoutMs)}` };
}

/** Notes since when a pod cannot start, and gives the cause once that has lasted too long. */
export function startOverdue(
  context: DecisionContext,
  id: number,
  index: number,
  task: PlanTask,
  wait: Wait | undefined,
): Cause | undefined {
  const { ledger } = context.run;
  const submission: Submission = ledger.submissions.get(id)!;
  const before = submission.stuckSince?.[index];
  const since = wait?.lasting ? (before ?? context.now) : undefined;
  if (since !== before) {
    const { [index]: _, ...others } = submission.stuckSince ?? {};
    ledger.setSubmission(id, {
      ...submission,
      stuckSince: since === undefined ? others : { ...others, [index]: since },
    });
  }
  if (!wait || since === undefined || !passed(context, submission.job, since + task.startTimeoutMs)) return undefined;
  return { reason: wait.reason, message: `could not start in ${formatDuration(task.startTimeoutMs)}: ${wait.message}` };
}

/** Keeps the clock of the current section, and gives the cause once it has run out. */
export function runOverdue(context: DecisionContext, ticking: boolean): Cause | undefined {
  const { run, now } = context;
  const { clockUsed, clockSince, verdict } = run.ledger.run;
  const used = clockUsed + (clockSince === undefined ? 0 : now - clockSince);
  if (ticking !== (clockSince !== undefined))
    run.ledger.updateRun({ clockUsed: used, clockSince: ticking ? now : undefined });
  const limit = verdict ? run.plan.finallyTimeoutMs : run.plan.timeoutMs;
  if (limit === undefined) return undefined;
  if (used >= limit)
    return {
      reason: 'Timeout',
      message: `${verdict ? 'finally' : 'the run'} timed out after ${formatDuration(limit)}`,
    };
  if (ticking) wakeAt(context, now + limit - used);
  return undefined;
}
