/** What an edited spec, or `dagjob retry`, does to a run. */
import { digest } from '../../api/digest.ts';
import { canonical } from '../../api/json.ts';
import { ANNOTATIONS } from '../../api/names.ts';
import type { RetryRequest } from '../../api/objects.ts';
import { parseAnnotation } from '../../api/requests.ts';
import type { Ledger } from '../../ledger/ledger.ts';
import type { Cause } from '../../ledger/records.ts';
import { changes } from '../../plan/changes.ts';
import type { Plan } from '../../plan/plan.ts';
import { buildIndex } from '../run-index.ts';
import { OUTPUT_FAULTS, withOutputs } from '../graph/outputs.ts';
import { backoffMs } from './retries.ts';
import { assessNeeds } from './cache.ts';
import { forgetTask, redoScope, setBack } from './redo.ts';
import {
  type ResolvedSpec,
  type EditChanges,
  notify,
  type RunRequest,
  type Run,
  type DecisionContext,
} from '../run.ts';
import { stopPod, stopPods } from '../../executors/job/stops.ts';
import { podIndexes } from '../usage.ts';

const EDITED: Cause = { reason: 'Edited', message: 'the spec was edited' };
const RETRIED: Cause = { reason: 'Retried', message: 'a retry was asked for' };

/** A run as its ledger has it. */
export function resumeRun(plan: Plan, ledger: Ledger): Run {
  const run = { plan, ledger, agenda: buildIndex(plan, ledger) };
  assessNeeds(run);
  return run;
}

/** A run that has no records yet. */
export function acceptRun({ plan, source }: ResolvedSpec, ledger: Ledger, request: RunRequest, now: number): Run {
  // Creation times are whole seconds, so the order in which runs are seen is the finer one, unless they were seen late.
  const queuedAt = now - request.createdAt < 2000 || ledger.revision > 0 ? now : request.createdAt;
  ledger.setSource(source);
  ledger.updateRun({ queuedAt, seenRetry: request.annotations[ANNOTATIONS.retry] });
  return resumeRun(plan, ledger);
}

/** After any change that the agenda cannot follow step by step. */
export function rebuild({ run, facts }: DecisionContext): void {
  const { leftoverSince } = run.agenda;
  run.agenda = { ...buildIndex(run.plan, run.ledger), leftoverSince };
  assessNeeds(run);
  for (const job of facts.jobs.keys()) facts.changed.add(job);
  for (const job of run.agenda.submissionOf.keys()) facts.changed.add(job);
}

export function restartDigest({ spec }: Plan): string {
  return digest([spec.runId, canonical(spec.parameters)], 12);
}

function changesOf({ plan, ledger }: Run, after: Plan): EditChanges {
  const { restart, runIdChanged, work, removed, means } = changes(plan, after);
  // A result that was cut, or may yet be, does not serve a reader that is new.
  const unread = after.tasks.filter(({ name, resultRead }) => {
    if (!resultRead || plan.byName.get(name)?.resultRead !== false) return false;
    return [...ledger.units(name)].some(([, unit]) => unit.resultCut || unit.submission !== undefined);
  });
  return { restart, runIdChanged, means, work, removed: removed.length > 0, newlyRead: unread.map(({ name }) => name) };
}

function adopt({ run }: DecisionContext): void {
  if (!run.edit) return;
  for (const { name } of run.plan.tasks) if (!run.edit.plan.byName.has(name)) forgetTask(run.ledger, name);
  run.plan = run.edit.plan;
  run.ledger.setSource(run.edit.source);
  run.edit = run.storageErrors = undefined;
  // A shorter backoff shortens the waits that have begun.
  for (const task of run.plan.tasks) {
    for (const [partition, unit] of run.ledger.units(task.name)) {
      const notBefore = unit.failures && unit.finishedAt ? unit.finishedAt + backoffMs(task, unit.failures) : Infinity;
      if (notBefore < (unit.notBefore ?? 0)) run.ledger.setUnit(task.name, partition, { ...unit, notBefore });
    }
  }
}

function reopen(context: DecisionContext, cause: Cause, anew: boolean): void {
  const { run, facts, now } = context;
  const { finishedAt, verdict, stop } = run.ledger.run;
  const over = anew || finishedAt !== undefined;
  run.ledger.updateRun({
    stop: undefined,
    verdict: undefined,
    outcome: undefined,
    outputs: undefined,
    finishedAt: undefined,
    expired: undefined,
    cancelledEdit: undefined,
    ...((over || verdict || stop) && { clockUsed: 0, clockSince: undefined }),
    ...(over && { queuedAt: now, startedAt: undefined }),
  });
  for (const { name } of run.plan.tasks) {
    for (const [partition, unit] of run.ledger.units(name))
      if (unit.filesLost) run.ledger.setUnit(name, partition, { ...unit, filesLost: undefined });
  }
  facts.storage = facts.expiry = undefined;
  facts.cache.clear();
  notify(
    context,
    'Normal',
    cause.reason,
    anew ? 'everything runs again' : `what is needed runs again: ${cause.message}`,
  );
  rebuild(context);
}

