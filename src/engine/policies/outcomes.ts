/** Records what an executor says of an attempt: that it has started, or how it ended. */
import { LIMITS } from '../../api/limits.ts';
import { formatDuration } from '../../api/units.ts';
import type { AttemptRecord, Cause, Launch, OutputRecord, UnitRecord } from '../../ledger/records.ts';
import type { PlanTask } from '../../plan/plan.ts';
import type { Failure } from '../../protocol/outcome.ts';
import { type AttemptEnd, attemptId, type AttemptStart, type ExecutorEvent } from '../attempts.ts';
import { type DecisionContext, notify } from '../decision.ts';
import { moveUnit, unitName } from '../record.ts';
import { isNarrow } from '../run-index.ts';
import type { Run } from '../run.ts';
import { imageIdOf } from './cache.ts';
import { recoverFiles, releaseFiles } from './lineage.ts';
import { followRepeat, outputChanged } from './pure.ts';
import {
  afterDisruption,
  afterFailure,
  afterInterruption,
  memoryNeeds,
  type Transition,
  withMemoryLimit,
} from './retries.ts';

const KEPT_ATTEMPTS = 5;

const CROWDED: Cause = { reason: 'OOMKilled', message: 'the container that it shared ran out of memory' };

/** A unit that an executor holds. */
interface Held {
  task: PlanTask;
  partition: number;
  unit: UnitRecord;
  launch: Launch;
}

function begin(run: Run, { task, partition, unit, launch }: Held, { at, pod, shared }: AttemptStart): void {
  // A container's start is given in whole seconds, rounded down.
  const startedAt = Math.max(at, launch.at);
  const record = run.ledger.task(task.name);
  if (record.startedAt === undefined) {
    const parentEnds = task.parents
      .filter(isNarrow)
      .map(({ from }) => run.ledger.unit(from.name, partition).finishedAt ?? 0);
    run.ledger.updateTask(task.name, {
      startedAt,
      readyAt: Math.min(startedAt, Math.max(record.readyAt ?? 0, ...parentEnds)),
    });
  }
  const attempts = unit.attempts + 1;
  const earlier = unit.last && [...(unit.earlier ?? []), unit.last].slice(-KEPT_ATTEMPTS);
  const last = { attempt: attempts, pod, shared, launchedAt: launch.at, startedAt };
  moveUnit(run, task, partition, { phase: 'Running', launch }, { attempts, last, earlier });
}

function outputOf(
  { task, partition, launch }: Held,
  { holder, digest }: AttemptEnd & { kind: 'succeeded' },
): OutputRecord | undefined {
  if (launch.commitKey !== undefined) return { kind: 'store', key: launch.commitKey, digest };
  const key = attemptId({ task: task.name, partition }, launch.tag);
  return task.spec.files && holder !== undefined ? { kind: 'local', key, holder, digest } : undefined;
}

/** It may have done its work, so only a task that can be repeated is. */
function lostOutcome({ request, now }: DecisionContext, { task, unit }: Held, why: string): Transition {
  if (task.pure) return afterDisruption(task, unit, { reason: 'OutcomeLost', message: why }, now);
  const message = `${why}; check what it did, then \`dagjob retry ${request.name}\` runs it again`;
  return { state: { phase: 'Failed', reason: 'OutcomeLost', message, finishedAt: now } };
}

function afterSuccess(
  context: DecisionContext,
  held: Held,
  success: AttemptEnd & { kind: 'succeeded' },
  at: number,
): Transition {
  const { run, now, decision } = context;
  const { task, partition, unit, launch } = held;
  const failed = (cause: Cause): Transition => ({ state: { phase: 'Failed', ...cause, finishedAt: at } });
  if (launch.staleFrom !== undefined) {
    const message = `${launch.staleFrom} ran again and gave other output`;
    return task.pure
      ? { state: { phase: 'Pending', reason: 'FilesNeeded', message } }
      : failed(outputChanged(launch.staleFrom, task.name));
  }
  if (success.resultLost !== undefined && task.resultRead)
    return lostOutcome(context, held, `it succeeded, but ${success.resultLost}`);
  const overBudget =
    run.index.resultBytes + (success.result?.length ?? 0) > LIMITS.runResultBytes / (task.resultRead ? 1 : 4);
  if (overBudget && task.resultRead && success.result)
    return failed({
      reason: 'ResultTooLarge',
      message: `the run's results are over ${LIMITS.runResultBytes} bytes together`,
    });

  const cut = success.cut || success.resultLost !== undefined || (overBudget && success.result !== undefined);
  const result = cut ? undefined : success.result?.replace(/\n$/, '');
  const output = outputOf(held, success);
  const changed =
    unit.repeats && followRepeat(context, task, partition, unit.repeats, { result, digest: output?.digest });
  if (changed) return failed(changed);
  // The tag may have moved between the lookup of its digest and this pod.
  if (launch.cacheKey && [task.spec.image, success.imageId].includes(imageIdOf(run, task))) {
    const entry = { createdAt: now, result, output: output && { key: output.key, digest: output.digest } };
    decision.effects.push({ kind: 'fillCache', key: launch.cacheKey, entry });
  }
  return {
    state: { phase: 'Succeeded', finishedAt: at, result, resultCut: cut || undefined, output },
    history: { repeats: undefined },
  };
}

