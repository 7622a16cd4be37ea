/** The watches that feed the runs, and the schedules' view of them. */
import type { Logger } from 'pino';
import { LABELS } from '../api/names.ts';
import type { DagJob, DagTemplate } from '../api/objects.ts';
import type { RunSummary } from '../api/run-summary.ts';
import type { Kube } from '../kube/client.ts';
import { Informer, type InformerOptions } from '../kube/informer.ts';
import { DAG_JOBS, DAG_TEMPLATES, EVENTS, JOBS, PODS, type Resource } from '../kube/resources.ts';
import {
  type RawJob,
  type RawPod,
  seeJob,
  type SeenJob,
  type SeenPod,
  seePod,
} from '../executors/job/status/observed.ts';
import { type RunSnapshot, snapshotOf } from './runs/snapshot.ts';
import type { RunController } from './runs/controller.ts';
import { type Warning, WARNING_SELECTORS } from '../executors/job/warnings.ts';

export interface Reach {
  /** Empty means all. */
  namespaces: string[];
  /** Selects the shard. */
  labelSelector: string;
}

interface RawEvent {
  metadata: { uid: string; namespace: string };
  involvedObject: { name: string };
  message?: string;
}

/** The runs of each schedule. */
export class ScheduledRuns {
  readonly #bySchedule = new Map<string, Map<string, RunSummary>>();
  readonly #listeners: ((scheduleUid: string) => void)[] = [];

  of = (scheduleUid: string): RunSummary[] => [...(this.#bySchedule.get(scheduleUid)?.values() ?? [])];

  subscribe = (listener: (scheduleUid: string) => void): void => void this.#listeners.push(listener);

  update(before: RunSnapshot | undefined, after: RunSnapshot | undefined): void {
    if (
      before?.scheduleUid === after?.scheduleUid &&
      JSON.stringify(before?.summary) === JSON.stringify(after?.summary)
    )
      return;
    if (before?.scheduleUid) {
      const runs = this.#bySchedule.get(before.scheduleUid);
      runs?.delete(before.summary.uid);
      if (runs?.size === 0) this.#bySchedule.delete(before.scheduleUid);
    }
    if (after?.scheduleUid) {
      this.#bySchedule.set(
        after.scheduleUid,
        (this.#bySchedule.get(after.scheduleUid) ?? new Map()).set(after.summary.uid, after.summary),
      );
    }
    for (const uid of new Set([before?.scheduleUid, after?.scheduleUid]))
      if (uid) for (const listener of this.#listeners) listener(uid);
  }
}

/** Resolves, with what stops them, once each has listed all that there is. */
export async function startWatches(
  kube: Kube,
  { namespaces, labelSelector }: Reach,
  runs: RunController,
  scheduled: ScheduledRuns,
  log: Logger,
): Promise<() => void> {
  const informers: Pick<Informer<never, never>, 'start' | 'stop'>[] = [];
  function watch<Raw, Kept>(resource: Resource, options: InformerOptions<Raw, Kept>): void {
    const onError = (error: unknown): void => log.warn({ err: error }, `cannot watch ${resource.plural}`);
    for (const namespace of namespaces.length > 0 ? namespaces : [undefined])
      informers.push(new Informer(kube, resource, { ...options, namespace, onError }));
  }

  watch<DagJob, RunSnapshot>(DAG_JOBS, {
    labelSelector,
    trim: snapshotOf,
    onChange(snapshot, before) {
      runs.seeRun(snapshot);
      scheduled.update(before, snapshot);
    },
    onDelete(snapshot) {
      runs.forgetRun(snapshot);
      scheduled.update(snapshot, undefined);
    },
  });
  const own = `${LABELS.runUid},${labelSelector}`;
  watch<RawJob, SeenJob>(JOBS, {
    labelSelector: own,
    trim: seeJob,
    onChange: (job) => runs.seeJob(job),
    onDelete: (job) => runs.forgetJob(job),
  });
  watch<RawPod, SeenPod>(PODS, {
    labelSelector: own,
    trim: seePod,
    onChange: (pod) => runs.seePod(pod),
    onDelete: (pod) => runs.forgetPod(pod),
  });
  watch<DagTemplate, { namespace: string; name: string; spec: DagTemplate['spec'] }>(DAG_TEMPLATES, {
    trim: ({ metadata: { namespace, name }, spec }) => ({ namespace, name, spec }),
    onChange: ({ namespace, name, spec }) => runs.seeTemplate(namespace, name, spec),
    onDelete: ({ namespace, name }) => runs.seeTemplate(namespace, name, undefined),
  });
  for (const fieldSelector of WARNING_SELECTORS) {
    watch<RawEvent, Warning>(EVENTS, {
      fieldSelector,
      // Events have no watch cache, so each new watch costs the API server a pass through etcd.
      watchSeconds: 120,
      trim: ({ metadata: { uid, namespace }, involvedObject: { name }, message = '' }) => ({
        uid,
        namespace,
        object: name,
        message: message.replace(/^Error creating: /, ''),
      }),
      onChange: (warning) => runs.seeWarning(warning),
      onDelete: (warning) => runs.warnings.remove(warning),
    });
  }
  await Promise.all(informers.map((informer) => informer.start()));
  return () => {
    for (const informer of informers) informer.stop();
  };
}
