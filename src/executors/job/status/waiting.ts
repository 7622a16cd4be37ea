/** Why a pod is not getting on with its work. */
import type { Cause } from '../../../ledger/records.ts';
import type { SeenJob, SeenPod } from './observed.ts';

export interface Wait extends Cause {
  /** It will not pass by itself, so `startTimeout` applies. */
  lasting?: boolean;
  /** It cannot pass at all. */
  final?: boolean;
}

const STUCK: Record<string, Cause['reason']> = {
  ErrImagePull: 'ImageUnavailable',
  ImagePullBackOff: 'ImageUnavailable',
  ErrImageNeverPull: 'ImageUnavailable',
  InvalidImageName: 'ImageUnavailable',
  ImageInspectError: 'ImageUnavailable',
  RegistryUnavailable: 'ImageUnavailable',
  SignatureValidationFailed: 'ImageUnavailable',
  CreateContainerConfigError: 'ConfigMissing',
  CreateContainerError: 'StartError',
  RunContainerError: 'StartError',
  CrashLoopBackOff: 'StartError',
  PostStartHookError: 'StartError',
};

/** For a refusal of the Job, or of its pods. */
export function refusalWait(message: string): Wait {
  return message.includes('exceeded quota')
    ? { reason: 'QuotaExceeded', message }
    : { reason: 'AdmissionRefused', message, lasting: true };
}

export function jobWait(job: SeenJob, warning: string | undefined): Wait {
  if (job.suspended) return { reason: 'Queued', message: `Job ${job.name} waits to be admitted by its queue` };
  return warning ? refusalWait(warning) : { reason: 'Starting', message: `Job ${job.name} is starting` };
}

/** `overdue` says that its grace period has passed, so that its node may be gone. */
export function endWait(pod: SeenPod, why: string, overdue: boolean): Wait {
  const release =
    overdue && pod.node ? `; if node ${pod.node} is gone for good, delete it or taint it out-of-service` : '';
  return {
    reason: 'WaitingForPodToEnd',
    message: `waiting for pod ${pod.name} to end (${why.split('\n')[0]!.slice(0, 160)})${release}`,
  };
}

export function podWait(pod: SeenPod, warning: string | undefined): Wait | undefined {
  if (pod.unschedulable) return { reason: 'Unschedulable', message: pod.unschedulable };
  if (pod.stuckSidecar) return { reason: 'StartError', message: pod.stuckSidecar, lasting: true };
  for (const container of pod.containers) {
    const reason = container.state === 'waiting' ? STUCK[container.reason ?? ''] : undefined;
    if (reason && container.state === 'waiting')
      return { reason, message: container.message ?? `${container.reason}`, lasting: true };
  }
  if (pod.containers.length > 0 && pod.containers.every(({ state }) => state !== 'waiting')) return undefined;
  if (warning && !pod.mounted) return { reason: 'ConfigMissing', message: warning, lasting: true };
  return { reason: 'Starting', message: `pod ${pod.name} is starting` };
}
