/** `cache`: taking an earlier outcome, and leaving out the ancestors that only it needed. */
import { digest } from '../../api/digest.ts';
import type { Cause, OutputRecord } from '../../ledger/records.ts';
import { workDigest } from '../../plan/changes.ts';
import type { PlanEdge, PlanTask } from '../../plan/plan.ts';
import type { ExecutorEvent } from '../attempts.ts';
import type { DecisionContext } from '../decision.ts';
import { itemsOf, scopeOf } from '../graph/scope.ts';
import { condition, expand, type UnitValues, unitValues } from '../graph/values.ts';
import { endTask, fixedCount, reopenTask } from '../record.ts';
import { markUnit, type Need } from '../run-index.ts';
import type { CacheEntry, Run } from '../run.ts';
import { inputDigests } from './lineage.ts';

export interface CacheHit extends Cause {
  phase: 'Succeeded';
  result?: string;
  output?: OutputRecord;
}

/** Looking ahead only saves time, so it is given up if the keys take longer than this to work out. */
const LOOKAHEAD_MS = 2000;

const RANK: Record<Need, number> = { no: 0, maybe: 1, yes: 2 };

/** An edge that gives a cached task nothing but order: no files, no partitions, no effect, and no say in whether it runs. */
function onlyOrders({ index }: Run, { from, to, files, type }: PlanEdge): boolean {
  return to.cache !== undefined && !files && type !== 'narrow' && index.tasks[from.index]!.skippable;
}

/** Walks back from the targets, as far as a cached task that is found, or may yet be. */
export function assessNeeds(run: Run): void {
  const { plan, ledger, index } = run;
  if (!plan.tasks.some((task) => task.cache && task.parents.some((edge) => onlyOrders(run, edge)))) return;
  const needs = plan.tasks.map((task): Need => (task.target ? 'yes' : 'no'));
  const raise = (task: PlanTask, need: Need): void => {
    if (RANK[need] > RANK[needs[task.index]!]) needs[task.index] = need;
  };
  for (const task of plan.outputReads) raise(task, 'yes');
  index.cacheLookaheads.clear();

  for (const task of plan.tasks.toReversed()) {
    const { cacheAhead, count, end } = ledger.task(task.name);
    // What has begun is finished.
    if (count !== undefined) raise(task, 'yes');
    const need = needs[task.index]!;
    const undecided = cacheAhead === undefined && count === undefined && (!end || end.reason === 'NotNeeded');
    for (const read of task.reads) raise(read, need);
    for (const edge of task.parents) {
      if (!onlyOrders(run, edge) || need === 'no') raise(edge.from, need);
      else if (cacheAhead !== 'hit') raise(edge.from, undecided ? 'maybe' : need);
    }
    if (undecided && need === 'yes' && task.parents.some((edge) => onlyOrders(run, edge)))
      index.cacheLookaheads.add(task);
    const state = index.tasks[task.index]!;
    if (state.need !== need) index.staleTasks.add(task);
    state.need = need;
    if (need !== 'no' && end?.reason === 'NotNeeded') reopenTask(run, task);
  }
  for (const task of plan.tasks) {
    index.tasks[task.index]!.undecided =
      needs[task.index] === 'maybe' || task.parents.some(({ from }) => index.tasks[from.index]!.undecided);
  }
}

/** The digest that the task's image resolves to. Undefined until an executor has found it. */
export function imageIdOf({ ledger }: Run, task: PlanTask): string | undefined {
  return task.spec.image.includes('@sha256:') ? task.spec.image : ledger.task(task.name).imageId;
}

export function recordImage(
  context: DecisionContext,
  event: ExecutorEvent & { kind: 'imageFound' | 'imageFailed' },
): void {
  const { run } = context;
  const task = run.plan.byName.get(event.task)!;
  const { count, end } = run.ledger.task(task.name);
  run.index.imageLookups.delete(task);
  run.index.staleTasks.add(task);
  if (event.kind === 'imageFound') return run.ledger.updateTask(task.name, { imageId: event.imageId });
  if (end) return;
  if (count !== undefined) return endTask(context, task, { phase: 'Failed', ...event.cause });
  // It was only looking ahead. Whether the task runs at all is not known yet.
  run.ledger.updateTask(task.name, { cacheAhead: 'miss' });
  assessNeeds(run);
}

export function recordCacheEntry({ index, observed }: Run, key: string, entry: CacheEntry | null): void {
  observed.cache.set(key, entry);
  for (const { task, partition } of index.cacheLookups.get(key) ?? []) markUnit(index, task, partition);
  index.cacheLookups.delete(key);
}

