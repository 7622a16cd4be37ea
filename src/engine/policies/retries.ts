/** What the end of an attempt means for its unit: an outcome, or another attempt and on whose budget. */
import { LIMITS } from '../../api/limits.ts';
import { formatDuration } from '../../api/units.ts';
import type { Cause, Submission, UnitRecord } from '../../ledger/records.ts';
import type { PlanTask } from '../../plan/plan.ts';
import { missingInterpreter, resourcesOf } from '../../executors/job/manifests/container.ts';
import { type News, type Success, withLog } from '../../executors/job/status/news.ts';
import type { Failure } from '../../protocol/work.ts';
import { isAligned } from '../run-index.ts';
import { recoverFiles } from './lineage.ts';
import { attemptOf, setUnit, unitName } from '../record.ts';
import { imageIdOf } from './cache.ts';
import { notify, type Run, type DecisionContext } from '../run.ts';
import { STOPPED } from '../graph/triggers.ts';

const KEPT_ATTEMPTS = 5;
const LONGEST_PAUSE_MS = 60_000;

export function memoryFactor(task: PlanTask, unit: UnitRecord): number {
  return (task.spec.memoryOnRetry ?? 1) ** (unit.oomKills ?? 0);
}

export function backoffMs({ backoff: { initialMs, factor, maxMs } }: PlanTask, failures: number): number {
  return Math.min(maxMs, initialMs * factor ** (failures - 1) || 0);
}

/** The wait before the cluster is tried again: none the first time, then longer, so that a lasting fault makes no storm. */
function pause(times: number): number {
  return times <= 1 ? 0 : Math.min(LONGEST_PAUSE_MS, 1000 * 2 ** (times - 2));
}

function begin(
  run: Run,
  task: PlanTask,
  partition: number,
  unit: UnitRecord,
  submission: Submission,
  pod: string,
  startedAt: number,
): UnitRecord {
  const attempt = unit.attempts;
  const earlier = { attempt, ...attemptOf(unit) };
  const record = run.ledger.task(task.name);
  if (record.startedAt === undefined) {
    const parentEnds = task.parents
      .filter(isAligned)
      .map(({ from }) => run.ledger.unit(from.name, partition).finishedAt ?? 0);
    const readyAt = Math.min(startedAt, Math.max(record.readyAt ?? 0, ...parentEnds));
    run.ledger.updateTask(task.name, { startedAt, readyAt });
  }
  return {
    ...unit,
    phase: 'Running',
    attempts: attempt + 1,
    history: attempt > 0 ? [...(unit.history ?? []), earlier].slice(-KEPT_ATTEMPTS) : undefined,
    pod,
    runner: submission.mode === 'runner' || undefined,
    startedAt,
    finishedAt: undefined,
    reason: undefined,
    message: undefined,
    exitCode: undefined,
  };
}

function fail(context: DecisionContext, task: PlanTask, unit: UnitRecord, seen: Failure): Partial<UnitRecord> {
  const failure = missingInterpreter(task, seen) ?? seen;
  const { reason, exitCode } = failure;
  const limit = reason === 'OOMKilled' ? resourcesOf(task, memoryFactor(task, unit))?.limits?.memory : undefined;
  const message =
    limit && !/^[^\n]*limit/.test(failure.message)
      ? failure.message.replace(/\n|$/, ` (limit ${limit})$&`)
      : failure.message;
  const failures = (unit.failures ?? 0) + 1;
  const spent = {
    reason,
    message,
    exitCode,
    failures,
    oomKills: reason === 'OOMKilled' ? (unit.oomKills ?? 0) + 1 : unit.oomKills,
  };
  const fatal = exitCode !== undefined && task.spec.fatalExitCodes?.includes(exitCode);
  if (fatal || failures > task.retries) return { ...spent, phase: 'Failed' };
  return { ...spent, phase: 'Pending', notBefore: context.now + backoffMs(task, failures) };
}

function disrupt(
  { now }: DecisionContext,
  task: PlanTask,
  unit: UnitRecord,
  { reason, message }: Cause,
): Partial<UnitRecord> {
  const disruptions = (unit.disruptions ?? 0) + 1;
  if (disruptions <= task.disruptionRetries)
    return { phase: 'Pending', reason, message, disruptions, notBefore: now + pause(disruptions) };
  return {
    phase: 'Failed',
    reason,
    message: `interrupted ${disruptions === 1 ? 'once' : `${disruptions} times`}, and disruptionRetries is ${task.disruptionRetries}: ${message}`,
    disruptions,
  };
}

