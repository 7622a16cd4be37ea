/** A task, and a stage, as status shows them. */
import { formatRanges } from '../api/ranges.ts';
import type { StageStatus, TaskPhase, TaskStatus } from '../api/status.ts';
import type { Cause, UnitRecord } from '../ledger/records.ts';
import type { PlanTask, Stage } from '../plan/plan.ts';
import { stageWait } from '../engine/policies/launch.ts';
import { endedUnits } from '../engine/record.ts';
import type { Run } from '../engine/run.ts';

export function isoTime(time: number | undefined): string | undefined {
  return time === undefined ? undefined : new Date(time).toISOString();
}

/** What holds up each task that could otherwise be running. The most telling cause comes first. */
export function taskWaits(run: Run): Map<string, Cause> {
  const { agenda, ledger } = run;
  const waits = new Map<string, Cause>();
  const add = (task: string, { reason, message }: Cause): void => {
    if (!waits.has(task)) waits.set(task, { reason, message });
  };
  for (const wait of agenda.jobWaits.values()) if (wait.reason !== 'Starting') add(wait.task, wait);
  for (const { name, approval } of agenda.approvals) {
    add(name, {
      reason: 'WaitingForApproval',
      message: `waiting for approval${approval?.message ? `: ${approval.message}` : ''}`,
    });
  }
  for (const [stage, wait] of agenda.stageWaits) add(stage.tasks[0]!.name, wait);
  for (const alarm of agenda.alarms.values()) {
    if (!('task' in alarm) || alarm.partition === undefined || waits.has(alarm.task.name)) continue;
    const { reason, message, phase } = ledger.unit(alarm.task.name, alarm.partition);
    const again = `${alarm.task.shape.kind === 'single' ? '' : `partition ${alarm.partition} is `}tried again at ${isoTime(alarm.at)}`;
    if (phase === 'Pending')
      add(alarm.task.name, { reason: 'BackingOff', message: `${again}, after ${reason}: ${message}` });
  }
  for (const { mode, tasks } of ledger.submissions.values()) {
    if (mode === 'probe')
      add(tasks[0]!, { reason: 'CheckingCache', message: "finding the image's digest, for the cache" });
  }
  for (const wait of agenda.jobWaits.values()) add(wait.task, wait);
  return waits;
}

export function taskPhase(run: Run, task: PlanTask): TaskPhase {
  const begun = run.agenda.tasks[task.index]!.tally.Running > 0 || endedUnits(run, task) > 0;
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
    exitCode: failed?.exitCode,
    pod: failed?.pod,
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
    single && count !== undefined ? (unit.phase === 'Running' ? unit.history?.at(-1) : unit) : undefined;
  const wait = waits.get(task.name);
  const telling = wait?.reason === 'Starting' && lastAttempt?.reason ? undefined : wait;
  const cause =
    end ??
    telling ??
    (lastAttempt?.reason && !rerun ? lastAttempt : phase === 'Pending' ? stageWait(run, task.stage) : undefined);
  const { attempts, exitCode, result, resultCut, pod, finishedAt } = unit;
  const earlier = single && !rerun ? unit.history?.at(-1) : undefined;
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
    approvalToken: run.agenda.approvals.has(task) ? run.ledger.task(task.name).approval?.token : undefined,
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
