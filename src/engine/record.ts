/** Changes to tasks and units go through here, so that the agenda stays true and learns what to look at next. */
import type { TaskPhase } from '../api/status.ts';
import type { Attempt, Cause, Submission, UnitRecord } from '../ledger/records.ts';
import type { PlanTask } from '../plan/plan.ts';
import { countUnit, hasEnded, isAligned, markLane } from './run-index.ts';
import { notify, type Run, type DecisionContext } from './run.ts';
import { countSubmission } from './usage.ts';

export type Ending = Partial<Cause> & { phase: TaskPhase };

function markEnded({ agenda }: Run, task: PlanTask, ended: boolean): void {
  const state = agenda.tasks[task.index]!;
  const step = ended ? -1 : 1;
  agenda.open[task.finally ? 'finally' : 'main'] += step;
  state.view = state.digest = state.sources = undefined;
  for (const waiter of state.awaitedBy) {
    if ((agenda.tasks[waiter.index]!.blockers += step) === 0) agenda.staleTasks.add(waiter);
  }
  for (const edge of task.children) if (isAligned(edge)) agenda.staleTasks.add(edge.to);
}

export function endTask(context: DecisionContext, task: PlanTask, ending: Ending): void {
  const { run, now } = context;
  run.ledger.updateTask(task.name, { end: { ...ending, at: now } });
  markEnded(run, task, true);
  run.agenda.approvals.delete(task);
  // Its stage's other tasks may have been waiting for it.
  for (const other of task.stage.tasks.length > 1 && run.ledger.task(task.name).count === undefined
    ? task.stage.tasks
    : []) {
    if (!run.ledger.task(other.name).end) run.agenda.staleTasks.add(other);
  }
  if (ending.phase !== 'Failed') return;
  run.agenda.failed.add(task);
  notify(context, 'Warning', 'TaskFailed', `${task.name}: ${ending.reason}: ${ending.message}`);
}

export function reopenTask(run: Run, task: PlanTask): void {
  if (!run.ledger.task(task.name).end) return;
  run.ledger.updateTask(task.name, { end: undefined });
  run.agenda.failed.delete(task);
  run.agenda.staleTasks.add(task);
  markEnded(run, task, false);
}

export function setUnit(run: Run, task: PlanTask, partition: number, unit: UnitRecord): void {
  const { ledger, agenda } = run;
  const before = ledger.unit(task.name, partition);
  countUnit(agenda, task, before, -1);
  countUnit(agenda, task, unit, 1);
  ledger.setUnit(task.name, partition, unit);
  if (unit.submission !== undefined) return;

  markLane(agenda, task.stage, partition);
  if (!hasEnded(unit)) return;
  for (const edge of task.children) if (edge.type === 'narrow') markLane(agenda, edge.to.stage, partition);
  const { tally } = agenda.tasks[task.index]!;
  const count = ledger.task(task.name).count!;
  if (tally.Failed > tolerated(task, count)) agenda.failed.add(task);
  if (endedUnits(run, task) === count) agenda.staleTasks.add(task);
}

export function updateUnit(run: Run, task: PlanTask, partition: number, change: Partial<UnitRecord>): void {
  setUnit(run, task, partition, { ...run.ledger.unit(task.name, partition), ...change });
}

/** With null, closes it. */
export function setSubmission({ plan, ledger, agenda }: Run, id: number, submission: Submission | null): void {
  const before = ledger.submissions.get(id);
  if (before) countSubmission(agenda.usage, plan, before, -1);
  if (submission) countSubmission(agenda.usage, plan, submission, 1);
  if (submission) agenda.submissionOf.set(submission.job, id);
  else agenda.submissionOf.delete(before!.job);
  ledger.setSubmission(id, submission);
}

/** What is kept of a unit's latest attempt. */
export function attemptOf({
  pod,
  runner,
  reason,
  message,
  exitCode,
  startedAt,
  finishedAt,
}: UnitRecord): Omit<Attempt, 'attempt'> {
  return { pod, runner, reason, message, exitCode, startedAt, finishedAt };
}

export function endedUnits({ agenda }: Run, task: PlanTask): number {
  const { tally } = agenda.tasks[task.index]!;
  return tally.Succeeded + tally.Failed + tally.Skipped + tally.Cancelled;
}

/** The number of partitions, if the plan alone gives it. */
export function fixedCount({ shape }: PlanTask): number | undefined {
  if (shape.kind === 'dynamic') return undefined;
  return shape.kind === 'fixed' ? shape.count : 1;
}

export function tolerated({ tolerate, shape }: PlanTask, count: number): number {
  if (shape.kind === 'single') return 0;
  return 'count' in tolerate ? tolerate.count : Math.floor((count * tolerate.percent) / 100);
}

/** How a partition ended, if it has. A task that ended before it had partitions speaks for all of them. */
export function unitEnding({ ledger }: Run, task: PlanTask, partition: number): Ending | undefined {
  const record = ledger.task(task.name);
  const unit = ledger.unit(task.name, partition);
  return record.count !== undefined && hasEnded(unit) ? unit : record.end;
}

/** How a unit is named in a message. */
export function unitName(task: PlanTask, partition: number): string {
  return task.shape.kind === 'single' ? task.name : `${task.name}[${partition}]`;
}
