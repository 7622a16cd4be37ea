/** What an edited spec, or `dagjob retry`, does to a run. */
import { backoff } from '../../api/backoff.ts';
import { digest } from '../../api/digest.ts';
import { canonical } from '../../api/json.ts';
import { ANNOTATIONS } from '../../api/names.ts';
import type { RetryRequest } from '../../api/objects.ts';
import { parseAnnotation } from '../../api/requests.ts';
import type { Cause, RunState } from '../../ledger/records.ts';
import { changes } from '../../plan/changes.ts';
import type { Plan } from '../../plan/plan.ts';
import { type DecisionContext, notify } from '../decision.ts';
import { OUTPUT_FAULTS, withOutputs } from '../graph/outputs.ts';
import { reindex, replan } from '../resume.ts';
import type { EditChanges, Run } from '../run.ts';
import { filesToRemake, forgetTask, outlivesTtl, redoScope, setBack } from './redo.ts';

const EDITED: Cause = { reason: 'Edited', message: 'the spec was edited' };
const RETRIED: Cause = { reason: 'Retried', message: 'a retry was asked for' };
const FILES_NEEDED: Cause = { reason: 'FilesNeeded', message: 'its files are gone, and the retry needs them' };

export function restartDigest({ spec }: Plan): string {
  return digest([spec.runId, canonical(spec.parameters)], 12);
}

function changesOf({ plan, ledger }: Run, after: Plan): EditChanges {
  // A result that was cut, or may yet be, does not serve a reader that is new.
  const unread = after.tasks.filter(({ name, resultRead }) => {
    if (!resultRead || plan.byName.get(name)?.resultRead !== false) return false;
    return [...ledger.units(name)].some(([, unit]) => unit.resultCut || unit.launch);
  });
  return { ...changes(plan, after), newlyRead: unread.map(({ name }) => name) };
}

function adopt({ run }: DecisionContext): void {
  if (!run.edit) return;
  const { ledger } = run;
  for (const { name } of run.plan.tasks) if (!run.edit.plan.byName.has(name)) forgetTask(ledger, name);
  run.plan = run.edit.plan;
  ledger.setSource(run.edit.source);
  run.edit = run.storageErrors = undefined;
  if (ledger.run.fusionRefused !== undefined) replan(run);
  // A shorter backoff shortens the waits that have begun.
  for (const task of run.plan.tasks) {
    for (const [partition, unit] of ledger.units(task.name)) {
      const [failures, since] = [unit.spent?.failures, unit.last?.finishedAt];
      if (unit.notBefore === undefined || !failures || since === undefined) continue;
      const notBefore = since + backoff(failures, task.backoff);
      if (notBefore < unit.notBefore) ledger.setUnit(task.name, partition, { ...unit, notBefore });
    }
  }
}

/** A run that has finished goes back to the queue for its key. One that had stopped gets a new clock. */
function reopenedState({ startedAt, finishedAt, verdict, stop, clock }: RunState, anew: boolean): RunState {
  if (anew || finishedAt !== undefined || startedAt === undefined) return { state: 'Queued' };
  return { state: 'Main', startedAt, clock: verdict || stop ? { used: 0 } : clock };
}

function reopen(context: DecisionContext, cause: Cause, anew: boolean): void {
  const { run, now } = context;
  const { ledger } = run;
  const { fusionRefused, finishedAt, expired } = ledger.run;
  ledger.moveRun(reopenedState(ledger.run, anew));
  ledger.noteRun({
    cancelledEdit: undefined,
    fusionRefused: undefined,
    ...((anew || finishedAt !== undefined) && { queuedAt: now }),
  });
  if (fusionRefused !== undefined) replan(run);
  for (const task of run.plan.tasks) {
    for (const [partition, before] of ledger.units(task.name)) {
      const unit = before.spent?.filesLost ? { ...before, spent: { ...before.spent, filesLost: undefined } } : before;
      if (unit.phase === 'Succeeded' && unit.output?.kind === 'store' && expired && !outlivesTtl(task))
        ledger.setUnit(task.name, partition, { ...unit, output: { ...unit.output, kind: 'expired' } });
      else if (unit !== before) ledger.setUnit(task.name, partition, unit);
    }
  }
  run.observed = { cache: new Map() };
  notify(
    context,
    'Normal',
    cause.reason,
    anew ? 'everything runs again' : `what is needed runs again: ${cause.message}`,
  );
  reindex(run);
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
  if (redo.size === 0 && !fellShort && (!edited || outcome)) return reindex(run);
  for (const task of plan.tasks) if (task.finally) redo.set(task, 'all');
  // A retry lists these before it is asked for. Pure tasks run again when their files turn out to be needed.
  const remade = cause === RETRIED ? [...filesToRemake(plan, ledger, redo)].filter(([task]) => !task.pure) : [];
  setBack(ledger, new Map(remade), FILES_NEEDED);
  setBack(ledger, redo, cause);
  if (from !== undefined && plan.byName.get(from)?.cache) ledger.updateTask(from, { bypassCache: true });
  reopen(context, cause, false);
}