function afterAnyFailure(context: DecisionContext, { task, partition, unit }: Held, failure: Failure): Transition {
  const { run, now } = context;
  if (failure.missing?.length) {
    const ending = recoverFiles(context, task, failure.missing);
    return { state: ending === 'wait' ? { phase: 'Pending' } : { ...ending, finishedAt: now } };
  }
  if (failure.reason === 'StorageFailed' || failure.reason === 'FilesLost')
    return afterDisruption(task, unit, failure, now);
  return afterFailure(task, unit, withMemoryLimit(task, memoryNeeds(run, task, partition).memoryFactor, failure), now);
}

function transitionFor(context: DecisionContext, held: Held, end: AttemptEnd, at: number): Transition {
  const { task, unit } = held;
  const { now } = context;
  switch (end.kind) {
    case 'succeeded':
      return afterSuccess(context, held, end, at);
    case 'failed':
      return afterAnyFailure(context, held, end.failure);
    case 'unstartable':
      return { state: { phase: 'Failed', reason: end.cause.reason, message: end.cause.message, finishedAt: now } };
    case 'interrupted':
      return (end.likely ? afterDisruption : afterInterruption)(task, unit, end.cause, now);
    case 'crowded':
      return { state: { phase: 'Pending', ...CROWDED }, history: { alone: true } };
    case 'withdrawn':
      return { state: { phase: 'Pending', reason: unit.reason, message: unit.message } };
    case 'unknown':
      return lostOutcome(context, held, end.message);
  }
}

function finish(context: DecisionContext, held: Held, end: AttemptEnd, reportedAt: number | undefined): void {
  const { run, now, decision } = context;
  const { task, partition, unit } = held;
  const ran = unit.phase === 'Running' ? unit.last : undefined;
  const at = Math.max(reportedAt ?? now, ran?.startedAt ?? 0);
  const { state, history } = transitionFor(context, held, end, at);
  const { reason, message, notBefore } = state;
  let attempt: { attempts?: number; last?: AttemptRecord; earlier?: AttemptRecord[] } = {};
  if (ran && end.kind === 'failed' && end.unstarted) {
    // Its container had started, and its process never did.
    const earlier = unit.earlier?.slice(0, -1);
    attempt = {
      attempts: unit.attempts - 1,
      last: unit.earlier?.at(-1),
      earlier: earlier?.length ? earlier : undefined,
    };
  } else if (ran) {
    const exitCode = end.kind === 'succeeded' ? 0 : end.kind === 'failed' ? end.failure.exitCode : undefined;
    attempt = { last: { ...ran, finishedAt: at, exitCode, reason, message } };
    const readyAt = Math.max(run.ledger.task(task.name).readyAt ?? 0, unit.earlier?.at(-1)?.finishedAt ?? 0);
    const phase = state.phase === 'Pending' ? 'Failed' : state.phase;
    decision.notices.push({
      kind: 'attempt',
      phase,
      runMs: at - ran.startedAt!,
      waitMs: Math.max(0, ran.startedAt! - readyAt),
    });
  }
  moveUnit(run, task, partition, state, { ...history, ...attempt });
  releaseFiles(context, task, partition);
  if (notBefore === undefined) return;
  const when = notBefore > now ? ` in ${formatDuration(notBefore - now)}` : '';
  notify(
    context,
    'Warning',
    'Retrying',
    `${unitName(task, partition)} is tried again${when} after ${reason}: ${message}`,
  );
}

export function recordAttempt(context: DecisionContext, event: ExecutorEvent & { kind: 'started' | 'ended' }): void {
  const { plan, ledger } = context.run;
  const { partition } = event;
  const task = plan.byName.get(event.task)!;
  const held = (): Held => {
    const unit = ledger.unit(task.name, partition);
    if (!unit.launch) throw new Error(`an executor speaks of ${unitName(task, partition)}, which none holds`);
    return { task, partition, unit, launch: unit.launch };
  };
  if (event.start && held().unit.phase !== 'Running') begin(context.run, held(), event.start);
  if (event.kind === 'ended') finish(context, held(), event.end, event.at);
}
