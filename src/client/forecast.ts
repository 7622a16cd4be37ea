import { filesToRemake, retryScope } from '../engine/policies/redo.ts';
import type { Ledger } from '../ledger/ledger.ts';
import type { Plan } from '../plan/plan.ts';

export interface Rerun {
  task: string;
  /** Unless all of it runs. */
  partitions?: number[];
  /** It succeeded, and runs only to make its files again. */
  forFiles: boolean;
}

/** What a retry would run, parents first. */
export function forecastRetry(plan: Plan, ledger: Ledger, from?: string): Rerun[] {
  const asked = retryScope(plan, ledger, from);
  const remade = filesToRemake(plan, ledger, asked);
  return plan.tasks
    .filter((task) => asked.has(task) || remade.has(task))
    .map((task) => {
      const scope = asked.get(task) ?? [];
      const some = scope === 'all' || task.shape.kind === 'single' ? [] : [...scope, ...(remade.get(task) ?? [])];
      return {
        task: task.name,
        partitions: some.length === 0 ? undefined : some.sort((a, b) => a - b),
        forFiles: !asked.has(task),
      };
    });
}
