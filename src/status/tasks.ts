/** A task, and a stage, as status shows them. */
import { formatRanges } from '../api/ranges.ts';
import type { StageStatus, TaskPhase, TaskStatus } from '../api/status.ts';
import type { Cause, UnitRecord } from '../ledger/records.ts';
import type { PlanTask, Stage } from '../plan/plan.ts';
import { queueWait } from '../engine/policies/launch.ts';
import { endedUnits } from '../engine/record.ts';
import type { Run } from '../engine/run.ts';

export function isoTime(time: number | undefined): string | undefined {
  return time === undefined ? undefined : new Date(time).toISOString();
}

/** What holds up each task that could otherwise be running. The most telling cause comes first. */
export function taskWaits(run: Run, ofExecutors: Iterable<[task: string, cause: Cause]>): Map<string, Cause> {
  const { index, ledger } = run;
  const { starting = [], held = [] } = Object.groupBy(ofExecutors, ([, { reason }]) =>
    reason === 'Starting' ? 'starting' : 'held',
  );
  const waits = new Map<string, Cause>();
  const add = (task: string, { reason, message }: Cause): void => {
    if (!waits.has(task)) waits.set(task, { reason, message });
  };
  for (const [task, wait] of held) add(task, wait);
  for (const { name, approval } of index.approvals) {
    add(name, {
      reason: 'WaitingForApproval',
      message: `waiting for approval${approval?.message ? `: ${approval.message}` : ''}`,
    });
  }
  for (const [task, wait] of index.keyWaits) add(task.name, wait);
  for (const alarm of index.alarms.values()) {
    if (alarm.partition === undefined || waits.has(alarm.task.name)) continue;
    const { reason, message, phase } = ledger.unit(alarm.task.name, alarm.partition);
    const again = `${alarm.task.shape.kind === 'single' ? '' : `partition ${alarm.partition} is `}tried again at ${isoTime(alarm.at)}`;
    if (phase === 'Pending')
      add(alarm.task.name, { reason: 'BackingOff', message: `${again}, after ${reason}: ${message}` });
  }
  for (const { name } of index.imageLookups)
    add(name, { reason: 'CheckingCache', message: "finding the image's digest, for the cache" });
  for (const [task, wait] of starting) add(task, wait);
  return waits;
}

export function taskPhase(run: Run, task: PlanTask): TaskPhase {
  const begun = run.index.tasks[task.index]!.tally.Running > 0 || endedUnits(run, task) > 0;
  return run.ledger.task(task.name).end?.phase ?? (begun ? 'Running' : 'Pending');
}

function partitionFields({ ledger }: Run, task: PlanTask, total: number): Partial<TaskStatus> {
  const byPhase: Record<TaskPhase, number[]> = {
    Pending: [],
    Running: [],
    Succeeded: [],
    Failed: [],
    Skipped: [],
    Cancelled: [],
  };
  let attempts = 0;
  let failed: UnitRecord | undefined;
  for (let partition = 0; partition < total; partition++) {
    const unit = ledger.unit(task.name, partition);
    byPhase[unit.phase].push(partition);
    attempts = Math.max(attempts, unit.attempts);
    if (unit.phase === 'Failed') failed ??= unit;
  }
  const ranges = (phase: TaskPhase): string | undefined => formatRanges(byPhase[phase]) || undefined;
  return {
    attempts,
    exitCode: failed?.last?.exitCode,
    pod: failed?.last?.pod,
    partitions: {
      total,
      running: ranges('Running'),
      succeeded: ranges('Succeeded'),
      failed: ranges('Failed'),
      skipped: ranges('Skipped'),
      cancelled: ranges('Cancelled'),
    },
  };
}

export function taskStatus(run: Run, task: PlanTask, waits: Map<string, Cause>): TaskStatus {
  const { count, end, readyAt, startedAt, rerun } = run.ledger.task(task.name);
  const phase = taskPhase(run, task);
  const single = task.shape.kind === 'single';
  const unit = run.ledger.unit(task.name, 0);
  // A task that ran again shows why its last attempt ended, until the next one has an outcome of its own.
  const lastAttempt =
    single && count !== undefined ? (unit.phase === 'Running' ? unit.earlier?.at(-1) : unit) : undefined;
  const wait = waits.get(task.name);
  const telling = wait?.reason === 'Starting' && lastAttempt?.reason ? undefined : wait;
  const cause =
    end ??
    telling ??
    (lastAttempt?.reason && !rerun ? lastAttempt : phase === 'Pending' ? queueWait(run, task) : undefined);
  const { attempts, result, resultCut, finishedAt } = unit;
  const { exitCode, pod } = unit.last ?? {};
  const earlier = single && !rerun ? unit.earlier?.at(-1) : undefined;
  return {
    phase,
    reason: cause?.reason,
    message: cause?.message,
    ...(single
      ? { attempts, exitCode, result, resultCut, pod }
      : count !== undefined && partitionFields(run, task, count)),
    rerun: rerun
      ? `${rerun.reason}: ${rerun.message}`
      : earlier?.reason && `${earlier.reason}: ${earlier.message?.split('\n')[0]}`,
    readyAt: phase === 'Pending' && !wait ? undefined : isoTime(readyAt),
    startedAt: isoTime(startedAt),
    finishedAt: end && isoTime(single && count !== undefined ? (finishedAt ?? end.at) : end.at),
    approvalToken: run.index.approvals.has(task) ? run.ledger.task(task.name).approval?.token : undefined,
  };
}

export function stageStatus(run: Run, stage: Stage): StageStatus {
  const phases = new Set(stage.tasks.map((task) => taskPhase(run, task)));
  const going = phases.has('Running') || (phases.has('Pending') && phases.size > 1);
  const phase = going
    ? 'Running'
    : (['Pending', 'Failed', 'Cancelled', 'Succeeded', 'Skipped'] as const).find((one) => phases.has(one))!;
  return { name: stage.name, phase, tasks: stage.tasks.map(({ name }) => name) };
}
