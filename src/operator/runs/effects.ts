/** What a decision orders, done once its status is saved. */
import { digest } from '../../api/digest.ts';
import { ApiError } from '../../kube/errors.ts';
import { CONFIG_MAPS, JOBS, PODS } from '../../kube/resources.ts';
import type { Ledger } from '../../ledger/ledger.ts';
import type { Effect, Notice } from '../../engine/observed.ts';
import { claimName, outlivesRun } from '../../executors/job/manifests/agent.ts';
import { type SeenPod, STOP_DEADLINE } from '../../executors/job/status/observed.ts';
import { writeCacheEntry } from './cache.ts';
import { cleanRun } from './cleanup.ts';
import type { JobCreator } from '../../executors/job/creator.ts';
import { sendEvent } from './events.ts';
import type { RunContext } from './context.ts';
import { prepareStorage } from './storage.ts';
import type { Api } from '../dependencies.ts';

/** For each save. A wide failure says no more in a thousand Events than in a few. */
const MOST_EVENTS = 6;

/** A deadline that has passed makes the kubelet stop the pod, and unlike a delete it leaves the logs. */
async function stopPod(api: Api, namespace: string, { name, uid, containers }: SeenPod): Promise<void> {
  // With nothing started there is no log to keep, and a kubelet that waits for volumes heeds only a delete.
  if (containers.every(({ state }) => state === 'waiting')) return api.delete(PODS, namespace, name, { uid });
  await api
    .patch(
      PODS,
      namespace,
      name,
      { spec: { activeDeadlineSeconds: STOP_DEADLINE } },
      { type: 'merge', metadataOnly: true },
    )
    .catch((error: unknown) => {
      if (!(error instanceof ApiError) || error.status === 0 || error.status === 429 || error.status >= 500)
        throw error;
      return api.delete(PODS, namespace, name, { uid });
    });
}

export function perform(context: RunContext, creator: JobCreator, ledger: Ledger, effect: Effect): void {
  const { deps, run, facts, tasks, requeue } = context;
  const { api } = deps;
  switch (effect.kind) {
    case 'stopPod':
      return tasks.start(`stop ${effect.pod.name}`, () =>
        tasks.retryForever('stop a pod', () => stopPod(api, run.namespace, effect.pod)),
      );
    case 'deleteJob':
      return tasks.start(`delete ${effect.job}`, async () => {
        await creator.abandon(effect.job);
        await tasks.retryForever('delete a Job', () => api.delete(JOBS, run.namespace, effect.job));
        if (effect.withPayload)
          await tasks.retryForever('delete its files', () => api.delete(CONFIG_MAPS, run.namespace, effect.job));
        const seen = facts.jobs.get(effect.job);
        // While the watch still shows the Job, its delete will bring the next decision.
        if (!seen || seen.job) return;
        if (seen.deleted !== true) seen.knownAt = undefined;
        seen.deleted = true;
        requeue(effect.job);
      });
    case 'prepareStorage': {
      const wanted = (): boolean => ledger.source?.storage === effect.storage && ledger.run.finishedAt === undefined;
      return tasks.start(`prepare store ${digest(effect.storage, 8)}`, () =>
        prepareStorage(context, effect.storage, wanted),
      );
    }
    case 'fillCache':
      return tasks.start(`fill cache ${effect.key}`, () => writeCacheEntry(api, run, effect.key, effect.entry));
    case 'expire':
      return tasks.start('expire', async () => {
        const { storage } = ledger.source!;
        await cleanRun(context, ledger.run.stores ?? [], outlivesRun(storage) ? undefined : claimName(run, storage));
        facts.expiry = 'done';
        requeue();
      });
  }
}

export async function announce({ deps, run }: RunContext, notices: Notice[]): Promise<void> {
  for (const notice of notices) {
    if (notice.kind === 'attempt') deps.metrics.taskFinished(notice.phase, notice.runMs / 1000, notice.waitMs / 1000);
    if (notice.kind === 'run') deps.metrics.runFinished(notice.phase, notice.ms / 1000);
  }
  const events = notices.filter((notice) => notice.kind === 'event');
  // The last is the one that says how the run ended.
  const sent = events.length > MOST_EVENTS ? [...events.slice(0, MOST_EVENTS - 1), events.at(-1)!] : events;
  for (const { type, reason, message } of sent) await sendEvent(deps, run, type, reason, message);
}
