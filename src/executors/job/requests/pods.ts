/** The writes that the executor makes to Jobs and pods. Each can be made twice. */
import { ANNOTATIONS, SCHEDULING_GATE } from '../../../api/names.ts';
import { ownedMetadata, type RunIdentity } from '../../../api/object-names.ts';
import type { Api } from '../../../kube/client.ts';
import { ApiError, ignoreNotFound } from '../../../kube/errors.ts';
import { CONFIG_MAPS, JOBS, PODS } from '../../../kube/resources.ts';
import { type SeenJob, type SeenPod, STOP_DEADLINE } from '../status/observed.ts';

function mergeInto(api: Api, namespace: string, pod: string, change: object): Promise<unknown> {
  return api.patch(PODS, namespace, pod, change, { type: 'merge', metadataOnly: true });
}

export async function liftGate(api: Api, namespace: string, { name, uid, gate }: SeenPod): Promise<void> {
  // Others may have gates of their own on the pod, and may lift them meanwhile.
  const path = `/spec/schedulingGates/${gate}`;
  const patch = [
    { op: 'test', path: '/metadata/uid', value: uid },
    { op: 'test', path: `${path}/name`, value: SCHEDULING_GATE },
    { op: 'remove', path },
  ];
  await api.patch(PODS, namespace, name, patch, { type: 'json', metadataOnly: true });
}

/** A deadline that has passed makes the kubelet stop the pod, and unlike a delete it leaves the logs. */
export async function stopPod(api: Api, namespace: string, { name, uid, containers }: SeenPod): Promise<void> {
  // With nothing started there is no log to keep, and a kubelet that waits for volumes heeds only a delete.
  if (containers.every(({ state }) => state === 'waiting')) return api.delete(PODS, namespace, name, { uid });
  await mergeInto(api, namespace, name, { spec: { activeDeadlineSeconds: STOP_DEADLINE } }).catch((error: unknown) => {
    if (!(error instanceof ApiError) || error.status === 0 || error.status === 429 || error.status >= 500) throw error;
    return api.delete(PODS, namespace, name, { uid });
  });
}

export async function tellExit(api: Api, namespace: string, { name }: SeenPod, exitCode: number): Promise<void> {
  const metadata = { annotations: { [ANNOTATIONS.exitCode]: `${exitCode}` } };
  await mergeInto(api, namespace, name, { metadata }).catch(ignoreNotFound);
}

/** Deletes a Job and its ConfigMap. The run first takes over the pods that are to stay. */
export async function removeJob(api: Api, run: RunIdentity, job: SeenJob, keptPods: SeenPod[]): Promise<void> {
  const { ownerReferences } = ownedMetadata(run, job.name);
  for (const { name } of keptPods)
    await mergeInto(api, run.namespace, name, { metadata: { ownerReferences } }).catch(ignoreNotFound);
  if (job.hasPayload) await api.delete(CONFIG_MAPS, run.namespace, job.name);
  await api.delete(JOBS, run.namespace, job.name);
}
