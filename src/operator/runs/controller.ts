/** All the runs that this operator has: takes in what the watches show, and keeps a reconciler for each run that needs one. */
import type { RunSummary } from '../../api/run-summary.ts';
import type { DagTemplateSpec } from '../../api/spec.ts';
import { JobCache } from '../../executors/job/cache.ts';
import { JobExecutor } from '../../executors/job/executor.ts';
import { hasExcess } from '../../executors/job/retention.ts';
import { isAtWork, isOver, runKey, type SeenJob, type SeenPod } from '../../executors/job/status/observed.ts';
import { type Warning, Warnings } from '../../executors/job/warnings.ts';
import { type ReconcileResult, WorkQueue } from '../../kube/queue.ts';
import { retryDelay, TaskGroup } from '../../kube/task-group.ts';
import type { Dependencies } from '../dependencies.ts';
import { finalize } from './cleanup.ts';
import { Keys } from './keys.ts';
import { type RunHost, RunReconciler } from './reconciler.ts';
import type { RunSnapshot } from './snapshot.ts';

interface Entry {
  /** Absent while the watches show only the run's Jobs. */
  snapshot?: RunSnapshot;
  jobs: JobCache;
  /** `busy` while an old reconciler ends, or the run's files are deleted. */
  worker: { state: 'none' } | { state: 'loaded'; reconciler: RunReconciler } | { state: 'busy'; tasks: TaskGroup };
  /** Its Jobs and pods may need a reconciler, even if the run is settled. */
  podsInDoubt: boolean;
  /** How many reconcilers it has had that broke. */
  breaks: number;
  /** The namespace of a run that is deleted, for as long as its pods hold its keys. */
  departedFrom?: string;
}

const PATIENT_BREAKS = 3;
/** Decisions made before the event loop gets a turn. */
const DECISIONS_AT_ONCE = 64;
/** Each costs the API server and a kubelet a connection, and on a busy cluster a second's delay is not what counts. */
const MOST_LISTENERS = 16;

