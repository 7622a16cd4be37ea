/** What a submission's pod is waiting for. */
import { endWait, jobWait, podWait, type Wait } from './status/waiting.ts';
import type { Place } from './place.ts';
import type { DecisionContext } from '../../engine/run.ts';
import { lookAgain } from './timeouts.ts';

/** How long past its grace period a pod may take to end before its node is suspected. */
const END_PATIENCE_MS = 5000;
const NODE_PATIENCE_MS = 10_000;

export function waitOf(context: DecisionContext, { seen, pod, submission, index }: Place): Wait | undefined {
  const { facts, now } = context;
  if (pod && (pod.stopping || pod.disturbance)) {
    const stop = submission.stopping?.[index];
    const due = (stop?.at ?? (pod.disturbance?.at || now)) + pod.graceSeconds * 1000 + END_PATIENCE_MS;
    if (now < due) lookAgain(context, submission.job, due);
    return endWait(pod, (stop ?? pod.disturbance)?.message ?? 'it is being stopped', now >= due);
  }
  if (pod?.node && pod.containers.length === 0 && !pod.ended) {
    const due = pod.createdAt + NODE_PATIENCE_MS;
    if (now >= due)
      return {
        reason: 'Unschedulable',
        message: `node ${pod.node} has not taken pod ${pod.name}; it may be down, or not exist`,
      };
    lookAgain(context, submission.job, due);
  }
  if (facts.storage?.unbound && pod?.unschedulable?.includes('unbound immediate PersistentVolumeClaims')) {
    return { reason: 'WaitingForStorage', message: `${facts.storage.unbound}: ${pod.unschedulable}` };
  }
  if (pod?.gate !== undefined && seen.gateTrouble) return { reason: 'ApiUnavailable', message: seen.gateTrouble };
  if (pod) return podWait(pod, facts.warning(pod.name));
  return (
    seen.creating?.trouble ??
    (seen.job
      ? jobWait(seen.job, facts.warning(submission.job))
      : { reason: 'Starting', message: `Job ${submission.job} is starting` })
  );
}
