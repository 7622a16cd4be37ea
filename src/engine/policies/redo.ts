/** Setting a run back so that only what is needed runs again. */
import type { Ledger } from '../../ledger/ledger.ts';
import type { Cause, UnitRecord } from '../../ledger/records.ts';
import type { Plan, PlanTask } from '../../plan/plan.ts';
import { attemptOf, type Ending } from '../record.ts';
import { carriesFailure, wasStopped } from '../graph/triggers.ts';

/** The tasks that run again, whole or in these partitions. Parents come first. */
export type Redo = Map<PlanTask, 'all' | Set<number>>;

function fellShort(ending: Ending): boolean {
  return carriesFailure(ending) || wasStopped(ending);
}

/** The `changed` tasks, whatever failed or was stopped, and all that follows from them. */
export function redoScope(plan: Plan, ledger: Ledger, changed: Set<string>): Redo {
  const redo: Redo = new Map();
  for (const task of plan.tasks) {
    const { end, count } = ledger.task(task.name);
    const wholeInputs = [
      ...task.parents.filter(({ type }) => type !== 'narrow').map(({ from }) => from),
      ...task.readsWhole,
    ];
    const narrow = task.parents.filter(({ type }) => type === 'narrow').map(({ from }) => redo.get(from) ?? []);
    const unfinished = end !== undefined && fellShort(end);
    if (
      changed.has(task.name) ||
      wholeInputs.some((input) => redo.has(input)) ||
      narrow.includes('all') ||
      (task.finally && redo.size > 0)
    ) {
      redo.set(task, 'all');
      continue;
    }
    const partitions = new Set(narrow.flatMap((parent) => [...(parent as Iterable<number>)]));
    for (const [partition, unit] of !end || unfinished ? ledger.units(task.name) : []) {
      // A partition that was skipped for a parent's failure follows that parent.
      if (partition < (count ?? 0) && fellShort(unit) && unit.reason !== 'UpstreamFailed') partitions.add(partition);
    }
    if (partitions.size > 0 || unfinished)
      redo.set(task, count === undefined || task.shape.kind === 'single' ? 'all' : partitions);
  }
  return redo;
}

/** What `dagjob retry` runs. */
export function retryScope(plan: Plan, ledger: Ledger, from?: string): Redo {
  return redoScope(plan, ledger, new Set(from === undefined ? [] : [from]));
}

/** Attempts go on being counted, and earlier ones can still be looked up, but every budget is new. */
function afresh(unit: UnitRecord): UnitRecord | null {
  const { attempts, launches, history } = unit;
  return launches === 0 ? null : { ...attemptOf(unit), phase: 'Pending', attempts, launches, history };
}

export function forgetTask(ledger: Ledger, name: string): void {
  for (const [partition] of ledger.units(name)) ledger.setUnit(name, partition, null);
  if (ledger.items(name)) ledger.setItems(name, null);
  ledger.setTask(name, { round: ledger.revision + 1 });
}

/** No submission may be live. */
export function setBack(ledger: Ledger, redo: Redo, why: Cause): void {
  for (const [{ name }, partitions] of redo) {
    const { count, readyAt } = ledger.task(name);
    let ran = false;
    for (const [partition, unit] of ledger.units(name)) {
      if (partitions !== 'all' && !partitions.has(partition)) continue;
      ran ||= unit.attempts > 0;
      ledger.setUnit(name, partition, afresh(unit));
    }
    if (partitions === 'all' && ledger.items(name)) ledger.setItems(name, null);
    ledger.setTask(name, {
      round: ledger.revision + 1,
      rerun: ran ? why : undefined,
      ...(partitions !== 'all' && { count, readyAt }),
    });
  }
}
