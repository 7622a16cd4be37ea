/** Setting a run back so that only what is needed runs again. */
import type { Ledger } from '../../ledger/ledger.ts';
import type { Cause, UnitRecord } from '../../ledger/records.ts';
import type { Plan, PlanTask } from '../../plan/plan.ts';
import { isNarrow } from '../run-index.ts';
import { carriesFailure, wasStopped } from '../graph/triggers.ts';

/** The tasks that run again, whole or in these partitions. Parents come first. */
export type Redo = Map<PlanTask, 'all' | Set<number>>;

function fellShort(ending: Pick<UnitRecord, 'phase' | 'reason'>): boolean {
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

/** `ttl` leaves the cache's files alone. */
export function outlivesTtl({ cache }: PlanTask): boolean {
  return cache !== undefined;
}

/** The partitions that succeeded, and must run again because `redo` needs files of theirs that are known to be gone. */
export function filesToRemake(plan: Plan, ledger: Ledger, redo: Redo): Map<PlanTask, Set<number>> {
  const remade = new Map<PlanTask, Set<number>>();
  const runs = (task: PlanTask, partition: number): boolean =>
    [redo.get(task), remade.get(task)].some((some) => some === 'all' || some?.has(partition));
  for (const task of plan.tasks.toReversed()) {
    for (const edge of redo.has(task) || remade.has(task) ? task.parents.filter(({ files }) => files) : []) {
      const { from } = edge;
      for (const [partition, { phase, output }] of ledger.units(from.name)) {
        const stored = output?.kind === 'store' && (!ledger.run.expired || outlivesTtl(from));
        if (phase === 'Succeeded' && !stored && !runs(from, partition) && (!isNarrow(edge) || runs(task, partition)))
          remade.set(from, (remade.get(from) ?? new Set<number>()).add(partition));
      }
    }
  }
  return remade;
}

/** Attempts go on being counted, and earlier ones can still be looked up, but every budget is new. */
function afresh({ attempts, launches, last, earlier }: UnitRecord): UnitRecord | null {
  return launches === 0 ? null : { phase: 'Pending', attempts, launches, last, earlier };
}

export function forgetTask(ledger: Ledger, name: string): void {
  for (const [partition] of ledger.units(name)) ledger.setUnit(name, partition, null);
  if (ledger.items(name)) ledger.setItems(name, null);
  ledger.setTask(name, { round: ledger.revision + 1 });
}

/** No attempt may be in flight. */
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
