/** Gets a run's store ready: its claim, or the finalizer that lets its files be deleted from someone else's. */
import { FILES_FINALIZER } from '../../api/names.ts';
import { ownedMetadata, type RunIdentity } from '../../api/object-names.ts';
import type { Metadata } from '../../api/objects.ts';
import type { Storage } from '../../api/storage.ts';
import type { StoreState } from '../../engine/run.ts';
import { claimName } from '../../executors/job/manifests/agent.ts';
import type { Api } from '../../kube/client.ts';
import { ApiError } from '../../kube/errors.ts';
import { CLAIMS, DAG_JOBS } from '../../kube/resources.ts';
import { retryDelay } from '../../kube/task-group.ts';
import { outlivesRun } from '../../plan/storage.ts';
import type { RunContext } from './context.ts';

interface Claim {
  metadata: Metadata;
  spec: { accessModes: string[]; storageClassName?: string; volumeName?: string };
}

export async function setFinalizer(api: Api, { namespace, name, uid }: RunIdentity, held: boolean): Promise<void> {
  const { metadata } = (await api.get<{ metadata: Metadata }>(DAG_JOBS, namespace, name, { metadataOnly: true })) ?? {};
  const others = metadata?.finalizers?.filter((finalizer) => finalizer !== FILES_FINALIZER) ?? [];
  if (metadata?.uid !== uid || held === (metadata.finalizers ?? []).includes(FILES_FINALIZER)) return;
  const change = {
    resourceVersion: metadata.resourceVersion,
    finalizers: held ? [...others, FILES_FINALIZER] : others,
  };
  await api.patch(DAG_JOBS, namespace, name, { metadata: change }, { type: 'merge', metadataOnly: true });
}

async function inspect(api: Api, run: RunIdentity, storage: Storage): Promise<Omit<StoreState, 'of'>> {
  if (outlivesRun(storage)) await setFinalizer(api, run, true);
  const name = claimName(run, storage);
  if (name === undefined) return { sharesNode: false };
  let claim = await api.get<Claim>(CLAIMS, run.namespace, name);
  if (!claim && !outlivesRun(storage)) {
    const { size = '10Gi', storageClassName, accessMode = 'ReadWriteOnce' } = storage.volume?.template ?? {};
    const spec = { accessModes: [accessMode], storageClassName, resources: { requests: { storage: `${size}` } } };
    claim = await api.create<Claim>(CLAIMS, run.namespace, { metadata: ownedMetadata(run, name), spec });
  }
  if (!claim) return { sharesNode: true, problem: `waiting for PersistentVolumeClaim ${name}, which does not exist` };
  const sharesNode = !claim.spec.accessModes.includes('ReadWriteMany');
  if (claim.metadata.deletionTimestamp)
    return { sharesNode, problem: `PersistentVolumeClaim ${name} is being deleted` };
  if (claim.spec.storageClassName === undefined && !claim.spec.volumeName) {
    return {
      sharesNode,
      problem: `PersistentVolumeClaim ${name} gets no volume, as the cluster has no default StorageClass: add one, or set storage`,
    };
  }
  const unbound = `PersistentVolumeClaim ${name} (StorageClass ${claim.spec.storageClassName}) has no volume`;
  return { sharesNode, unbound: claim.spec.volumeName ? undefined : unbound };
}

/** Looks again until nothing is wrong, or `wanted` says that the run has moved on. */
export async function prepareStorage(
  { deps, run, tasks, report }: RunContext,
  storage: Storage,
  wanted: () => boolean,
): Promise<void> {
  for (let tries = 0; !tasks.ended && wanted(); tries++) {
    const found = await inspect(deps.api, run, storage).catch((error: unknown) => {
      const passing = error instanceof ApiError && error.status === 409;
      return {
        sharesNode: true,
        problem: passing ? 'preparing the store' : `cannot prepare the store: ${(error as Error).message}`,
      };
    });
    report({ kind: 'storeInspected', store: { ...found, of: storage } });
    if (!found.problem) return;
    await tasks.sleep(retryDelay(tries));
  }
  report({ kind: 'storeInspected' });
}