/** Undefined while the entry is being read. */
function lookUp(
  context: DecisionContext,
  task: PlanTask,
  partition: number,
  count: number,
  values: UnitValues,
): { key: string; entry?: CacheEntry } | undefined {
  const { run, now } = context;
  const key = digest(
    [
      values.cacheKey,
      task.name,
      workDigest(task),
      Object.entries(values.variables).sort(([a], [b]) => (a < b ? -1 : 1)),
      imageIdOf(run, task),
      [partition, count],
      inputDigests(run, task, partition),
      task.commitsFiles && run.ledger.source!.storage,
    ],
    40,
  );
  const entry = run.observed.cache.get(key);
  if (entry === undefined) {
    run.index.cacheLookups.set(key, [
      ...(run.index.cacheLookups.get(key) ?? []).filter((unit) => unit.task !== task),
      { task, partition },
    ]);
    return undefined;
  }
  const fresh = entry && now - entry.createdAt <= (task.cache!.maxAgeMs ?? Infinity);
  // `dagjob retry --from` asks for the task to run, and a lost output is not found by looking again.
  const bypassed = run.ledger.task(task.name).bypassCache || run.ledger.unit(task.name, partition).spent?.filesLost;
  return { key, entry: fresh && !bypassed ? entry : undefined };
}

/** A hit as the unit's outcome, or the entry that its attempt will fill. */
export function reuse(
  context: DecisionContext,
  task: PlanTask,
  partition: number,
  values: UnitValues,
): CacheHit | { fills: string } | 'wait' {
  const { run } = context;
  if (imageIdOf(run, task) === undefined) {
    run.index.imageLookups.add(task);
    return 'wait';
  }
  const { count, cacheAhead } = run.ledger.task(task.name);
  const found = lookUp(context, task, partition, count!, values);
  if (!found) return 'wait';
  if (found.entry) {
    const { result, output, createdAt } = found.entry;
    const message = `reused from ${new Date(createdAt).toISOString()}`;
    return { phase: 'Succeeded', reason: 'CacheHit', message, result, output: output && { kind: 'store', ...output } };
  }
  if (cacheAhead !== 'hit') return { fills: found.key };
  // The ancestors that were left out are needed after all.
  run.ledger.updateTask(task.name, { cacheAhead: 'miss' });
  assessNeeds(run);
  run.index.staleTasks.add(task);
  return 'wait';
}

function awaitsLookup({ index }: Run, task: PlanTask): boolean {
  return index.cacheLookups.values().some((units) => units.some((unit) => unit.task === task));
}

/** The tasks that must end before its key is known. */
function giversOf(run: Run, task: PlanTask): PlanTask[] {
  return [...task.reads, ...task.parents.filter((edge) => !onlyOrders(run, edge)).map(({ from }) => from)];
}

/** With nothing being looked up, a task whose key awaits a held ancestor would wait for ever: it may be what holds it. */
function deadlocked(run: Run): PlanTask | undefined {
  const { index } = run;
  if (index.imageLookups.size > 0 || index.cacheLookups.size > 0) return undefined;
  return index.cacheLookaheads
    .values()
    .find((task) => giversOf(run, task).some((giver) => index.tasks[giver.index]!.undecided));
}

function lookAhead(context: DecisionContext, task: PlanTask): 'hit' | 'miss' | undefined {
  const { run } = context;
  const { ledger } = run;
  const givers = giversOf(run, task);
  const endings = givers.map(({ name }) => ledger.task(name).end);
  if (endings.includes(undefined) || awaitsLookup(run, task)) return undefined;
  if (
    ledger.task(task.name).end ||
    task.trigger !== 'allSucceeded' ||
    endings.some((end) => end!.phase !== 'Succeeded')
  )
    return 'miss';
  if (imageIdOf(run, task) === undefined) {
    run.index.imageLookups.add(task);
    return undefined;
  }
  const { shape } = task;
  const own = shape.kind === 'dynamic' && shape.source === task.name;
  const items = own ? expand(shape.forEach, scopeOf(context, task)).value : itemsOf(run, task);
  const count = fixedCount(task) ?? items?.length;
  if (!count) return 'miss';
  const since = context.elapsed();
  for (let partition = 0; partition < count; partition++) {
    if (context.elapsed() - since > LOOKAHEAD_MS) return 'miss';
    const { value: values } = unitValues(context, task, partition, items);
    if (!values || (task.when && !condition(task.when, scopeOf(context, task, partition, items)).value)) return 'miss';
    const found = lookUp(context, task, partition, count, values);
    if (found && !found.entry) return 'miss';
  }
  return awaitsLookup(run, task) ? undefined : 'hit';
}

/** Looks up cached tasks ahead of their parents. True if that settled anything. */
export function lookAheadInCache(context: DecisionContext): boolean {
  const { run } = context;
  let settled = false;
  for (const task of run.ledger.run.stop ? [] : run.index.cacheLookaheads) {
    const cacheAhead = task.finally && !run.ledger.run.verdict ? undefined : lookAhead(context, task);
    if (cacheAhead === undefined) continue;
    run.ledger.updateTask(task.name, { cacheAhead });
    settled = true;
  }
  const stuck = settled || run.ledger.run.stop || run.index.cacheLookaheads.size === 0 ? undefined : deadlocked(run);
  if (stuck) run.ledger.updateTask(stuck.name, { cacheAhead: 'miss' });
  if (settled || stuck) assessNeeds(run);
  return settled || stuck !== undefined;
}
