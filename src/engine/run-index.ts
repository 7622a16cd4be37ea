/**
 * What follows from a plan and a ledger, kept up to date so that a decision costs what changed and not the graph's
 * size. None of it is stored: it can be rebuilt at any time.
 */
import type { TaskPhase } from '../api/status.ts';
import type { TaskView } from '../expression/expression.ts';
import type { Ledger } from '../ledger/ledger.ts';
import type { Cause, UnitRecord } from '../ledger/records.ts';
import type { Plan, PlanEdge, PlanTask } from '../plan/plan.ts';
import type { StoredInput } from '../protocol/files.ts';
import type { UnitValues } from './graph/values.ts';

export type Need = 'no' | 'maybe' | 'yes';

export interface TaskState {
  /** Its units by phase, without the pending. */
  tally: Record<TaskPhase, number>;
  attempts: number;
  /** The tasks that must end as a whole before it goes on, and how many have not. */
  awaits: PlanTask[];
  blockers: number;
  awaitedBy: PlanTask[];
  /** The tasks whose expressions name it. */
  readBy: PlanTask[];
  need: Need;
  /** It, or an ancestor, is held until it is known whether a cached task needs it. */
  undecided?: boolean;
  /** It and all its ancestors are `pure`, and have no condition or approval. */
  skippable: boolean;
  /** Built once it has ended. */
  view?: TaskView;
  digest?: string;
  inputs?: Map<PlanEdge, StoredInput>;
}

/** A unit that can start. */
export interface ReadyUnit extends UnitValues {
  /** The cache entry that it fills. */
  fills?: string;
}

/** By partition. Past a bound on memory the values are not kept, and are worked out again when its turn comes. */
export type ReadyQueue = Map<number, ReadyUnit | undefined>;

/** What the attempts that executors hold take of the run's limits. */
export interface InFlight {
  count: number;
  load: number;
  byTask: Map<PlanTask, number>;
  byKey: Map<string, number>;
}

export interface RunIndex {
  tasks: TaskState[];
  /** The main and the `finally` tasks that have not ended. */
  open: { main: number; finally: number };
  /** Tasks that have failed, or have lost more partitions than they tolerate. */
  failed: Set<PlanTask>;
  /** Of results and `forEach` items. */
  resultBytes: number;
  /** The partitions that expressions have given, inherited ones too, and those that the plan fixes. */
  partitions: number;
  /** To be looked at again. */
  staleTasks: Set<PlanTask>;
  staleUnits: Map<PlanTask, Set<number>>;
  /** By task, and then by concurrency key, which is empty for none. */
  ready: Map<PlanTask, Map<string, ReadyQueue>>;
  readyBytes: number;
  /** Why a task's ready units did not start, if it was for their key. */
  keyWaits: Map<PlanTask, Cause>;
  inFlight: InFlight;
  /** What to look at again, and when. */
  alarms: Map<string, { at: number; task: PlanTask; partition?: number }>;
  /** Units that await a cache entry, by its key. */
  cacheLookups: Map<string, { task: PlanTask; partition: number }[]>;
  /** Cached tasks that can be looked up before their parents run. */
  cacheLookaheads: Set<PlanTask>;
  /** Cached tasks whose image's digest is wanted. */
  imageLookups: Set<PlanTask>;
  approvals: Set<PlanTask>;
}

/** Whether a child's partition waits only for the same partition of the parent. */
export function isNarrow(edge: PlanEdge): boolean {
  return edge.type === 'narrow';
}

export function hasEnded(unit: UnitRecord): boolean {
  return unit.phase !== 'Pending' && unit.phase !== 'Running';
}

function add<Key>(totals: Map<Key, number>, key: Key, amount: number): void {
  const total = (totals.get(key) ?? 0) + amount;
  if (total === 0) totals.delete(key);
  else totals.set(key, total);
}

/** Adds a unit to the running totals, or with -1 takes it out. */
export function countUnit(index: RunIndex, task: PlanTask, unit: UnitRecord, sign: 1 | -1): void {
  const state = index.tasks[task.index]!;
  if (unit.phase !== 'Pending') state.tally[unit.phase] += sign;
  state.attempts += sign * unit.attempts;
  index.resultBytes += sign * (unit.result?.length ?? 0);
  if (!unit.launch) return;
  const { inFlight } = index;
  inFlight.count += sign;
  inFlight.load += sign * unit.launch.load;
  add(inFlight.byTask, task, sign);
  if (unit.launch.key !== undefined) add(inFlight.byKey, unit.launch.key, sign);
}

export function markUnit(index: RunIndex, task: PlanTask, partition: number): void {
  const partitions = index.staleUnits.get(task);
  if (partitions) partitions.add(partition);
  else index.staleUnits.set(task, new Set([partition]));
}

function stateOf(task: PlanTask): TaskState {
  const whole = task.parents.filter((edge) => task.approval || !isNarrow(edge)).map(({ from }) => from);
  const read = task.reads.filter((other) => !task.readsAligned.includes(other) || task.readsWhole.includes(other));
  return {
    tally: { Pending: 0, Running: 0, Succeeded: 0, Failed: 0, Skipped: 0, Cancelled: 0 },
    attempts: 0,
    awaits: read.length > 0 ? [...new Set([...whole, ...read])] : whole,
    blockers: 0,
    awaitedBy: [],
    readBy: [],
    need: 'yes',
    skippable: task.pure && !task.when && !task.approval && task.trigger === 'allSucceeded',
  };
}

export function buildIndex(plan: Plan, ledger: Ledger): RunIndex {
  const index: RunIndex = {
    tasks: plan.tasks.map(stateOf),
    open: { main: 0, finally: 0 },
    failed: new Set(),
    resultBytes: 0,
    partitions: 0,
    staleTasks: new Set(),
    staleUnits: new Map(),
    ready: new Map(),
    readyBytes: 0,
    keyWaits: new Map(),
    inFlight: { count: 0, load: 0, byTask: new Map(), byKey: new Map() },
    alarms: new Map(),
    cacheLookups: new Map(),
    cacheLookaheads: new Set(),
    imageLookups: new Set(),
    approvals: new Set(),
  };
  for (const task of plan.tasks) {
    const { count = 0, end } = ledger.task(task.name);
    const state = index.tasks[task.index]!;
    for (const [partition, unit] of ledger.units(task.name)) if (partition < count) countUnit(index, task, unit, 1);
    index.partitions += task.shape.kind === 'fixed' ? task.shape.count : task.shape.kind === 'dynamic' ? count : 0;
    index.resultBytes += JSON.stringify(ledger.items(task.name))?.length ?? 0;
    state.skippable &&= task.parents.every(({ from }) => index.tasks[from.index]!.skippable);
    for (const other of task.reads) index.tasks[other.index]!.readBy.push(task);
    for (const other of state.awaits) {
      index.tasks[other.index]!.awaitedBy.push(task);
      if (!ledger.task(other.name).end) state.blockers++;
    }
    if (end?.phase === 'Failed') index.failed.add(task);
    if (end) continue;
    index.open[task.finally ? 'finally' : 'main']++;
    index.staleTasks.add(task);
  }
  return index;
}
