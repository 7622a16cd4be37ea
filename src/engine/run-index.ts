/**
 * What follows from a plan and a ledger, kept up to date so that a decision costs what changed and not the graph's
 * size. None of it is stored: it can be rebuilt at any time.
 */
import type { TaskPhase } from '../api/status.ts';
import type { TaskView } from '../expression/expression.ts';
import type { Ledger } from '../ledger/ledger.ts';
import type { Cause, UnitRecord } from '../ledger/records.ts';
import type { Plan, PlanEdge, PlanTask, Stage } from '../plan/plan.ts';
import type { Source } from '../protocol/work.ts';
import { type Usage, usageOf } from './usage.ts';

export type Need = 'no' | 'maybe' | 'yes';

export interface TaskState {
  /** Its units by phase, without the pending. */
  tally: Record<TaskPhase, number>;
  /** Its units that a submission holds. */
  held: number;
  attempts: number;
  /** The tasks that must end as a whole before it goes on, and how many have not. */
  awaits: PlanTask[];
  blockers: number;
  awaitedBy: PlanTask[];
  need: Need;
  /** It, or an ancestor, is held until it is known whether a cached task needs it. */
  undecided?: boolean;
  /** It, or an ancestor, has a condition or an approval. */
  guarded: boolean;
  /** Built once it has ended. */
  view?: TaskView;
  digest?: string;
  sources?: Map<PlanEdge, Source>;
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
  /** To be looked at again. A lane is one partition of a stage. */
  staleTasks: Set<PlanTask>;
  staleLanes: Map<Stage, Set<number>>;
  /** Lanes that could start, by stage and then by concurrency key, which is empty for none. */
  ready: Map<Stage, Map<string, Set<number>>>;
  /** What to look at again, and when. */
  alarms: Map<string, { at: number } & ({ task: PlanTask; partition?: number } | { job: string })>;
  /** Lanes that await a cache entry, by its key. */
  lookups: Map<string, { task: PlanTask; partition: number }[]>;
  /** Cached tasks that can be looked up before their parents run, and tasks that await approval. */
  cacheLookaheads: Set<PlanTask>;
  approvals: Set<PlanTask>;
  /** Cached tasks whose image's digest is wanted. */
  probes: Set<PlanTask>;
  /** The live submission of each Job, what each waits for, and what they take together. */
  submissionOf: Map<string, number>;
  jobWaits: Map<string, Cause & { task: string }>;
  usage: Usage;
  /** Why the ready lanes of a stage did not start. */
  stageWaits: Map<Stage, Cause>;
  /** When each pod was first seen to go on without being needed. */
  leftoverSince: Map<string, number>;
}

/** Whether a child's partition waits only for the same partition of the parent. */
export function isAligned(edge: PlanEdge): boolean {
  return edge.type === 'narrow' || edge.cut === undefined;
}

export function hasEnded(unit: UnitRecord): boolean {
  return unit.phase !== 'Pending' && unit.phase !== 'Running';
}

/** Adds a unit to the running totals, or with -1 takes it out. */
export function countUnit(agenda: RunIndex, task: PlanTask, unit: UnitRecord, sign: 1 | -1): void {
  const state = agenda.tasks[task.index]!;
  if (unit.phase !== 'Pending') state.tally[unit.phase] += sign;
  if (unit.submission !== undefined) state.held += sign;
  state.attempts += sign * unit.attempts;
  agenda.resultBytes += sign * (unit.result?.length ?? 0);
}

export function markLane(agenda: RunIndex, stage: Stage, partition: number): void {
  const lanes = agenda.staleLanes.get(stage);
  if (lanes) lanes.add(partition);
  else agenda.staleLanes.set(stage, new Set([partition]));
}

function stateOf(task: PlanTask): TaskState {
  const whole = task.parents.filter((edge) => task.approval || !isAligned(edge)).map(({ from }) => from);
  return {
    tally: { Pending: 0, Running: 0, Succeeded: 0, Failed: 0, Skipped: 0, Cancelled: 0 },
    held: 0,
    attempts: 0,
    awaits: task.readsWhole.length > 0 ? [...new Set([...whole, ...task.readsWhole])] : whole,
    blockers: 0,
    awaitedBy: [],
    need: 'yes',
    guarded: task.when !== undefined || task.approval !== undefined || task.trigger !== 'allSucceeded',
  };
}

export function buildIndex(plan: Plan, ledger: Ledger): RunIndex {
  const agenda: RunIndex = {
    tasks: plan.tasks.map(stateOf),
    open: { main: 0, finally: 0 },
    failed: new Set(),
    resultBytes: 0,
    partitions: 0,
    staleTasks: new Set(),
    staleLanes: new Map(),
    ready: new Map(),
    alarms: new Map(),
    lookups: new Map(),
    cacheLookaheads: new Set(),
    approvals: new Set(),
    probes: new Set(),
    submissionOf: new Map([...ledger.submissions.values()].map(({ job, id }) => [job, id])),
    jobWaits: new Map(),
    usage: usageOf(plan, ledger.submissions.values()),
    stageWaits: new Map(),
    leftoverSince: new Map(),
  };
  for (const task of plan.tasks) {
    const { count = 0, end } = ledger.task(task.name);
    const state = agenda.tasks[task.index]!;
    for (const [partition, unit] of ledger.units(task.name)) if (partition < count) countUnit(agenda, task, unit, 1);
    agenda.partitions += task.shape.kind === 'fixed' ? task.shape.count : task.shape.kind === 'dynamic' ? count : 0;
    agenda.resultBytes += JSON.stringify(ledger.items(task.name))?.length ?? 0;
    state.guarded ||= task.parents.some(({ from }) => agenda.tasks[from.index]!.guarded);
    for (const other of state.awaits) {
      agenda.tasks[other.index]!.awaitedBy.push(task);
      if (!ledger.task(other.name).end) state.blockers++;
    }
    if (end?.phase === 'Failed') agenda.failed.add(task);
    if (end) continue;
    agenda.open[task.finally ? 'finally' : 'main']++;
    agenda.staleTasks.add(task);
  }
  return agenda;
}
