/** A run as `dagjob get -o json` shows it. */
import { API_VERSION } from '../api/names.ts';
import type { DagJob } from '../api/objects.ts';
import type { TaskPhase, TaskStatus } from '../api/status.ts';
import type { AttemptRecord } from '../ledger/records.ts';
import { isoTime } from '../status/tasks.ts';
import { attemptsOf } from './attempts.ts';
import { type FullRun, taskStatusOf } from './load.ts';
import { unrecordedPhase } from './partitions.ts';

export interface AttemptReport extends Pick<AttemptRecord, 'attempt' | 'reason' | 'message' | 'exitCode' | 'pod'> {
  startedAt?: string;
  finishedAt?: string;
}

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
  const end = ledger?.task(name).end;
  const recorded = unit && (unit.phase !== 'Pending' || !end);
  const last = unit?.last && reportAttempt(unit.last);
  return {
    partition,
    item: items?.[partition],
    phase: recorded ? unit.phase : unrecordedPhase(end?.phase ?? 'Pending'),
    attempts: unit?.attempts ?? 0,
    reason: recorded ? unit.reason : end?.reason,
    message: unit?.message,
    exitCode: last?.exitCode,
    pod: last?.pod,
    startedAt: last?.startedAt,
    finishedAt: last?.finishedAt ?? isoTime(unit?.finishedAt),
    result: unit?.result,
    resultCut: unit?.resultCut,
    history: unit?.earlier?.map(reportAttempt),
  };
}

/** Those that are still on record, the latest included. */
export function reportAttempts(
  { ledger }: FullRun,
  name: string,
  partition: number,
): (AttemptReport & { phase: TaskPhase })[] {
  return attemptsOf(ledger?.unit(name, partition)).map((one) => ({ ...reportAttempt(one), phase: one.phase }));
}

function reportAttempt(record: AttemptRecord): AttemptReport {
  const { attempt, reason, message, exitCode, pod, startedAt, finishedAt } = record;
  return { attempt, reason, message, exitCode, pod, startedAt: isoTime(startedAt), finishedAt: isoTime(finishedAt) };
}

/** Without the parts that only programs read. */
export function withoutBookkeeping({ metadata, spec, status }: DagJob): DagJob {
  const shown = { apiVersion: API_VERSION, kind: 'DagJob', metadata: { ...metadata, managedFields: undefined }, spec };
  return { ...shown, status: status && { ...status, ledger: undefined } };
}
