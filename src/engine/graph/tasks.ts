/** A task as a whole: when it gets its partitions, and what they add up to. */
import { LIMITS } from '../../api/limits.ts';
import type { UnitRecord } from '../../ledger/records.ts';
import type { PlanTask } from '../../plan/plan.ts';
import { hasEnded, isNarrow, markUnit } from '../run-index.ts';
import { endedUnits, type Ending, endTask, fixedCount, type Shortfall, tolerated } from '../record.ts';
import type { DecisionContext } from '../decision.ts';
import type { Run } from '../run.ts';
import { scopeOf } from './scope.ts';
import { carriesFailure, judgeTrigger, type ParentEnding, STOPPED } from './triggers.ts';
import { condition, expand } from './values.ts';

/** A number of partitions, an end without any, or neither yet. */
type Opening = number | Ending | undefined;

export const WHEN_FALSE: Shortfall = { phase: 'Skipped', reason: 'ConditionFalse', message: 'when was false' };

function endedParents({ ledger }: Run, task: PlanTask): ParentEnding[] | undefined {
  const parents = task.parents.map(({ from: { name } }) => ({ name, ending: ledger.task(name).end }));
  return parents.every((parent) => parent.ending) ? (parents as ParentEnding[]) : undefined;
}

/** For a task whose partitions follow its parents'. Its trigger is judged later, for each partition. */
function inherit(run: Run, task: PlanTask, aligned: PlanTask[]): Opening {
  const records = aligned.map(({ name }) => run.ledger.task(name));
  if (records.some(({ count, end }) => count === undefined && !end)) return undefined;
  const counts = aligned.map((parent, at) => records[at]!.count ?? fixedCount(parent));
  if (counts.every((count) => count !== undefined && count === counts[0])) return counts[0];

  const parents = endedParents(run, task);
  if (!parents) return undefined;
  if (!counts.includes(undefined)) {
    const message = aligned.map(({ name }, at) => `${name} has ${counts[at]}`).join(', ');
    return { phase: 'Failed', reason: 'PartitionMismatch', message: `narrow parents differ in partitions: ${message}` };
  }
  // A parent ended before it had partitions, so there are none to inherit, whatever the trigger.
  return { phase: 'Skipped', ...judgeTrigger({ ...task, trigger: 'allSucceeded' }, parents) };
}

function opening(context: DecisionContext, task: PlanTask): Opening {
  const { run } = context;
  const { need } = run.index.tasks[task.index]!;
  const stopping = run.ledger.run.stop !== undefined;
  if (need === 'maybe' && !stopping) return undefined;
  const aligned = task.parents.filter(isNarrow).map(({ from }) => from);
  if (aligned.length > 0 && need === 'yes') return inherit(run, task, aligned);

  const parents = endedParents(run, task);
  if (!parents) return undefined;
  const skip = judgeTrigger(task, parents) ?? (stopping ? STOPPED : undefined);
  if (skip) return { phase: 'Skipped', ...skip };
  if (need === 'no') return { phase: 'Skipped', reason: 'NotNeeded', message: 'what needed it was found in the cache' };
  if (task.when && !task.when.perPartition) {
    const { value, problem } = condition(task.when, scopeOf(context, task));
    if (!value) return problem ? { phase: 'Failed', ...problem } : WHEN_FALSE;
  }
  if (task.shape.kind !== 'dynamic') return fixedCount(task);
  const { value: items, problem } = expand(task.shape.forEach, scopeOf(context, task));
  if (problem) return { phase: 'Failed', ...problem };
  const bytes = JSON.stringify(items).length;
  if (run.index.resultBytes + bytes > LIMITS.runResultBytes) {
    return {
      phase: 'Failed',
      reason: 'ResultTooLarge',
      message: `the run's results and items are over ${LIMITS.runResultBytes} bytes together`,
    };
  }
  run.index.resultBytes += bytes;
  run.ledger.setItems(task.name, items);
  return items.length;
}

