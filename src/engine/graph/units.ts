/** Whether one partition of a task runs: it ends without running, it waits, or it joins the queue. */
import type { PlanTask } from '../../plan/plan.ts';
import type { DecisionContext } from '../decision.ts';
import { judgeApproval } from '../policies/approval.ts';
import { type CacheHit, reuse } from '../policies/cache.ts';
import { releaseFiles, requireFiles } from '../policies/lineage.ts';
import { type Shortfall, moveUnit, unitEnding } from '../record.ts';
import { hasEnded, isNarrow, type ReadyUnit } from '../run-index.ts';
import { scopeOf } from './scope.ts';
import { WHEN_FALSE } from './tasks.ts';
import { judgeTrigger, type ParentEnding, STOPPED } from './triggers.ts';
import { condition, unitValues } from './values.ts';

function judgeUnit(
  context: DecisionContext,
  task: PlanTask,
  partition: number,
): ReadyUnit | Shortfall | CacheHit | 'wait' {
  const { run, now } = context;
  const { ledger, index } = run;
  if (index.tasks[task.index]!.blockers > 0) return 'wait';

  const parents: ParentEnding[] = [];
  for (const edge of task.parents) {
    const ending = isNarrow(edge) ? unitEnding(run, edge.from, partition) : ledger.task(edge.from.name).end;
    if (!ending) return 'wait';
    parents.push({ name: edge.from.name, ending });
  }
  // An ancestor may be running again for its files.
  if (task.readsAligned.some((read) => !unitEnding(run, read, partition))) return 'wait';

  const unit = ledger.unit(task.name, partition);
  const skip = judgeTrigger(task, parents);
  if (skip) return { phase: 'Skipped', ...skip };
  if (ledger.run.stop) return { phase: unit.attempts > 0 ? 'Cancelled' : 'Skipped', ...STOPPED };
  // Any other condition was judged when the task got its partitions.
  if (task.when && (task.when.perPartition || task.parents.some(isNarrow))) {
    const { value, problem } = condition(task.when, scopeOf(context, task, partition));
    if (!value) return problem ? { phase: 'Failed', ...problem } : WHEN_FALSE;
  }
  const { value: values, problem } = unitValues(context, task, partition);
  if (problem) return { phase: 'Failed', ...problem };
  const refusal = task.approval && judgeApproval(context, task);
  if (refusal) return refusal;
  if (unit.notBefore !== undefined && unit.notBefore > now) {
    index.alarms.set(`backoff/${task.name}/${partition}`, { at: unit.notBefore, task, partition });
    return 'wait';
  }
  const reused = task.cache && reuse(context, task, partition, values);
  if (reused === 'wait' || (reused && 'phase' in reused)) return reused;
  return requireFiles(context, task, partition) ?? { ...values, fills: reused?.fills };
}

/** Ends the unit if it will not run. Gives its values if it can start now. */
export function inspectUnit(context: DecisionContext, task: PlanTask, partition: number): ReadyUnit | undefined {
  const { run, now } = context;
  const { end, count = 0 } = run.ledger.task(task.name);
  const unit = run.ledger.unit(task.name, partition);
  if (end || partition >= count || unit.launch || hasEnded(unit)) return undefined;
  const judged = judgeUnit(context, task, partition);
  if (judged === 'wait') return undefined;
  if (!('phase' in judged)) return judged;
  moveUnit(run, task, partition, { ...judged, finishedAt: now });
  releaseFiles(context, task, partition);
  return undefined;
}
