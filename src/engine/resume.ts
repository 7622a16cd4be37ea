/** Makes a run of a ledger, and works out anew what follows from it. */
import { ANNOTATIONS } from '../api/names.ts';
import type { Ledger } from '../ledger/ledger.ts';
import type { Plan } from '../plan/plan.ts';
import { type DecisionContext, notify } from './decision.ts';
import { assessNeeds } from './policies/cache.ts';
import { buildIndex } from './run-index.ts';
import type { ResolvedSpec, Run, RunRequest } from './run.ts';
import { planOf } from './source.ts';

/** A run as its ledger has it. */
export function resumeRun(plan: Plan, ledger: Ledger): Run {
  const run = { plan, ledger, index: buildIndex(plan, ledger), observed: { cache: new Map() } };
  assessNeeds(run);
  return run;
}

/** A run that has no records yet. */
export function acceptRun({ plan, source }: ResolvedSpec, ledger: Ledger, request: RunRequest, now: number): Run {
  // Creation times are whole seconds, so the order in which runs are seen is the finer one, unless they were seen late.
  const queuedAt = now - request.createdAt < 2000 || ledger.revision > 0 ? now : request.createdAt;
  ledger.setSource(source);
  ledger.noteRun({ queuedAt, seenRetry: request.annotations[ANNOTATIONS.retry] });
  return resumeRun(plan, ledger);
}

/** After any change that the index cannot follow step by step. */
export function reindex(run: Run): void {
  run.index = buildIndex(run.plan, run.ledger);
  assessNeeds(run);
}

export function replan(run: Run): void {
  run.plan = planOf(run.ledger)!;
  run.storageErrors = undefined;
}

/** From now on each task gets a pod of its own. */
export function unfuse(context: DecisionContext, message: string): void {
  const { run } = context;
  if (run.ledger.run.fusionRefused !== undefined) return;
  run.ledger.noteRun({ fusionRefused: message.slice(0, 512).toWellFormed() });
  replan(run);
  reindex(run);
  context.decision.commands.push({
    kind: 'recall',
    tasks: new Set(run.plan.byName.keys()),
    cause: { reason: 'Edited', message },
  });
  notify(context, 'Warning', 'FusionRefused', fusionWarning(message));
}

export function fusionWarning(message: string): string {
  return `each task gets a pod of its own, since a shared pod cannot be used here: ${message}`;
}