function firstUnit(
  { ledger }: Run,
  task: PlanTask,
  test: (unit: UnitRecord) => boolean,
): [number, UnitRecord] | undefined {
  const { count = 0 } = ledger.task(task.name);
  for (let partition = 0; partition < count; partition++) {
    const unit = ledger.unit(task.name, partition);
    if (test(unit)) return [partition, unit];
  }
  return undefined;
}

/** What a task's ended partitions add up to. Undefined while that depends on a parent that has not ended. */
function conclusion(run: Run, task: PlanTask, count: number): Ending | undefined {
  const ending = ({ phase, reason, message }: UnitRecord): Ending => ({
    phase: phase as Ending['phase'],
    reason,
    message,
  });
  if (task.shape.kind === 'single') return ending(run.ledger.unit(task.name, 0));
  const parents = endedParents(run, task);
  if (!parents) return undefined;

  const { tally } = run.index.tasks[task.index]!;
  const refused =
    task.approval && firstUnit(run, task, ({ reason }) => reason === 'Rejected' || reason === 'ApprovalTimeout');
  if (refused) return ending(refused[1]);
  if (tally.Failed > tolerated(task, count)) {
    const [partition, { reason, message }] = firstUnit(run, task, (unit) => unit.phase === 'Failed')!;
    const summary = `${tally.Failed} of ${count} partitions failed; partition ${partition}: ${reason}: ${message}`;
    return { phase: 'Failed', reason: 'PartitionsFailed', message: summary };
  }
  if (tally.Cancelled > 0 || (tally.Skipped > 0 && firstUnit(run, task, (unit) => unit.reason === 'RunStopped'))) {
    return { phase: tally.Skipped === count ? 'Skipped' : 'Cancelled', ...STOPPED };
  }
  // Partitions that were skipped for a failure count against the task only if the parent did not tolerate it.
  const blamed = tally.Skipped > 0 ? firstUnit(run, task, (unit) => unit.reason === 'UpstreamFailed') : undefined;
  if (blamed && parents.some((parent) => carriesFailure(parent.ending))) return ending(blamed[1]);
  if (count === 0) {
    const skip = judgeTrigger(task, parents);
    return skip ? { phase: 'Skipped', ...skip } : { phase: 'Succeeded' };
  }
  if (tally.Skipped === count && !blamed) return ending(run.ledger.unit(task.name, 0));
  if (tally.Failed > 0)
    return { phase: 'Succeeded', message: `${tally.Failed} of ${count} partitions failed, which is tolerated` };
  return task.cache && !firstUnit(run, task, (unit) => unit.reason !== 'CacheHit')
    ? ending(run.ledger.unit(task.name, 0))
    : { phase: 'Succeeded' };
}

export function advanceTask(context: DecisionContext, task: PlanTask): void {
  const { run, now } = context;
  const { ledger, index } = run;
  const record = ledger.task(task.name);
  if (record.end || (task.finally && !ledger.run.verdict)) return;
  let { count } = record;
  const blocked = index.tasks[task.index]!.blockers > 0;

  if (count === undefined) {
    const opened = blocked ? undefined : opening(context, task);
    if (opened === undefined) return;
    if (typeof opened !== 'number') return endTask(context, task, opened);
    if (task.shape.kind === 'dynamic') {
      const message = `the run would have ${index.partitions + opened} partitions, and the limit is ${LIMITS.runPartitions}`;
      if (index.partitions + opened > LIMITS.runPartitions)
        return endTask(context, task, { phase: 'Failed', reason: 'TooManyPartitions', message });
      index.partitions += opened;
    }
    count = opened;
    ledger.updateTask(task.name, { count, readyAt: now });
    for (const edge of task.children) if (isNarrow(edge)) index.staleTasks.add(edge.to);
  }
  if (endedUnits(run, task) === count) {
    const ending = conclusion(run, task, count);
    if (ending) endTask(context, task, ending);
  } else if (!blocked) {
    for (let partition = 0; partition < count; partition++) {
      const unit = ledger.unit(task.name, partition);
      if (!hasEnded(unit) && !unit.launch) markUnit(index, task, partition);
    }
  }
}