function restart(context: DecisionContext): void {
  adopt(context);
  for (const { name } of context.run.plan.tasks) forgetTask(context.run.ledger, name);
  reopen(context, EDITED, true);
}

function repair(context: DecisionContext, changed: Set<string>, cause: Cause, from?: string): void {
  const { run } = context;
  const edited = run.edit !== undefined;
  adopt(context);
  const { plan, ledger } = run;
  const { outcome, verdict, stop } = ledger.run;
  const redo = redoScope(plan, ledger, changed);
  const fellShort = stop !== undefined || ((outcome ?? verdict)?.phase ?? 'Succeeded') !== 'Succeeded';
  if (redo.size === 0 && !fellShort && (!edited || outcome)) return rebuild(context);
  for (const task of plan.tasks) if (task.finally) redo.set(task, 'all');
  setBack(ledger, redo, cause);
  if (from !== undefined && plan.byName.get(from)?.cache) ledger.updateTask(from, { bypassCache: true });
  reopen(context, cause, false);
}

/** A pod that cannot start may be the very thing that an edit repairs. */
function withdrawStuck(context: DecisionContext): void {
  const { run, facts } = context;
  for (const submission of run.ledger.submissions.values()) {
    const wait = run.agenda.jobWaits.get(submission.job);
    const stuck = wait !== undefined && wait.reason !== 'Starting';
    const pods = [...(facts.jobs.get(submission.job)?.pods.values() ?? [])];
    const busy = new Set(
      pods.filter(({ containers }) => containers.some(({ state }) => state === 'running')).map(({ index }) => index),
    );
    for (const index of podIndexes(submission)) {
      if (submission.stuckSince?.[index] !== undefined || (stuck && !busy.has(index)))
        stopPod(context, submission.id, index, EDITED);
    }
  }
}

/** Stops all pods, or those that are not worth waiting for. True once none is left. */
function drain(context: DecisionContext, all: boolean): boolean {
  const { run } = context;
  if (all) for (const submission of run.ledger.submissions.values()) stopPods(context, submission, EDITED);
  else withdrawStuck(context);
  if (run.ledger.submissions.size === 0) return true;
  run.hold = {
    reason: 'Draining',
    message: `${all ? 'stopping the pods' : 'letting running pods finish'} before the change takes effect`,
  };
  return false;
}

export function applyEdits(context: DecisionContext): void {
  const { run, request, facts } = context;
  const { ledger, edit } = run;
  const { outcome, verdict, stop, seenRetry } = ledger.run;
  const retryText = request.annotations[ANNOTATIONS.retry];
  const retry =
    retryText !== undefined && retryText !== seenRetry ? parseAnnotation<RetryRequest>(retryText) : undefined;
  if (!edit && !retry) return;
  if (facts.expiry === 'going')
    return void (run.hold = { reason: 'Draining', message: 'ttl is deleting the pods and files' });

  // What is newly read depends on how the pods end, so it is worked out again until none is live.
  if (edit && (!edit.changes || edit.changes.newlyRead.length > 0)) edit.changes = changesOf(run, edit.plan);
  const change = edit?.changes;
  const changed = new Set([...(change?.work ?? []), ...(change?.newlyRead ?? [])]);
  const newWork = changed.size > 0 || change?.removed === true;
  const newMeans = [...(change?.means ?? [])].some((name) => run.agenda.failed.has(run.plan.byName.get(name)!));
  if (edit && !change!.restart && !newWork && !newMeans) {
    if (change!.means.size > 0 || canonical(edit.source.storage) !== canonical(ledger.source!.storage))
      withdrawStuck(context);
    adopt(context);
    rebuild(context);
    if (outcome) ledger.updateRun(withOutputs(context, OUTPUT_FAULTS.has(outcome.reason) ? verdict! : outcome));
    return applyEdits(context);
  }

  const cancelled = (outcome ?? verdict ?? stop)?.reason === 'Cancelled';
  const ignored = outcome !== undefined && edit?.plan.spec.onEdit === 'ignore' && !change!.runIdChanged;
  if (request.cancel) return retry ? ledger.updateRun({ seenRetry: retryText }) : undefined;
  const revives = change?.restart === true && restartDigest(edit!.plan) !== ledger.run.cancelledEdit;
  if (!retry && (ignored || (cancelled && !revives))) return;

  const everything =
    change?.restart === true ||
    (outcome?.phase === 'Succeeded' && change !== undefined && (change.work.size > 0 || change.removed));
  // `finally` tasks are let finish, since they clean up.
  if (!drain(context, everything && !verdict)) return;
  if (retry) ledger.updateRun({ seenRetry: retryText });
  if (everything) return restart(context);
  const from = typeof retry?.from === 'string' ? retry.from : undefined;
  if (from !== undefined) changed.add(from);
  repair(context, changed, retry ? RETRIED : EDITED, from);
}
