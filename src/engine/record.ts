/** Changes to tasks and units go through here, so that the index stays true and learns what to look at next. */
import type { TaskPhase } from '../api/status.ts';
import type { Cause, UnitHistory, UnitRecord, UnitState } from '../ledger/records.ts';
import type { PlanTask } from '../plan/plan.ts';
import { type DecisionContext, notify } from './decision.ts';
import { countUnit, hasEnded, isNarrow, markUnit } from './run-index.ts';
import type { Run } from './run.ts';

export type Ending = Partial<Cause> & { phase: Exclude<TaskPhase, 'Pending' | 'Running'> };
/** An end that is not a success. */
export type Shortfall = Ending & { phase: 'Failed' | 'Skipped' | 'Cancelled' };

function markEnded({ index }: Run, task: PlanTask, ended: boolean): void {
  const state = index.tasks[task.index]!;
  const step = ended ? -1 : 1;
  index.open[task.finally ? 'finally' : 'main'] += step;
  state.view = state.digest = state.inputs = undefined;
  for (const waiter of state.awaitedBy) {
    if ((index.tasks[waiter.index]!.blockers += step) === 0) index.staleTasks.add(waiter);
  }
  for (const edge of task.children) if (isNarrow(edge)) index.staleTasks.add(edge.to);
}

export function endTask(context: DecisionContext, task: PlanTask, ending: Ending): void {
  const { run, now } = context;
  run.ledger.updateTask(task.name, { end: { ...ending, at: now } });
  markEnded(run, task, true);
  run.index.approvals.delete(task);
  run.index.imageLookups.delete(task);
  if (ending.phase !== 'Failed') return;
  run.index.failed.add(task);
  notify(context, 'Warning', 'TaskFailed', `${task.name}: ${ending.reason}: ${ending.message}`);
}

export function reopenTask(run: Run, task: PlanTask): void {
  if (!run.ledger.task(task.name).end) return;
  run.ledger.updateTask(task.name, { end: undefined });
  run.index.failed.delete(task);
  run.index.staleTasks.add(task);
  markEnded(run, task, false);
}

function historyOf({ attempts, launches, spent, last, earlier, alone, repeats }: UnitHistory): UnitHistory {
  return { attempts, launches, spent, last, earlier, alone, repeats };
}

/** Puts a unit in a new state. Nothing of the old one stays but its history. */
export function moveUnit(
  run: Run,
  task: PlanTask,
  partition: number,
  state: UnitState,
  history?: Partial<UnitHistory>,
): void {
  const { ledger, index } = run;
  const before = ledger.unit(task.name, partition);
  const unit: UnitRecord = { ...historyOf(before), ...history, ...state };
  countUnit(index, task, before, -1);
  countUnit(index, task, unit, 1);
  ledger.setUnit(task.name, partition, unit);
  if (unit.launch) return;
  if (!hasEnded(unit)) return markUnit(index, task, partition);

  const { tally, readBy } = index.tasks[task.index]!;
  for (const edge of task.children) if (isNarrow(edge)) markUnit(index, edge.to, partition);
  for (const reader of before.repeats ? readBy : []) markUnit(index, reader, partition);
  const count = ledger.task(task.name).count!;
  if (tally.Failed > tolerated(task, count)) index.failed.add(task);
  if (endedUnits(run, task) === count) index.staleTasks.add(task);
}

export function endedUnits({ index }: Run, task: PlanTask): number {
  const { tally } = index.tasks[task.index]!;
  return tally.Succeeded + tally.Failed + tally.Skipped + tally.Cancelled;
}

export function partitionsOf({ ledger }: Pick<Run, 'ledger'>, task: PlanTask): number[] {
  return Array.from({ length: ledger.task(task.name).count ?? 0 }, (_, partition) => partition);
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
export function unitEnding({ ledger }: Pick<Run, 'ledger'>, task: PlanTask, partition: number): Ending | undefined {
  const record = ledger.task(task.name);
  const unit = ledger.unit(task.name, partition);
  return record.count !== undefined && unit.phase !== 'Pending' && unit.phase !== 'Running' ? unit : record.end;
}

/** How a unit is named in a message. */
export function unitName(task: PlanTask, partition: number): string {
  return task.shape.kind === 'single' ? task.name : `${task.name}[${partition}]`;
}
