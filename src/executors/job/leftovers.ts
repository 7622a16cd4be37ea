/** Stops what no submission needs: a proxy that outlives the work, or a Job that could still make a pod. */
import { isAtWork, type SeenPod } from './status/observed.ts';
import type { DecisionContext } from '../../engine/run.ts';
import { lookAgain } from './timeouts.ts';

/** A pod normally ends within two seconds of its last container. Stopping it sooner would only mark its Job as failed. */
const GRACE_MS = 8000;

/** `known` says that the pods' work is recorded. Any other that has not begun to end is stopped at once. */
export function sweepLeftovers(context: DecisionContext, job: string, pods: SeenPod[], known: boolean): void {
  const { run, now, decision } = context;
  const { leftoverSince } = run.agenda;
  for (const pod of pods) {
    if (!isAtWork(pod)) {
      leftoverSince.delete(pod.name);
      continue;
    }
    const ending = known || pod.containers.some(({ state }) => state === 'ended');
    const since = leftoverSince.get(pod.name) ?? (ending ? now : -Infinity);
    leftoverSince.set(pod.name, since);
    if (now >= since + GRACE_MS) decision.effects.push({ kind: 'stopPod', pod });
    else lookAgain(context, job, since + GRACE_MS);
  }
}

/** For a Job that holds no unit. */
export function sweepJob(context: DecisionContext, job: string): void {
  const seen = context.facts.jobs.get(job);
  if (!seen) return;
  sweepLeftovers(context, job, [...seen.pods.values()], false);
  for (const pod of seen.pods.values()) if (pod.gone) seen.pods.delete(pod.name);
  seen.logs.clear();
  // A queue that takes a Job's pod away gives it another later.
  if (seen.job && !seen.job.finished && seen.pods.size === 0) context.decision.effects.push({ kind: 'deleteJob', job });
  if (!seen.job && seen.pods.size === 0) context.facts.jobs.delete(job);
}

/** A quota on the number of objects counts finished ones too, so the run gives up its oldest Job and that Job's logs. */
export function makeRoom({ run, facts, decision }: DecisionContext): void {
  const finished = facts.jobs.values().find(({ job }) => job?.finished && !run.agenda.submissionOf.has(job.name))?.job;
  if (finished) decision.effects.push({ kind: 'deleteJob', job: finished.name, withPayload: true });
}
