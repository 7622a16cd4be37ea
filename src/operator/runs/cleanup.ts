/** Deletes a run's pods and files: when its `ttl` passes, and before it goes itself. */
import { LABELS } from '../../api/names.ts';
import { ownedName, runPrefix } from '../../api/object-names.ts';
import type { DagJob } from '../../api/objects.ts';
import { storeAddress } from '../../executors/job/manifests/agent.ts';
import { storePod } from '../../executors/job/manifests/store-pod.ts';
import { JOB_LABEL, type RawPod, seePod } from '../../executors/job/status/observed.ts';
import { podWait } from '../../executors/job/status/waiting.ts';
import { ApiError, ignoreExisting } from '../../kube/errors.ts';
import { CLAIMS, CONFIG_MAPS, DAG_JOBS, JOBS, PODS } from '../../kube/resources.ts';
import type { StoreAccess } from '../../plan/storage.ts';
import type { CleanOrder } from '../../protocol/files.ts';
import type { RunContext } from './context.ts';
import { sendEvent } from './events.ts';
import { setFinalizer } from './storage.ts';

type Cleaner = Pick<RunContext, 'deps' | 'run' | 'tasks'>;

const POLL_MS = 500;
const PODS_PATIENCE_MS = 90_000;
/** For a cleaning pod that cannot start, as when its Secret or claim was deleted along with the run. */
const START_PATIENCE_MS = 20_000;
const CLEAN_SECONDS = 1800;

/** Polls until `look` gives an answer, more slowly as time goes by. It is told how long it has been. */
async function poll<T>(
  { deps, tasks }: Cleaner,
  look: (waited: number) => Promise<T | undefined>,
): Promise<T | undefined> {
  const since = deps.clock.now();
  while (!tasks.ended) {
    const waited = deps.clock.now() - since;
    const found = await tasks.retryForever('follow the clean-up', () => look(waited));
    if (found !== undefined) return found;
    await tasks.sleep(Math.max(POLL_MS, waited / 20));
  }
  return undefined;
}

/** Gives why the files are still there, or an empty text. */
async function cleanStore(cleaner: Cleaner, accessText: string): Promise<string | undefined> {
  const {
    deps: { api, agentImage },
    run,
    tasks,
  } = cleaner;
  const access = JSON.parse(accessText) as StoreAccess;
  const order: CleanOrder = { store: storeAddress(access.storage), prefix: runPrefix(run) };
  const template = storePod(run, access, agentImage, ['clean', JSON.stringify(order)]);
  const name = ownedName(run, 'clean', accessText);
  template.metadata.labels[LABELS.cleans] = run.uid;
  // The run does not own it, or a foreground delete would take it away.
  const job = {
    metadata: { name, labels: { [LABELS.cleans]: run.uid } },
    spec: { template, backoffLimit: 1, activeDeadlineSeconds: CLEAN_SECONDS, ttlSecondsAfterFinished: 60 },
  };
  const refusal = await tasks.retryForever('create the clean-up Job', () =>
    api.create(JOBS, run.namespace, job, { metadataOnly: true }).then(
      () => '',
      (error: unknown) =>
        error instanceof ApiError && [400, 403, 404, 422].includes(error.status)
          ? error.message
          : (ignoreExisting(error) ?? ''),
    ),
  );
  if (refusal !== '') return refusal;

  const problem = await poll(cleaner, async (waited) => {
    const labelSelector = `${JOB_LABEL}=${name}`;
    const pods = (await api.list<RawPod>(PODS, run.namespace, { labelSelector })).map((pod) => seePod(pod));
    const exits = pods.flatMap(({ containers }) => containers).filter((container) => container.state === 'ended');
    if (exits.some(({ exitCode }) => exitCode === 0)) return '';
    if (exits.length > 1 || waited > CLEAN_SECONDS * 1000) return exits[0]?.message ?? 'the clean-up failed';
    const wait = pods[0] && podWait(pods[0], undefined);
    const stuck = pods.length === 0 || wait?.lasting || wait?.message.includes('persistentvolumeclaim');
    return stuck && waited > START_PATIENCE_MS ? (wait?.message ?? `Job ${name} got no pod`) : undefined;
  });
  await tasks.retryForever('delete the clean-up Job', () => api.delete(JOBS, run.namespace, name));
  return problem;
}

/** A store that cannot be cleaned gets an Event and is left, since a delete must never hang. */
export async function cleanRun(cleaner: Cleaner, stores: string[], ownClaim?: string): Promise<void> {
  const { deps, run, tasks } = cleaner;
  const { api } = deps;
  const labelSelector = `${LABELS.runUid}=${run.uid}`;
  await tasks.retryForever("delete the run's Jobs", async () => {
    await api.deleteAll(JOBS, run.namespace, labelSelector);
    // Some have outlived their Jobs.
    await api.deleteAll(PODS, run.namespace, labelSelector);
    await api.deleteAll(CONFIG_MAPS, run.namespace, `${labelSelector},${LABELS.stage}`);
    if (ownClaim) await api.delete(CLAIMS, run.namespace, ownClaim);
  });
  if (stores.length === 0) return;
  // A pod that is still committing would leave files behind.
  await poll(cleaner, async (waited) => {
    const pods = await api.list<RawPod>(PODS, run.namespace, { labelSelector });
    return waited > PODS_PATIENCE_MS || pods.every((pod) => seePod(pod).ended) || undefined;
  });
  for (const store of stores) {
    const problem = await cleanStore(cleaner, store);
    if (problem)
      await sendEvent(
        deps,
        run,
        'Warning',
        'FilesLeft',
        `the files under ${runPrefix(run)} were not deleted: ${problem}`,
      );
  }
}

/** For a run that is being deleted and holds our finalizer. */
export async function finalize(cleaner: Cleaner): Promise<void> {
  const {
    deps: { api },
    run,
    tasks,
  } = cleaner;
  const live = await tasks.retryForever('read the run', () => api.get<DagJob>(DAG_JOBS, run.namespace, run.name));
  if (live?.metadata.uid === run.uid) await cleanRun(cleaner, live.status?.ledger?.stores ?? []);
  await tasks.retryForever('let the run go', () => setFinalizer(api, run, false));
}
