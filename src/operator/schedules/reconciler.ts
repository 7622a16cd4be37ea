import { isDeepStrictEqual } from 'node:util';
import type { Logger } from 'pino';
import { backoff } from '../../api/backoff.ts';
import type { CronDagJob, CronDagJobStatus } from '../../api/cron.ts';
import { ANNOTATIONS } from '../../api/names.ts';
import type { DagJob, Metadata } from '../../api/objects.ts';
import type { RunSummary } from '../../api/run-summary.ts';
import { decide } from '../../cron/decide.ts';
import { type Start, isActive, runManifest } from '../../cron/runs.ts';
import { type Schedule, readSchedule } from '../../cron/schedule.ts';
import { stamp } from '../../cron/zone.ts';
import { ApiError, type Kube } from '../../kube/client.ts';
import { jittered } from '../../kube/pause.ts';
import type { ReconcileResult } from '../../kube/queue.ts';
import { CRON_DAG_JOBS, DAG_JOBS } from '../../kube/resources.ts';

const RECHECK_MS = 5000;

/** Carries out one schedule's decisions, and makes up for caches that lag behind its own writes. */
export class CronReconciler {
  readonly #kube: Kube;
  readonly #log: Logger;
  readonly #cachedRuns: () => RunSummary[];
  /** Runs that we asked for and the cache has not shown yet. */
  readonly #unseen = new Set<string>();
  /** The version of the schedule that our last write replaced. */
  #superseded: string | undefined;
  /** Holds off the next try: a refusal worded anew each time would otherwise wake us through our own status. */
  #refused: { message: string; generation: number; times: number; until: number } | undefined;

  constructor(kube: Kube, log: Logger, cachedRuns: () => RunSummary[]) {
    this.#kube = kube;
    this.#log = log;
    this.#cachedRuns = cachedRuns;
  }

  async reconcile(cached: Schedule): Promise<ReconcileResult> {
    // The watch has yet to bring our own write, which will bring us back here.
    if (cached.deleting || cached.resourceVersion === this.#superseded) return;
    const { namespace, name, uid } = cached;
    const runs = await this.#runs(namespace);
    let schedule = cached;
    const refused = this.#refused;
    let refusal = refused?.generation === cached.generation && Date.now() < refused.until ? refused.message : undefined;
    let decision = decide(schedule, runs, Date.now(), refusal);

    if (decision.create.length > 0 || decision.cancel.length > 0) {
      // A stale status could ask again for a run that history limits have since deleted.
      const cron = await this.#kube.get<CronDagJob>(CRON_DAG_JOBS, namespace, name);
      if (cron?.metadata.uid !== uid || cron.metadata.deletionTimestamp) return;
      schedule = readSchedule(cron, cached);
      decision = decide(schedule, runs, Date.now());
      for (const run of decision.cancel) await this.#cancel(run, `replaced for ${decision.status.replacingFor}`);
      for (const start of decision.create) refusal ??= await this.#create(cron, start);
      this.#refused = undefined;
      if (refusal !== undefined) {
        const times = (refused?.times ?? 0) + 1;
        const until = Date.now() + jittered(backoff(times, { initialMs: 1000, maxMs: 30_000 }));
        this.#refused = { message: refusal, generation: schedule.generation, times, until };
        decision = decide(schedule, await this.#runs(namespace), Date.now(), refusal);
      }
    }

    if (!(await this.#record(schedule, decision.status))) return { retry: true };
    for (const run of decision.remove) await this.#kube.delete(DAG_JOBS, namespace, run.name, { uid: run.uid });
    const recheckAt = this.#unseen.size > 0 ? Date.now() + RECHECK_MS : Infinity;
    const retryAt = refusal === undefined ? undefined : this.#refused?.until;
    return { wakeAt: Math.min(decision.wakeAt ?? Infinity, retryAt ?? Infinity, recheckAt) };
  }

  async #runs(namespace: string): Promise<RunSummary[]> {
    const runs = [...this.#cachedRuns()];
    for (const run of runs) this.#unseen.delete(run.name);
    for (const name of this.#unseen) {
      const live = await this.#kube.get<DagJob>(DAG_JOBS, namespace, name);
      const run = live && summarize(live);
      if (run) runs.push(run);
      if (!run || !isActive(run)) this.#unseen.delete(name);
    }
    return runs;
  }

  /** Resolves to the reason if the API server refuses. */
  async #create(cron: CronDagJob, start: Start): Promise<string | undefined> {
    const { namespace, name: schedule } = cron.metadata;
    // Noted first, because a create whose answer is lost may still have happened.
    this.#unseen.add(start.name);
    try {
      await this.#kube.create(DAG_JOBS, namespace, runManifest(cron, start), { metadataOnly: true });
      this.#log.info({ namespace, schedule, run: start.name }, 'created a run');
      return undefined;
    } catch (error) {
      if (!(error instanceof ApiError) || error.status === 0) throw error;
      if (error.reason === 'AlreadyExists') {
        const other = await this.#kube.get<DagJob>(DAG_JOBS, namespace, start.name, { metadataOnly: true });
        if (other && standsFor(other.metadata, cron, start)) return undefined;
      }
      // A webhook that is down gives a 500, which the user needs to see too; but the run may exist after one.
      if (error.status < 500) this.#unseen.delete(start.name);
      return `Cannot create ${start.name}: ${error.message.slice(0, 1000)}`;
    }
  }

  async #cancel({ namespace, name }: RunSummary, why: string): Promise<void> {
    const metadata = { annotations: { [ANNOTATIONS.cancel]: why } };
    await this.#kube.patch(DAG_JOBS, namespace, name, { metadata }, { type: 'merge', metadataOnly: true });
  }

  /** False if the schedule has changed or gone since it was read. */
  async #record(
    { namespace, name, resourceVersion, status: before }: Schedule,
    status: CronDagJobStatus,
  ): Promise<boolean> {
    if (isDeepStrictEqual(JSON.parse(JSON.stringify(status)), before)) return true;
    const patch = [
      { op: 'replace', path: '/metadata/resourceVersion', value: resourceVersion },
      { op: 'add', path: '/status', value: status },
    ];
    try {
      const options = { type: 'json', subresource: 'status', metadataOnly: true } as const;
      const { metadata } = await this.#kube.patch<CronDagJob>(CRON_DAG_JOBS, namespace, name, patch, options);
      if (metadata.resourceVersion !== resourceVersion) this.#superseded = resourceVersion;
      return true;
    } catch (error) {
      if (error instanceof ApiError && (error.status === 409 || error.status === 404)) return false;
      throw error;
    }
  }
}

/** Whether a DagJob that holds the name is this time's run: ours, or left by an earlier schedule of the same name. */
function standsFor(other: Metadata, cron: CronDagJob, start: Start): boolean {
  const owner = other.ownerReferences?.find(({ controller }) => controller);
  const sameTime = other.annotations?.[ANNOTATIONS.scheduledAt] === stamp(start.time);
  return sameTime && (owner === undefined || owner.uid === cron.metadata.uid);
}

function summarize({ metadata, status }: DagJob): RunSummary {
  return {
    name: metadata.name,
    namespace: metadata.namespace,
    uid: metadata.uid,
    createdAt: metadata.creationTimestamp,
    scheduledAt: metadata.annotations?.[ANNOTATIONS.scheduledAt],
    phase: status?.phase,
    finishedAt: status?.finishedAt,
    deleting: metadata.deletionTimestamp !== undefined,
  };
}
