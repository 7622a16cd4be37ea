/** The run as a whole: its start, what holds it, what stops it, its end and its `ttl`. */
import { ANNOTATIONS } from '../../api/names.ts';
import type { RetryRequest } from '../../api/objects.ts';
import { parseAnnotation } from '../../api/requests.ts';
import type { Cause, RunOutcome } from '../../ledger/records.ts';
import type { PlanTask } from '../../plan/plan.ts';
import { checkStorage, outlivesRun, storeAccess } from '../../plan/storage.ts';
import { type DecisionContext, notify, wakeAt } from '../decision.ts';
import { withOutputs } from '../graph/outputs.ts';
import { reindex } from '../resume.ts';
import type { Run, RunRequest } from '../run.ts';
import { keyWait, RUN_KEY } from './concurrency.ts';
import { restartDigest } from './edits.ts';
import { runOverdue } from './timeouts.ts';

const CANCELLED: Cause = { reason: 'Cancelled', message: 'the run was cancelled' };

function failureOf({ ledger }: Run, failed: PlanTask[]): Cause {
  const [first, ...others] = failed.sort(
    (a, b) => (ledger.task(a.name).end?.at ?? 0) - (ledger.task(b.name).end?.at ?? 0) || a.index - b.index,
  );
  const cause = ledger.task(first!.name).end?.message?.split('\n')[0];
  const more = others.length > 0 ? ` (and ${others.length} more)` : '';
  return { reason: 'TaskFailed', message: `task ${first!.name} failed${more}${cause ? `: ${cause}` : ''}` };
}

export function isSuspended({ ledger }: Run, request: RunRequest): boolean {
  const cancelled = (ledger.run.verdict ?? ledger.run.stop)?.reason === 'Cancelled';
  return (request.suspend || request.annotations[ANNOTATIONS.suspend] === 'true') && !cancelled;
}

function stopRun({ run, decision }: DecisionContext, stop: Cause): void {
  const record = run.ledger.run;
  if (record.state === 'Finished') return;
  run.ledger.moveRun({ ...record, stop });
  decision.commands.push({ kind: 'stopAll', cause: { reason: 'RunStopped', message: stop.message } });
  reindex(run);
}

export function applyCancel(context: DecisionContext): void {
  const { run, request } = context;
  const { seenCancel, stop, verdict } = run.ledger.run;
  const asked = request.annotations[ANNOTATIONS.cancel];
  const isNew = asked !== undefined && asked !== seenCancel;
  if (isNew) run.ledger.noteRun({ seenCancel: asked });
  if (!(isNew || request.cancel) || verdict) return;
  // A retry or a restart that was still waiting for pods to end is cancelled too.
  const retry = request.annotations[ANNOTATIONS.retry];
  const retriedSince = Date.parse(`${parseAnnotation<RetryRequest>(retry).id}`) > Date.parse(`${asked}`);
  if (isNew)
    run.ledger.noteRun({
      cancelledEdit: run.edit && restartDigest(run.edit.plan),
      ...(!retriedSince && { seenRetry: retry }),
    });
  if (!stop) stopRun(context, CANCELLED);
}

/** True if the run was stopped just now. */
export function applyStops(context: DecisionContext): boolean {
  const { run, request } = context;
  const { stop, verdict, startedAt, finishedAt } = run.ledger.run;
  if (stop || finishedAt !== undefined || startedAt === undefined) return false;
  if (run.index.open[verdict ? 'finally' : 'main'] === 0) return false;
  const failing = !verdict && run.plan.spec.onFailure === 'stop' && run.index.failed.size > 0;
  const cause = failing ? failureOf(run, [...run.index.failed]) : runOverdue(context, !isSuspended(run, request));
  if (cause) stopRun(context, cause);
  return cause !== undefined;
}

/** Starts the run once it has its key. */
export function applyRunKey(context: DecisionContext): void {
  const { run, request, decision, now } = context;
  const { queuedAt: since, startedAt, finishedAt, stop } = run.ledger.run;
  if (finishedAt !== undefined || (startedAt === undefined && stop)) return;
  const { concurrency } = run.plan.spec;
  if (isSuspended(run, request)) run.hold = { reason: 'Suspended', message: 'the run is suspended' };
  if (run.hold && run.index.inFlight.count > 0) {
    const tasks = new Set(run.index.inFlight.byTask.keys().map(({ name }) => name));
    const reason = run.hold.reason === 'Suspended' ? 'Suspended' : 'Edited';
    decision.commands.push({ kind: 'recall', tasks, cause: { reason, message: run.hold.message } });
  }
  if (startedAt === undefined) {
    if (run.hold) return;
    const position = concurrency && context.queuePosition(RUN_KEY + concurrency.key, since);
    if (concurrency && (!position || position.held + position.ahead >= concurrency.limit)) {
      decision.claims.set(RUN_KEY + concurrency.key, { held: 0, waiting: 1, since });
      run.hold = keyWait(concurrency.key, concurrency.limit, position);
      return;
    }
    run.ledger.moveRun({ state: 'Main', startedAt: now, clock: { used: 0 } });
    notify(context, 'Normal', 'Started', `tasks: ${run.plan.tasks.length}, stages: ${run.plan.stages.length}`);
  }
  if (concurrency) decision.claims.set(RUN_KEY + concurrency.key, { held: 1, waiting: 0, since });
}