/** Stops all attempts, or lets those that have started finish. True once none is left. */
function drain({ run, decision }: DecisionContext, all: boolean): boolean {
  if (run.index.inFlight.count === 0) return true;
  if (all) decision.commands.push({ kind: 'stopAll', cause: EDITED });
  run.hold = {
    reason: 'Draining',
    message: `${all ? 'stopping the pods' : 'letting running pods finish'} before the change takes effect`,
  };
  return false;
}

/** An edit that changes no work takes effect at once. Attempts that it touches, and that have not started, are decided anew. */
function adoptInPlace(context: DecisionContext, { touched }: EditChanges): void {
  const { run, decision } = context;
  const newStore = canonical(run.edit!.source.storage) !== canonical(run.ledger.source!.storage);
  const tasks = newStore ? new Set(run.plan.byName.keys()) : touched;
  if (run.index.inFlight.count > 0) decision.commands.push({ kind: 'recall', tasks, cause: EDITED });
  adopt(context);
  reindex(run);
  const record = run.ledger.run;
  if (record.state !== 'Finished') return;
  const { outcome, verdict } = record;
  run.ledger.moveRun({ ...record, ...withOutputs(context, OUTPUT_FAULTS.has(outcome.reason) ? verdict : outcome) });
}

export function applyEdits(context: DecisionContext): void {
  const { run, request } = context;
  const { ledger, edit } = run;
  const { outcome, verdict, stop, seenRetry } = ledger.run;
  const retryText = request.annotations[ANNOTATIONS.retry];
  const retry =
    retryText !== undefined && retryText !== seenRetry ? parseAnnotation<RetryRequest>(retryText) : undefined;
  if (!edit && !retry) return;
  if (run.observed.expiry === 'going')
    return void (run.hold = { reason: 'Draining', message: 'ttl is deleting the pods and files' });

  // What is newly read depends on how the attempts end, so it is worked out again until none is left.
  if (edit && (!edit.changes || edit.changes.newlyRead.length > 0)) edit.changes = changesOf(run, edit.plan);
  const change = edit?.changes;
  const changed = new Set([...(change?.work ?? []), ...(change?.newlyRead ?? [])]);
  const mends = [...(change?.placement ?? [])].some((name) => run.index.failed.has(run.plan.byName.get(name)!));
  if (change && !change.restart && changed.size + change.removed.length === 0 && !mends) {
    adoptInPlace(context, change);
    return applyEdits(context);
  }

  const cancelled = (outcome ?? verdict ?? stop)?.reason === 'Cancelled';
  const ignored = outcome !== undefined && edit?.plan.spec.onEdit === 'ignore' && !change!.runIdChanged;
  if (request.cancel) return retry ? ledger.noteRun({ seenRetry: retryText }) : undefined;
  const revives = change?.restart === true && restartDigest(edit!.plan) !== ledger.run.cancelledEdit;
  if (!retry && (ignored || (cancelled && !revives))) return;

  const everything =
    change?.restart === true ||
    (outcome?.phase === 'Succeeded' && change !== undefined && change.work.size + change.removed.length > 0);
  // `finally` tasks are let finish, since they clean up.
  if (!drain(context, everything && !verdict)) return;
  if (retry) ledger.noteRun({ seenRetry: retryText });
  if (everything) return restart(context);
  const from = typeof retry?.from === 'string' ? retry.from : undefined;
  if (from !== undefined) changed.add(from);
  repair(context, changed, retry ? RETRIED : EDITED, from);
}
