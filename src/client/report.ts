/** A run as `dagjob get -o json` shows it. */
import { API_VERSION } from '../api/names.ts';
import type { DagJob } from '../api/objects.ts';
import type { TaskPhase, TaskStatus } from '../api/status.ts';
import type { Attempt } from '../ledger/records.ts';
import { type FullRun, taskStatusOf } from './load.ts';

type Times = { startedAt?: string; finishedAt?: string };
export type AttemptReport = Omit<Attempt, 'runner' | keyof Times> & Times;

export interface PartitionReport extends Omit<AttemptReport, 'attempt'> {
  partition: number;
  item?: unknown;
  phase: TaskPhase;
  attempts: number;
  result?: string;
  resultCut?: boolean;
  /** The latest earlier attempts. */
  history?: AttemptReport[];
}

export type TaskReport = TaskStatus & { history?: AttemptReport[]; byPartition?: PartitionReport[] };

export function reportRun(run: FullRun): object {
  const { tasks } = run.status;
  const reports = tasks && Object.fromEntries(Object.keys(tasks).map((name) => [name, reportTask(run, name)]));
  return withoutBookkeeping({ ...run.job, status: { ...run.status, tasks: reports } });
}

export function reportTask(run: FullRun, name: string): TaskReport {
  const status = taskStatusOf(run, name);
  if (!status.partitions) return { ...status, history: reportPartition(run, name, 0).history };
  const byPartition = Array.from({ length: status.partitions.total }, (_, at) => reportPartition(run, name, at));
  return { ...status, byPartition };
}

export function reportPartition({ plan, ledger }: FullRun, name: string, partition: number): PartitionReport {
  const unit = ledger?.unit(name, partition);
  const shape = plan?.byName.get(name)?.shape;
  const items = shape?.kind === 'fixed' ? shape.items : shape?.kind === 'dynamic' ? ledger?.items(shape.source) : [];
  const ended = ledger?.task(name).end;
  // A task that is skipped or cancelled as a whole writes no record for each partition.
  const unrecorded = ended && (!unit || unit.phase === 'Pending') ? { phase: ended.phase, reason: ended.reason } : {};
  return {
    partition,
    item: items?.[partition],
    phase: unit?.phase ?? 'Pending',
    attempts: unit?.attempts ?? 0,
    ...(unit && outcomeOf(unit)),
    ...unrecorded,
    result: unit?.result,
    resultCut: unit?.resultCut,
    history: unit?.history?.map((earlier) => ({ attempt: earlier.attempt, ...outcomeOf(earlier) })),
  };
}

function outcomeOf(attempt: Omit<Attempt, 'attempt'>): Omit<AttemptReport, 'attempt'> {
  const { reason, message, exitCode, pod, startedAt, finishedAt } = attempt;
  const stamp = (time?: number): string | undefined => (time === undefined ? undefined : new Date(time).toISOString());
  return { reason, message, exitCode, pod, startedAt: stamp(startedAt), finishedAt: stamp(finishedAt) };
}

/** Without the parts that only programs read. */
export function withoutBookkeeping({ metadata, spec, status }: DagJob): DagJob {
  const shown = { apiVersion: API_VERSION, kind: 'DagJob', metadata: { ...metadata, managedFields: undefined }, spec };
  return { ...shown, status: status && { ...status, ledger: undefined } };
}
