import type { Ledger } from '../ledger/ledger.ts';
import type { Plan } from '../plan/plan.ts';
import { isAligned } from '../engine/run-index.ts';
import { retryScope } from '../engine/policies/redo.ts';

export interface Rerun {
  task: string;
  /** Unless all of it runs. */
  partitions?: number[];
  /** It succeeded, and runs only to make its files again. */
  forFiles: boolean;
}

/** What a retry would run, parents first. The operator finds the files that are gone only as it comes to need them. */
export function forecastRetry(plan: Plan, ledger: Ledger, from?: string): Rerun[] {
  const asked = retryScope(plan, ledger, from);
  const scope = new Map(asked);
  for (const task of plan.tasks.toReversed()) {
    const needed = scope.get(task);
    for (const edge of needed ? task.parents.filter(({ files }) => files) : []) {
      const already = scope.get(edge.from) ?? [];
      if (already === 'all') continue;
      const gone = [...ledger.units(edge.from.name)]
        .filter(
          ([at, unit]) =>
            unit.phase === 'Succeeded' && !unit.output && (needed === 'all' || !isAligned(edge) || needed!.has(at)),
        )
        .map(([at]) => at);
      if (gone.length > 0) scope.set(edge.from, new Set([...already, ...gone]));
    }
  }
  return plan.tasks.flatMap((task) => {
    const some = scope.get(task);
    if (!some) return [];
    const whole = some === 'all' || some.size === 0 || task.shape.kind === 'single';
    return {
      task: task.name,
      partitions: whole ? undefined : [...some].sort((a, b) => a - b),
      forFiles: !asked.has(task),
    };
  });
}