function succeed(context: DecisionContext, task: PlanTask, unit: UnitRecord, success: Success): Partial<UnitRecord> {
  const { run, now, decision } = context;
  const overBudget =
    run.agenda.resultBytes + (success.result?.length ?? 0) > LIMITS.runResultBytes / (task.resultRead ? 1 : 4);
  if (overBudget && task.resultRead && success.result) {
    return {
      phase: 'Failed',
      reason: 'ResultTooLarge',
      message: `the run's results are over ${LIMITS.runResultBytes} bytes together`,
    };
  }
  const cut = success.cut || (overBudget && success.result !== undefined);
  const result = cut ? undefined : success.result?.replace(/\n$/, '');
  const output = unit.commitKey === undefined ? undefined : { key: unit.commitKey, digest: success.digest };
  // The tag may have moved between the probe and this pod.
  const sameImage = task.spec.image === imageIdOf(run, task) || success.imageId === imageIdOf(run, task);
  if (unit.cacheKey && sameImage)
    decision.effects.push({ kind: 'fillCache', key: unit.cacheKey, entry: { createdAt: now, result, output } });
  return {
    phase: 'Succeeded',
    exitCode: 0,
    result,
    resultCut: cut || undefined,
    output: output && { ...output, after: run.ledger.run.submitted },
  };
}

function interrupt(
  context: DecisionContext,
  task: PlanTask,
  unit: UnitRecord,
  { cause, exitCode, log = '' }: News & { kind: 'interrupted' },
  stop: (Cause & { task?: string }) | undefined,
): Partial<UnitRecord> {
  const started = unit.phase === 'Running';
  if (stop?.task === task.name) {
    if (stop.reason === 'Timeout')
      return { ...fail(context, task, unit, { reason: stop.reason, message: withLog(stop.message, log) }), exitCode };
    // Its container, or the `publish` after it, was given up on as unable to start.
    return { phase: 'Failed', reason: stop.reason, message: stop.message };
  }
  if (stop?.reason === 'RunStopped' && started)
    return { phase: 'Cancelled', reason: STOPPED.reason, message: stop.message };
  const lost = stop?.reason === 'PodLost';
  if (stop && !lost)
    return started ? { phase: 'Pending', reason: stop.reason, message: stop.message } : { phase: 'Pending' };
  const { reason, message } = lost ? stop : cause;
  if (started) return disrupt(context, task, unit, { reason, message });
  const freeLosses = (unit.freeLosses ?? 0) + 1;
  return { phase: 'Pending', reason, message, freeLosses, notBefore: context.now + pause(freeLosses) };
}

/** A refusal of a fused pod does not say for which task, so each is then tried in a pod of its own. */
export function refusedTogether({ mode, tasks }: Submission, stop: Cause | undefined): boolean {
  return stop?.reason === 'AdmissionRefused' && mode === 'pod' && tasks.length > 1;
}

export function release(unit: UnitRecord): UnitRecord {
  return { ...unit, submission: undefined, commitKey: undefined, cacheKey: undefined };
}

/** Records what a pod says of a unit that its submission holds. `stop` is why we were stopping that pod. */
export function applyNews(
  context: DecisionContext,
  submission: Submission,
  pod: string,
  news: News,
  stop?: Cause & { task?: string },
): void {
  const { run, now } = context;
  const task = run.plan.byName.get(news.task);
  let unit = run.ledger.unit(news.task, news.partition);
  if (!task || unit.submission !== submission.id) return;
  const starts = unit.phase !== 'Running' && news.startedAt !== undefined;
  if (starts) unit = begin(run, task, news.partition, unit, submission, pod, news.startedAt || now);
  if (news.kind === 'running') return starts ? setUnit(run, task, news.partition, unit) : undefined;

  let change: Partial<UnitRecord>;
  if (news.kind === 'succeeded') change = succeed(context, task, unit, news);
  else if (refusedTogether(submission, stop) && !unit.alone && unit.phase !== 'Running')
    change = { alone: true, phase: 'Pending' };
  else if (news.kind === 'interrupted') change = interrupt(context, task, unit, news, stop);
  else if (news.failure.reason === 'FilesLost' && recoverFiles(context, submission, news.failure)) {
    // It never ran, though a runner says "started" before it fetches.
    change = { phase: 'Pending', attempts: unit.attempts - Number(unit.phase === 'Running') };
  } else if (news.failure.reason === 'StorageFailed' || news.failure.reason === 'FilesLost')
    change = disrupt(context, task, unit, news.failure);
  else change = fail(context, task, unit, news.failure);

  const ran = unit.phase === 'Running';
  const finishedAt =
    ran || change.phase !== 'Pending' ? Math.max(news.finishedAt ?? now, unit.startedAt ?? 0) : unit.finishedAt;
  setUnit(run, task, news.partition, release({ ...unit, ...change, finishedAt }));
  if (ran) {
    const waitMs = Math.max(
      0,
      unit.startedAt! - Math.max(run.ledger.task(task.name).readyAt ?? 0, unit.history?.at(-1)?.finishedAt ?? 0),
    );
    const phase = change.phase === 'Pending' ? 'Failed' : change.phase!;
    context.decision.notices.push({ kind: 'attempt', phase, runMs: finishedAt! - unit.startedAt!, waitMs });
  }
  if (change.notBefore !== undefined) {
    const when = change.notBefore > now ? ` in ${formatDuration(change.notBefore - now)}` : '';
    notify(
      context,
      'Warning',
      'Retrying',
      `${unitName(task, news.partition)} is tried again${when} after ${change.reason}: ${change.message}`,
    );
  }
}
