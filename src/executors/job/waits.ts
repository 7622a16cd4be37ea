/** What one of a Job's pods, whether or not it exists yet, is waiting for. */
import type { JobView, PodSlot } from './job-view.ts';
import { endWait, jobWait, podWait, type Wait } from './status/waiting.ts';

/** How long past its grace period a pod may take to end before its node is suspected. */
const END_PATIENCE_MS = 5000;
const NODE_PATIENCE_MS = 10_000;

export function waitOf(
  view: JobView,
  { pod, notes: { stop } }: PodSlot,
  passed: (time: number) => boolean,
): Wait | undefined {
  const { tracked, job, run, now } = view;
  const { name, creation, gateTrouble, logs, dispatcher } = tracked;
  if (!pod || pod.gone) {
    if (creation.state === 'sending' && creation.trouble) return creation.trouble;
    return job ? jobWait(job, view.warning(name)) : { reason: 'Starting', message: `Job ${name} is starting` };
  }
  const logTrouble = logs
    .entries()
    .find(([key, { trouble }]) => trouble && key.startsWith(`${pod.name}/`))?.[1].trouble;
  if (logTrouble)
    return { reason: 'WaitingForAgent', message: `cannot read the outcome from pod ${pod.name}: ${logTrouble}` };
  if (pod.stopping || pod.disturbance) {
    const due = (stop?.at ?? (pod.disturbance?.at || now)) + pod.graceSeconds * 1000 + END_PATIENCE_MS;
    return endWait(pod, (stop ?? pod.disturbance)?.message ?? 'it is being stopped', passed(due));
  }
  if (pod.node && pod.containers.length === 0 && !pod.ended && passed(pod.createdAt + NODE_PATIENCE_MS))
    return {
      reason: 'Unschedulable',
      message: `node ${pod.node} has not taken pod ${pod.name}; it may be down, or not exist`,
    };
  const unbound = run.observed.store?.unbound;
  if (unbound && pod.unschedulable?.includes('unbound immediate PersistentVolumeClaims'))
    return { reason: 'WaitingForStorage', message: `${unbound}: ${pod.unschedulable}` };
  if (pod.gate !== undefined && gateTrouble) return { reason: 'ApiUnavailable', message: gateTrouble };
  const starting = podWait(pod, view.warning(pod.name));
  if (view.record.kind === 'format1' && !starting?.lasting && !pod.unschedulable)
    return endWait(pod, 'an earlier release of DagJob started it', false);
  const { trouble } = dispatcher ?? {};
  return (
    starting ??
    (trouble
      ? { reason: 'WaitingForAgent', message: `cannot reach the agent in pod ${pod.name}: ${trouble}` }
      : undefined)
  );
}
