/** Controls are annotations, so that a GitOps tool has nothing to revert. Each refuses if it would have no effect. */
import { ANNOTATIONS, APPROVAL_PREFIX } from '../api/names.ts';
import type { ApprovalDecision, DagJob, RetryRequest } from '../api/objects.ts';
import type { Kube } from '../kube/client.ts';
import { DAG_JOBS } from '../kube/resources.ts';
import { type FullRun, taskStatusOf } from './load.ts';
import { hasEnded } from './outcome.ts';

/** Null removes one. */
export type Annotations = Record<string, string | null>;

export function retry(run: FullRun, from?: string): Annotations {
  const { job, status } = run;
  const { name } = job.metadata;
  if (from !== undefined) taskStatusOf(run, from);
  if (job.spec.cancel) throw new Error(`${name} has spec.cancel set: unset it, then retry`);
  if (!hasEnded(job)) throw new Error(`${name} has not finished: wait for it, or \`dagjob cancel ${name}\` first`);
  if (status.phase === 'Invalid') throw new Error(`${name} is invalid: fix its manifest and apply it`);
  if (status.phase === 'Succeeded' && from === undefined) {
    throw new Error(
      `${name} has succeeded: name a task to run again with --from, or \`dagjob submit --from dagjob/${name}\``,
    );
  }
  const request: RetryRequest = { id: new Date().toISOString(), from };
  return { [ANNOTATIONS.retry]: JSON.stringify(request) };
}

export function cancel(job: DagJob): Annotations {
  requireGoing(job, 'cancel');
  if (job.status?.inFinally)
    throw new Error(
      `only the finally tasks of ${job.metadata.name} are left, and they are not cancelled: wait, or delete the run`,
    );
  return { [ANNOTATIONS.cancel]: new Date().toISOString() };
}

export function suspend(job: DagJob): Annotations {
  requireGoing(job, 'suspend');
  return { [ANNOTATIONS.suspend]: 'true' };
}

export function resume({ metadata, spec }: DagJob): Annotations {
  if (spec.suspend) throw new Error(`${metadata.name} has spec.suspend set: unset it in the manifest and apply that`);
  if (metadata.annotations?.[ANNOTATIONS.suspend] !== 'true') throw new Error(`${metadata.name} is not suspended`);
  return { [ANNOTATIONS.suspend]: null };
}

export function decide(run: FullRun, task: string, decision: ApprovalDecision['decision'], note?: string): Annotations {
  const { approvalToken: token, phase, reason } = taskStatusOf(run, task);
  if (token === undefined) {
    throw new Error(`${task} is not waiting for approval: it is ${phase}${reason ? ` (${reason})` : ''}`);
  }
  return { [APPROVAL_PREFIX + task]: JSON.stringify({ decision, token, note } satisfies ApprovalDecision) };
}

export function awaitingApproval({ status }: FullRun): string[] {
  return Object.entries(status.tasks ?? {}).flatMap(([name, task]) => (task.approvalToken === undefined ? [] : name));
}

export function annotate(kube: Kube, { metadata }: DagJob, annotations: Annotations): Promise<DagJob> {
  // The uid keeps the request from reaching another run that has taken the name since.
  const body = { metadata: { uid: metadata.uid, annotations } };
  return kube.patch(DAG_JOBS, metadata.namespace, metadata.name, body, { type: 'merge' });
}

function requireGoing(job: DagJob, verb: string): void {
  if (hasEnded(job)) throw new Error(`${job.metadata.name} is ${job.status?.phase}, so there is nothing to ${verb}`);
}
