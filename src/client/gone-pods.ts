/** Why a pod that held a log is no longer there, as far as the run's record can tell. */
import { KEPT } from '../executors/job/retention.ts';
import type { Ledger } from '../ledger/ledger.ts';
import type { Plan } from '../plan/plan.ts';
import { attemptsOf } from './attempts.ts';

/** Gives, for a pod that was not found, a phrase that completes "the log is gone: …". */
export function whyPodsAreGone(plan: Plan, ledger: Ledger): (pod: string) => string {
  if (ledger.run.expired) return () => "the run's pods were deleted when its ttl passed";
  const [all, failed] = [new Set<string>(), new Set<string>()];
  for (const { name } of plan.tasks) {
    for (const [, unit] of ledger.units(name)) {
      for (const { pod, phase } of attemptsOf(unit)) {
        if (pod === undefined) continue;
        all.add(pod);
        if (phase !== 'Succeeded' && phase !== 'Running') failed.add(pod);
      }
    }
  }
  return (pod) => {
    const excess = failed.has(pod) ? failed.size > KEPT.failedPods : all.size - failed.size > KEPT.succeededPods;
    const rule = `a run keeps only its latest pods, ${KEPT.succeededPods} that succeeded and ${KEPT.failedPods} that failed`;
    return `its pod ${pod} was deleted${excess ? `, because ${rule}` : ''}`;
  };
}