export class RunController {
  readonly warnings = new Warnings();
  /** How many runs have a status to save. */
  readonly backlog = { size: 0 };
  readonly #deps: Dependencies;
  readonly #entries = new Map<string, Entry>();
  readonly #templates = new Map<string, DagTemplateSpec>();
  readonly #listeners = { free: MOST_LISTENERS };
  readonly #queue: WorkQueue;
  readonly #keys = new Keys(
    (runs) => {
      for (const id of runs) this.#requeue(this.#entries.get(id));
    },
    (namespace) => this.#entries.keys().filter((id) => id.startsWith(`${namespace}/`)),
  );

  constructor(deps: Dependencies) {
    this.#deps = deps;
    this.#queue = new WorkQueue({
      clock: deps.clock,
      concurrency: DECISIONS_AT_ONCE,
      work: (id) => this.#reconcile(id),
      onError: (error, id) => this.#reload(id, error),
    });
  }

  /** Once every watch has shown all that there is. */
  start(): void {
    for (const [id, { snapshot }] of this.#entries) {
      if (snapshot && !snapshot.settled && snapshot.revision > 0 && !snapshot.summary.deleting)
        this.#keys.expect(snapshot.request.namespace, id);
    }
    this.#queue.start();
  }

  /** Resolves once no request is in flight, and what was recorded is saved. */
  async stop(): Promise<void> {
    await this.#queue.stop();
    const ends = [...this.#entries.values()].map(({ worker }) => this.#end(worker, true));
    await Promise.all(ends);
  }

  *summaries(): Iterable<RunSummary> {
    for (const { snapshot } of this.#entries.values()) if (snapshot) yield snapshot.summary;
  }

  seeRun(snapshot: RunSnapshot): void {
    const id = runKey(snapshot.request);
    const entry = this.#entry(id);
    entry.snapshot = snapshot;
    if (entry.worker.state === 'loaded') entry.worker.reconciler.see(snapshot);
    this.#queue.add(id);
  }

  forgetRun({ request }: RunSnapshot): void {
    const id = runKey(request);
    const entry = this.#entry(id);
    void this.#end(entry.worker, false);
    Object.assign(entry, { snapshot: undefined, worker: { state: 'none' }, departedFrom: request.namespace });
    this.#tidy(id, entry, entry.jobs.jobs.keys());
    // That cancels its alarm.
    this.#queue.add(id);
  }

  seeJob(job: SeenJob): void {
    const entry = this.#entry(job.run);
    entry.jobs.setJob(job);
    // The watch of Jobs can be behind that of pods, by which the run has finished.
    this.#doubt(job.run, entry);
  }

  forgetJob({ run, name }: SeenJob): void {
    const entry = this.#entry(run);
    entry.jobs.deleteJob(name);
    this.#tidy(run, entry, [name]);
  }

  seePod(pod: SeenPod): void {
    const entry = this.#entry(pod.run);
    entry.jobs.setPod(pod);
    if (pod.ended) this.#releaseKeys(pod.run, entry);
    if (isAtWork(pod)) this.#doubt(pod.run, entry);
  }

  /** With the pod's last state, which may hold an outcome that nobody has seen yet. */
  forgetPod(pod: SeenPod): void {
    const entry = this.#entry(pod.run);
    entry.jobs.deletePod(pod);
    this.#tidy(pod.run, entry, [pod.job]);
  }

  seeWarning(warning: Warning): void {
    const names = this.warnings.add(warning);
    for (const { jobs } of this.#entries.values())
      for (const job of names) if (jobs.jobs.has(job)) jobs.onChange?.(job);
  }

  /** With no spec, the template is gone. */
  seeTemplate(namespace: string, name: string, spec: DagTemplateSpec | undefined): void {
    if (spec) this.#templates.set(`${namespace}/${name}`, spec);
    else this.#templates.delete(`${namespace}/${name}`);
    for (const entry of this.#entries.values()) {
      const { request, spec: own } = entry.snapshot ?? {};
      if (request?.namespace === namespace && own?.templateRef?.name === name) this.#requeue(entry);
    }
  }

  #entry(id: string): Entry {
    if (!this.#entries.has(id))
      this.#entries.set(id, { jobs: new JobCache(), worker: { state: 'none' }, podsInDoubt: true, breaks: 0 });
    return this.#entries.get(id)!;
  }

  #doubt(id: string, entry: Entry): void {
    if (entry.worker.state === 'loaded') return;
    entry.podsInDoubt = true;
    this.#queue.add(id);
  }

  #requeue(entry: Entry | undefined): void {
    if (entry?.worker.state === 'loaded') entry.worker.reconciler.requeue();
  }

  async #end(worker: Entry['worker'], flush: boolean): Promise<void> {
    if (worker.state === 'loaded') await worker.reconciler.end({ flush });
    if (worker.state === 'busy') await worker.tasks.end();
  }

  /** After a delete. A run that is settled or gone has no outcome left to record. */
  #tidy(id: string, entry: Entry, jobs: Iterable<string>): void {
    if (entry.worker.state !== 'loaded' && (entry.snapshot?.settled ?? true))
      for (const job of jobs) entry.jobs.dropDeleted(job);
    this.#releaseKeys(id, entry);
    if (!entry.snapshot && entry.jobs.jobs.size === 0) this.#entries.delete(id);
  }

  /** A deleted run leaves the queues at once, but holds its keys until its pods have ended. */
  #releaseKeys(id: string, entry: Entry): void {
    const namespace = entry.departedFrom;
    if (namespace !== undefined && !this.#keys.withdraw(namespace, id, () => !entry.jobs.pods().every(isOver)))
      entry.departedFrom = undefined;
  }

  #reconcile(id: string): ReconcileResult {
    const entry = this.#entries.get(id);
    const snapshot = entry?.snapshot;
    if (!entry || !snapshot || entry.worker.state === 'busy') return undefined;
    if (snapshot.summary.deleting) return this.#finalize(id, entry, snapshot);
    const needed = !snapshot.settled || (snapshot.expiresAt ?? Infinity) <= this.#deps.clock.now();
    if (entry.worker.state === 'none') {
      const untidy = entry.podsInDoubt && (entry.jobs.pods().some(isAtWork) || hasExcess(entry.jobs.jobs));
      entry.podsInDoubt = false;
      if (!needed && !untidy) return { wakeAt: snapshot.expiresAt };
      const fresh = snapshot.revision === 0 && entry.breaks === 0;
      entry.worker = {
        state: 'loaded',
        reconciler: new RunReconciler(this.#deps, snapshot, this.#hostFor(id, entry, snapshot), fresh),
      };
    }
    const { reconciler } = entry.worker;
    const result = reconciler.reconcile();
    if (needed || !reconciler.isDone(snapshot)) return result;
    entry.worker = { state: 'none' };
    void reconciler.end({ flush: false });
    return { wakeAt: snapshot.expiresAt };
  }

  #hostFor(id: string, entry: Entry, { request: { namespace } }: RunSnapshot): RunHost {
    const { agentImage, metrics } = this.#deps;
    const options = {
      agentImage,
      cache: entry.jobs,
      listeners: this.#listeners,
      warning: (object: string) => this.warnings.about(namespace, object),
      onSchedulingDelay: (ms: number) => metrics.schedulingDelay(ms / 1000),
    };
    return {
      backlog: this.backlog,
      queuePosition: (key, since) => this.#keys.position(namespace, id, key, since),
      template: (template) => this.#templates.get(`${namespace}/${template}`),
      claim: (claims) => entry.snapshot && this.#keys.claim(namespace, id, claims),
      executorFor: (host) => new JobExecutor(host, options),
      enqueue: () => this.#queue.add(id),
      onSuperseded: () => this.#reload(id),
    };
  }

  /** What the run's reconciler has in memory cannot be trusted. */
  #reload(id: string, error?: unknown): void {
    const entry = this.#entries.get(id);
    if (!entry?.snapshot) return;
    const { namespace, name } = entry.snapshot.request;
    if (error) this.#deps.log.error({ namespace, run: name, err: error }, 'the run is loaded again after a fault');
    // A run that cannot be loaded must not keep its namespace from every key.
    if (entry.breaks >= PATIENT_BREAKS) this.#keys.withdraw(namespace, id, () => true);
    this.#unload(id, entry, (tasks) => tasks.sleep(entry.breaks++ === 0 ? 0 : retryDelay(entry.breaks)));
  }

  /** Ends the run's reconciler, does `work` with none about, and looks at the run again. */
  #unload(id: string, entry: Entry, work: (tasks: TaskGroup) => Promise<void>): void {
    const { worker, snapshot } = entry;
    if (worker.state === 'busy') return;
    const tasks = new TaskGroup(
      this.#deps,
      { namespace: snapshot!.request.namespace, run: snapshot!.request.name },
      () => {
        Object.assign(entry, { worker: { state: 'none' }, podsInDoubt: true });
        this.#queue.add(id);
      },
    );
    entry.worker = { state: 'busy', tasks };
    tasks.start('unload the run', async () => {
      await this.#end(worker, false);
      await work(tasks);
    });
  }

  #finalize(id: string, entry: Entry, { request: run, holdsFiles }: RunSnapshot): void {
    entry.departedFrom = run.namespace;
    this.#releaseKeys(id, entry);
    if (entry.worker.state === 'none' && !holdsFiles) return;
    this.#unload(id, entry, async (tasks) => {
      if (holdsFiles) await finalize({ deps: this.#deps, run, tasks });
      if (entry.snapshot) entry.snapshot = { ...entry.snapshot, holdsFiles: false };
    });
  }
}
