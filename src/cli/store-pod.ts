/** A pod that lives for one download, made with the user's own rights, in which the agent can reach a run's store. */
import type { V1PersistentVolumeClaim, V1Pod } from '@kubernetes/client-node';
import { API_VERSION, LABELS } from '../api/names.ts';
import type { DagJob } from '../api/objects.ts';
import type { Storage } from '../api/storage.ts';
import type { Kube } from '../kube/client.ts';
import { pause } from '../kube/pause.ts';
import { CLAIMS, PODS } from '../kube/resources.ts';
import type { Plan } from '../plan/plan.ts';
import { claimName } from '../executors/job/manifests/agent.ts';
import { storePod } from '../executors/job/manifests/store-pod.ts';
import { ownedName } from '../api/object-names.ts';
import { storeAccess } from '../plan/storage.ts';
import { agentImageIn } from './agent-image.ts';

/** It ends by itself, should the CLI be killed. */
const LIFE_SECONDS = 6 * 3600;
const START_MS = 120_000;
const HOPELESS = /^(ErrImage|ImagePullBackOff|InvalidImageName|CreateContainer)/;

export async function withStorePod(
  kube: Kube,
  { job, plan, storage, image }: { job: DagJob; plan: Plan; storage: Storage; image?: string },
  work: (pod: string) => Promise<void>,
): Promise<void> {
  const run = job.metadata;
  const access = storeAccess(plan, storage, await sharesNode(kube, job, storage));
  const template = storePod(run, access, image ?? (await agentImage(kube, job)), ['idle', String(LIFE_SECONDS)]);
  const ownerReferences = [{ apiVersion: API_VERSION, kind: 'DagJob', name: run.name, uid: run.uid }];
  const metadata = { ...template.metadata, generateName: `${ownedName(run, 'files')}-`, ownerReferences };
  const created = await kube.create<V1Pod>(PODS, run.namespace, { metadata, spec: template.spec });
  const name = created.metadata!.name!;
  const remove = (): Promise<void> =>
    kube.delete(PODS, run.namespace, name).catch(() => console.error(`warning: could not delete the pod ${name}`));
  // Without its pod the work fails, and so tidies up after itself.
  let interrupted = false;
  const interrupt = (): void => {
    interrupted = true;
    void remove();
  };
  process.once('SIGINT', interrupt).once('SIGTERM', interrupt);
  try {
    await started(kube, run.namespace, name);
    await work(name);
  } catch (error) {
    throw interrupted ? new Error('interrupted') : error;
  } finally {
    process.off('SIGINT', interrupt).off('SIGTERM', interrupt);
    await remove();
  }
}

async function sharesNode(kube: Kube, { metadata }: DagJob, storage: Storage): Promise<boolean> {
  const name = claimName(metadata, storage);
  if (name === undefined) return false;
  const claim = await kube.get<V1PersistentVolumeClaim>(CLAIMS, metadata.namespace, name);
  if (!claim) throw new Error(`the claim ${name}, which held the files, is gone`);
  return !claim.spec?.accessModes?.includes('ReadWriteMany');
}

async function agentImage(kube: Kube, { metadata: { namespace, uid } }: DagJob): Promise<string> {
  for await (const page of kube.pages<V1Pod>(PODS, namespace, { labelSelector: `${LABELS.runUid}=${uid}` })) {
    const image = agentImageIn(page.items);
    if (image) return image;
  }
  throw new Error("this run has no pod left that tells the operator's current image: pass it with --image");
}

async function started(kube: Kube, namespace: string, name: string): Promise<void> {
  for (const deadline = Date.now() + START_MS; ; await pause(200)) {
    const status = (await kube.get<V1Pod>(PODS, namespace, name))?.status;
    const state = status?.containerStatuses?.[0]?.state;
    if (state?.running) return;
    if (status?.phase !== 'Pending' || HOPELESS.test(state?.waiting?.reason ?? '') || Date.now() > deadline) {
      const unmet = status?.conditions?.find((condition) => condition.status === 'False' && condition.message);
      const cause = state?.waiting?.message ?? status?.message ?? unmet?.message ?? 'it ended or was deleted';
      throw new Error(`the pod that reads the files did not start: ${cause}`);
    }
  }
}
