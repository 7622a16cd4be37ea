/** Cluster objects as the page needs them. */
import type { CronDagJob } from '../api/cron.ts';
import { ANNOTATIONS } from '../api/names.ts';
import type { DagJob, Metadata } from '../api/objects.ts';
import { parseRanges } from '../api/ranges.ts';
import type { TaskStatus } from '../api/status.ts';
import { clip, firstLine } from '../client/text.ts';
import { stageNote, taskLabel } from '../draw/labels.ts';
import type { Plan, PlanTask } from '../plan/plan.ts';
import { type FullRun, checkPartition, taskStatusOf } from '../client/load.ts';
import { hasEnded } from '../client/outcome.ts';
import { reportAttempts, reportPartition } from '../client/report.ts';
import { remedyFor, whyRun, whyTask } from '../client/why.ts';
import { attemptsOf } from '../client/attempts.ts';
import { countPartitions } from '../client/partitions.ts';
import type { Graph, GraphEdge, Row, RunRow, RunState, ScheduleRow, TaskDetail, TaskState } from './protocol.ts';

const LONGEST_VALUE = 4000;

function rowOf({ uid, namespace, name }: Metadata): Row {
  return { uid, namespace, name };
}

/** For an approval, the page has buttons. */
function remedyOnPage(reason: string | undefined): string | undefined {
  return reason === 'WaitingForApproval' ? undefined : remedyFor(reason);
}

export function runRow({ metadata, status = {} }: DagJob): RunRow {
  const { phase = 'Pending', reason, message = '', progress, startedAt, finishedAt } = status;
  return {
    ...rowOf(metadata),
    phase,
    reason,
    message: clip(firstLine(message), 300),
    progress,
    createdAt: metadata.creationTimestamp,
    startedAt,
    finishedAt,
    schedule: metadata.ownerReferences?.find(({ kind }) => kind === 'CronDagJob')?.name,
  };
}

export function scheduleRow({ metadata, spec, status = {} }: CronDagJob): ScheduleRow {
  const { nextRunAt, lastRun, lastResult, message = '' } = status;
  const { schedule, timeZone = 'UTC', suspend: suspended = false } = spec;
  return { ...rowOf(metadata), schedule, timeZone, suspended, nextRunAt, lastRun, lastResult, message };
}

export function graphOf(plan: Plan | undefined): Graph {
  const { tasks = [], stages = [] } = plan ?? {};
  const edges = tasks.flatMap(({ name, parents }) =>
    parents.map(({ from, type, files, cut }): GraphEdge => ({
      from: from.name,
      to: name,
      kind: type ?? 'order',
      files,
      cut,
    })),
  );
  return {
    tasks: tasks.map((task) => ({ name: task.name, label: taskLabel(task), stage: task.stage.index })),
    stages: stages.map((stage) => ({ note: stageNote(stage), tasks: stage.tasks.map(({ name }) => name) })),
    edges: [...edges, ...finallyEdges(tasks)],
  };
}

/** The plan has no edges into `finally`, but a drawing must put it last. Not every pair, which could be millions. */
function finallyEdges(tasks: PlanTask[]): GraphEdge[] {
  const sinks = tasks.filter((task) => !task.finally && task.children.length === 0);
  const roots = tasks.filter((task) => task.finally && task.parents.length === 0);
  return roots.flatMap((root, at) =>
    (at === 0 ? sinks : sinks.slice(-1)).map((sink): GraphEdge => ({
      from: sink.name,
      to: root.name,
      kind: 'finally',
    })),
  );
}

export function runState(run: FullRun): RunState {
  const { job, status, plan } = run;
  const shown = (values: Record<string, unknown> = {}): [string, string][] =>
    Object.entries(values).map(([key, value]) => [
      key,
      clip(typeof value === 'string' ? value : JSON.stringify(value), LONGEST_VALUE),
    ]);
  return {
    ...runRow(run.job),
    why: whyRun(run),
    remedy: remedyOnPage(status.reason),
    ended: hasEnded(job),
    held: job.metadata.annotations?.[ANNOTATIONS.suspend] === 'true',
    errors: status.errors ?? [],
    warnings: status.warnings ?? [],
    parameters: shown((plan ?? job).spec.parameters),
    outputs: shown(status.outputs),
    tasks: Object.entries(status.tasks ?? {}).map(([name, task]) => taskState(run, name, task)),
  };
}

function taskState({ ledger }: FullRun, name: string, task: TaskStatus): TaskState {
  const { phase, reason, attempts, approvalToken, partitions } = task;
  const time = (text?: string): number | undefined => (text === undefined ? undefined : Date.parse(text));
  const ran = attemptsOf(partitions ? undefined : ledger?.unit(name, 0)).flatMap((attempt): [number, number?][] => {
    const { startedAt: from, finishedAt: to = time(task.finishedAt) ?? from } = attempt;
    return from === undefined ? [] : [[from, attempt.phase === 'Running' ? undefined : to]];
  });
  return {
    name,
    phase,
    reason,
    attempts,
    approvalToken,
    readyAt: time(task.readyAt),
    startedAt: time(task.startedAt),
    finishedAt: time(task.finishedAt),
    ran: ran.length > 0 ? ran : undefined,
    partitions: partitions && countPartitions(task),
  };
}

export function taskDetail(run: FullRun, name: string, partition?: number): TaskDetail {
  const status = taskStatusOf(run, name);
  if (partition !== undefined) checkPartition(run, name, partition);
  const { failed, running, total } = status.partitions ?? {};
  const telling = partition ?? parseRanges(failed ?? running ?? '')[0] ?? 0;
  const unit = total === 0 ? undefined : reportPartition(run, name, telling);
  const { image, script, command = [], args = [] } = run.plan?.byName.get(name)?.spec ?? {};
  return {
    status,
    why: whyTask(run, name, partition),
    remedy: remedyOnPage(status.reason),
    image,
    program: script ?? (command.length + args.length > 0 ? JSON.stringify([...command, ...args]) : undefined),
    unit,
    attempts: reportAttempts(run, name, telling),
  };
}