/** Nothing starts until the store is there, and known to suit the plan. */
export function awaitStorage(context: DecisionContext): void {
  const { run, decision } = context;
  const { plan, ledger } = run;
  if (run.hold || !plan.needsStorage || ledger.run.finishedAt !== undefined || ledger.run.stop) return;
  if (ledger.run.verdict && !plan.tasks.some((task) => task.finally && task.commitsFiles)) return;
  const { storage } = ledger.source!;
  const known = run.observed.store?.of === storage ? run.observed.store : undefined;
  if (!known) decision.effects.push({ kind: 'prepareStorage', storage });
  else if (!known.problem) run.storageErrors ??= checkStorage(plan, storage, known.sharesNode);
  const problem = known ? (known.problem ?? run.storageErrors?.[0]?.message) : 'preparing the store';
  if (problem) {
    run.hold = { reason: 'WaitingForStorage', message: problem };
    return;
  }
  const access = outlivesRun(storage) ? JSON.stringify(storeAccess(plan, storage, known!.sharesNode)) : undefined;
  if (access && !ledger.run.stores?.includes(access))
    ledger.noteRun({ stores: [...(ledger.run.stores ?? []), access] });
}

function verdictOf(run: Run): RunOutcome {
  const { stop } = run.ledger.run;
  if (stop?.reason === 'Cancelled') return { phase: 'Cancelled', ...stop };
  if (stop?.reason === 'Timeout') return { phase: 'Failed', ...stop };
  if (run.index.failed.size > 0) return { phase: 'Failed', ...failureOf(run, [...run.index.failed]) };
  if (stop) return { phase: 'Failed', ...stop };
  return { phase: 'Succeeded', reason: 'Succeeded', message: 'all tasks have ended' };
}

function finish(context: DecisionContext, verdict: RunOutcome): void {
  const { run, now, decision } = context;
  const { startedAt } = run.ledger.run;
  const { outcome, outputs } = withOutputs(context, verdict.phase === 'Succeeded' ? verdictOf(run) : verdict);
  run.ledger.moveRun({ state: 'Finished', startedAt, finishedAt: now, verdict, outcome, outputs });
  run.hold = undefined;
  decision.claims.clear();
  notify(context, outcome.phase === 'Failed' ? 'Warning' : 'Normal', outcome.phase, outcome.message);
  decision.notices.push({ kind: 'run', phase: outcome.phase, ms: now - (startedAt ?? now) });
}

/** Moves on to `finally`, or to the end. True if it did. */
export function conclude(context: DecisionContext): boolean {
  const { run, now } = context;
  const { plan, ledger, index } = run;
  const { state, verdict, startedAt, stop } = ledger.run;
  if (state === 'Finished' || index.open.main > 0 || index.inFlight.count > 0 || run.hold?.reason === 'Draining')
    return false;
  if (state === 'Finally') {
    if (index.open.finally > 0) return false;
    finish(context, verdict);
    return true;
  }
  // A run that was cancelled before it started has nothing to clean up.
  ledger.moveRun({
    state: 'Finally',
    startedAt,
    verdict: verdictOf(run),
    stop: startedAt === undefined ? stop : undefined,
    clock: { used: 0, since: now },
  });
  for (const task of plan.tasks) if (task.finally) index.staleTasks.add(task);
  return true;
}

/** `ttl` is taken from the latest spec, even if the rest of that is held back. */
export function expiresAt({ plan, ledger, edit }: Run): number | undefined {
  const { finishedAt, expired } = ledger.run;
  const { ttlMs } = edit?.plan ?? plan;
  return finishedAt === undefined || expired || ttlMs === undefined ? undefined : finishedAt + ttlMs;
}

export function applyTtl(context: DecisionContext): void {
  const { run, decision, now } = context;
  const { ledger, observed } = run;
  const due = expiresAt(run);
  if (due === undefined || ledger.run.state !== 'Finished') return;
  if (observed.expiry === 'done') {
    ledger.moveRun({ ...ledger.run, expired: true });
    ledger.noteRun({ stores: undefined });
  } else if (now < due) wakeAt(context, due);
  else if (!observed.expiry) {
    observed.expiry = 'going';
    decision.effects.push({ kind: 'expire' });
  }
}
