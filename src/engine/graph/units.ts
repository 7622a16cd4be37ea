/** A lane is one partition of a stage: the units that would share a pod. This decides which of them run. */
import { storedBytes } from '../../api/json.ts';
import type { PlanTask, Stage } from '../../plan/plan.ts';
import { hasEnded, isAligned, markLane } from '../run-index.ts';
import { judgeApproval } from '../policies/approval.ts';
import { reclaimFiles } from '../policies/lineage.ts';
import { type Ending, unitEnding, updateUnit } from '../record.ts';
import { reuse } from '../policies/cache.ts';
import type { Run, DecisionContext } from '../run.ts';
import { scopeOf } from './scope.ts';
import { WHEN_FALSE } from './tasks.ts';
import { judgeTrigger, type ParentEnding, STOPPED } from './triggers.ts';
import { condition, type UnitValues, unitValues } from './values.ts';

export interface ReadyUnit extends UnitValues {
  task: PlanTask;
  /** The cache entry that it fills. */
  fills?: string;
}

/** `wait` holds up the whole lane. `later` leaves out only this unit, until a parent in the lane has really ended. */
type Verdict = ReadyUnit | Ending | 'wait' | 'later';

/** With a stage's scripts and configs, this still fits a Job, and a runner's order a ConfigMap. */
const POD_VALUE_BYTES = 300 * 1024;

const WILL_SUCCEED: Ending = { phase: 'Succeeded' };

function judgeUnit(context: DecisionContext, task: PlanTask, partition: number, chosen: Set<PlanTask>): Verdict {
  const { run, now } = context;
  const { ledger, agenda } = run;
  const state = agenda.tasks[task.index]!;
  if (state.blockers > 0) return 'wait';
  if (ledger.task(task.name).count === undefined) return state.need === 'yes' ? 'wait' : 'later';

  // A partitioned task with no narrow parent had its trigger judged when it got its partitions.
  const parents: ParentEnding[] = [];
  for (const edge of task.shape.kind === 'single' || task.parents.some(isAligned) ? task.parents : []) {
    const { from } = edge;
    const ending = chosen.has(from)
      ? WILL_SUCCEED
      : isAligned(edge)
        ? unitEnding(run, from, partition)
        : ledger.task(from.name).end;
    if (!ending) return from.stage === task.stage ? 'later' : 'wait';
    parents.push({ name: from.name, ending });
  }
  const early = task.parents.some(({ from }) => chosen.has(from));
  const end = (ending: Ending): Verdict => (early ? 'later' : ending);

  const unit = ledger.unit(task.name, partition);
  const skip = judgeTrigger(task, parents);
  if (skip) return end({ phase: 'Skipped', ...skip });
  if (ledger.run.stop) return { phase: unit.attempts > 0 ? 'Cancelled' : 'Skipped', ...STOPPED };
  if (task.when && (task.when.perPartition || parents.length > 0)) {
    const { value, problem } = condition(task.when, scopeOf(context, task, partition));
    if (!value) return problem ? { phase: 'Failed', ...problem } : WHEN_FALSE;
  }
  const { value: values, problem } = unitValues(context, task, partition);
  if (problem) return end({ phase: 'Failed', ...problem });
  const refusal = task.approval && judgeApproval(context, task);
  if (refusal) return refusal;
  if (unit.notBefore !== undefined && unit.notBefore > now) {
    agenda.alarms.set(`backoff/${task.name}/${partition}`, { at: unit.notBefore, task, partition });
    return 'wait';
  }
  const reused = task.cache && reuse(context, task, partition, values);
  if (reused === 'wait' || (reused && 'phase' in reused)) return reused;
  if (reclaimFiles(context, task, partition, chosen)) {
    markLane(agenda, task.stage, partition);
    return 'wait';
  }
  return { ...values, task, fills: reused?.fills };
}

/** How many of the units one pod takes; the others follow in the next. Files that stay in a pod keep their takers in it. */
function fitting({ ledger }: Run, ready: ReadyUnit[], partition: number): number {
  const awaited = new Set<PlanTask>();
  const all = new Set(ready.map(({ task }) => task));
  let bytes = 0;
  let lastStop = 0;
  for (const [at, { task, variables }] of ready.length > 1 ? ready.entries() : []) {
    bytes += storedBytes([variables, task.spec.env, task.spec.command, task.spec.args]);
    if (bytes > POD_VALUE_BYTES && lastStop > 0) return lastStop;
    awaited.delete(task);
    for (const { to, files } of task.commitsFiles ? [] : task.children) if (files && all.has(to)) awaited.add(to);
    if (awaited.size > 0) continue;
    lastStop = at + 1;
    if (ledger.unit(task.name, partition).alone) return lastStop;
  }
  return ready.length;
}

/** Ends the lane's units that will not run, and gives those that can start together now. */
export function inspectLane(context: DecisionContext, stage: Stage, partition: number): ReadyUnit[] {
  const { ledger } = context.run;
  if (stage.tasks.some(({ name }) => ledger.unit(name, partition).submission !== undefined)) return [];
  const ready: ReadyUnit[] = [];
  const chosen = new Set<PlanTask>();
  let waits = false;
  for (const task of stage.tasks) {
    const { end, count } = ledger.task(task.name);
    if (end || (count !== undefined && hasEnded(ledger.unit(task.name, partition)))) continue;
    const verdict = judgeUnit(context, task, partition, chosen);
    if (verdict === 'wait') waits = true;
    if (typeof verdict === 'string') continue;
    if ('phase' in verdict) {
      updateUnit(context.run, task, partition, {
        reason: undefined,
        message: undefined,
        ...verdict,
        finishedAt: context.now,
      });
    } else {
      ready.push(verdict);
      chosen.add(task);
    }
  }
  return waits ? [] : ready.slice(0, fitting(context.run, ready, partition));
}

export function queueLane({ run: { agenda } }: DecisionContext, stage: Stage, partition: number, key = ''): void {
  if (!agenda.ready.has(stage)) agenda.ready.set(stage, new Map());
  const byKey = agenda.ready.get(stage)!;
  byKey.set(key, (byKey.get(key) ?? new Set()).add(partition));
}
