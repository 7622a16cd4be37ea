/** All the runs that this operator has: hands each what the watches show, and gives a driver to those that need one. */
import type { RunSummary } from '../../api/run-summary.ts';
import type { DagTemplateSpec } from '../../api/spec.ts';
import { type ObservedJob, noJobFacts } from '../../engine/observed.ts';
import { type Claim, KeyBook } from '../../engine/policies/concurrency.ts';
import { isAtWork, runKey, type SeenJob, type SeenPod } from '../../executors/job/status/observed.ts';
import { finalize } from './cleanup.ts';
import { Driver } from './reconciler.ts';
import { TaskGroup, retryDelay } from '../../kube/task-group.ts';
import type { RunSnapshot } from './snapshot.ts';
import { type Warning, Warnings } from '../../executors/job/warnings.ts';
import type { Dependencies } from '../dependencies.ts';

interface Entry {
  /** Absent while the watches show only the run's Jobs. */
  snapshot?: RunSnapshot;
  jobs: Map<string, ObservedJob>;
  driver?: Driver;
  /** While an old driver ends, or the run's files are deleted. */
  busy?: TaskGroup;
  /** How many drivers it has had that broke. */
  breaks: number;
  cancelAlarm?: () => void;
  /** The namespace of a run that is deleted, for as long as its pods hold its keys. */
  departedFrom?: string;
}

const PATIENT_BREAKS = 3;

function exits(pod: SeenPod | undefined): number {
  return pod?.containers.filter(({ state }) => state === 'ended').length ?? 0;
}

function podsOf({ jobs }: Entry): IteratorObject<SeenPod> {
  return jobs.values().flatMap(({ pods }) => pods.values());
}

export class Runs {
  readonly warnings = new Warnings();
  /** How many runs have a status to save. */
  readonly backlog = { size: 0 };
  readonly #deps: Dependencies;
  readonly #entries = new Map<string, Entry>();
  readonly #templates = new Map<string, DagTemplateSpec>();
  readonly #keys = new KeyBook();
  /** Runs that may hold keys but are not loaded yet, by namespace. Nobody there gets a key until none is left. */
  readonly #unloaded = new Map<string, Set<string>>();
  #started = false;

  constructor(deps: Dependencies) {
    this.#deps = deps;
  }

  /** Once every watch has shown all that there is. */
  start(): void {
    this.#started = true;
    for (const [id, { snapshot }] of this.#entries) {
      if (!snapshot || snapshot.settled || snapshot.revision === 0 || snapshot.summary.deleting) continue;
      const { namespace } = snapshot.request;
      this.#unloaded.set(namespace, (this.#unloaded.get(namespace) ?? new Set()).add(id));
    }
    for (const entry of this.#entries.values()) this.#tend(entry, true);
  }

  /** Resolves once no request is in flight, and what was recorded is saved. */
  async stop(): Promise<void> {
    this.#started = false;
    const ends = [...this.#entries.values()].map((entry) => {
      entry.cancelAlarm?.();
      return Promise.all([entry.driver?.end({ flush: true }), entry.busy?.end()]);
    });
    await Promise.all(ends);
  }

  *summaries(): Iterable<RunSummary> {
    for (const { snapshot } of this.#entries.values()) if (snapshot) yield snapshot.summary;
  }

  seeRun(snapshot: RunSnapshot): void {
    const entry = this.#entry(runKey(snapshot.request));
    entry.snapshot = snapshot;
    entry.driver?.see(snapshot);
    this.#tend(entry);
  }

  forgetRun({ request }: RunSnapshot): void {
    const id = runKey(request);
    const entry = this.#entries.get(id);
    if (!entry) return;
    entry.cancelAlarm?.();
    void entry.busy?.end();
    void entry.driver?.end({ flush: false });
    entry.snapshot = entry.driver = entry.busy = undefined;
    entry.departedFrom = request.namespace;
    for (const job of entry.jobs.keys()) this.#prune(id, entry, job);
    this.#releaseKeys(id, entry);
    if (entry.jobs.size === 0) this.#entries.delete(id);
  }

  seeJob(job: SeenJob): void {
    const entry = this.#entry(job.run);
    const seen = this.#jobFacts(entry, job.name);
    // Most changes to a Job are to counts that no decision uses.
    if (JSON.stringify(seen.job) === JSON.stringify(job)) return;
    Object.assign(seen, { job, knownAt: undefined });
    entry.driver?.requeue(job.name);
  }

  forgetJob({ run, name }: SeenJob): void {
    this.#forget(run, name, (seen) => Object.assign(seen, { job: undefined, knownAt: undefined }));
  }

  seePod(pod: SeenPod): void {
    const entry = this.#entry(pod.run);
    const { pods } = this.#jobFacts(entry, pod.job);
    const before = pods.get(pod.name);
    // A live read may have been ahead of the watch.
    if (!before?.ended || pod.ended) pods.set(pod.name, pod);
    if (entry.driver) entry.driver.seePod(pod.job, exits(pod) > exits(before));
    else if (isAtWork(pod)) this.#tend(entry, true);
    if (pod.ended) this.#releaseKeys(pod.run, entry);
  }

  /** With the pod's last state, which may hold an outcome that nobody has seen yet. */
  forgetPod(pod: SeenPod): void {
    this.#forget(pod.run, pod.job, ({ pods }) => pods.set(pod.name, { ...pod, gone: true }));
  }

  seeWarning(warning: Warning): void {
    const names = this.warnings.add(warning);
    for (const { jobs, driver } of this.#entries.values()) {
      for (const job of driver ? names : []) if (jobs.has(job)) driver!.requeue(job);
    }
  }

  /** With no spec, the template is gone. */
  seeTemplate(namespace: string, name: string, spec: DagTemplateSpec | undefined): void {
    if (spec) this.#templates.set(`${namespace}/${name}`, spec);
    else this.#templates.delete(`${namespace}/${name}`);
    for (const { snapshot, driver } of this.#entries.values()) {
      if (snapshot?.request.namespace === namespace && snapshot.spec?.templateRef?.name === name) driver?.requeue();
    }
  }

  #entry(id: string): Entry {
    if (!this.#entries.has(id)) this.#entries.set(id, { jobs: new Map(), breaks: 0 });
    return this.#entries.get(id)!;
  }

  #jobFacts({ jobs }: Entry, name: string): ObservedJob {
    if (!jobs.has(name)) jobs.set(name, noJobFacts());
    return Object.assign(jobs.get(name)!, { existed: true });
  }

  #forget(id: string, job: string, change: (seen: ObservedJob) => unknown): void {
    const entry = this.#entries.get(id);
    const seen = entry?.jobs.get(job);
    if (!entry || !seen) return;
    change(seen);
    if (entry.driver) entry.driver.requeue(job);
    else if (!entry.snapshot || entry.snapshot.settled) this.#prune(id, entry, job);
    this.#releaseKeys(id, entry);
  }

  /** For a run that has no outcome left to record. */
  #prune(id: string, entry: Entry, job: string): void {
    const seen = entry.jobs.get(job)!;
    for (const pod of seen.pods.values()) if (pod.gone) seen.pods.delete(pod.name);
    if (!seen.job && seen.pods.size === 0) entry.jobs.delete(job);
    if (!entry.snapshot && entry.jobs.size === 0) this.#entries.delete(id);
  }

  /** A deleted run leaves the queues at once, but holds its keys until its pods have ended. */
  #releaseKeys(id: string, entry: Entry): void {
    const namespace = entry.departedFrom;
    if (namespace === undefined) return;
    const held = this.#keys.held(namespace, id);
    const busy = held.size > 0 && podsOf(entry).some((pod) => !pod.ended && !pod.gone);
    if (!busy) entry.departedFrom = undefined;
    this.#claim(namespace, id, busy ? held : new Map());
  }

  #claim(namespace: string, id: string, claims: Map<string, Claim>): void {
    for (const other of this.#keys.publish(namespace, id, claims)) this.#entries.get(other)?.driver?.requeue();
    const unloaded = this.#unloaded.get(namespace);
    if (!unloaded?.delete(id) || unloaded.size > 0) return;
    this.#unloaded.delete(namespace);
    for (const { snapshot, driver } of this.#entries.values())
      if (snapshot?.request.namespace === namespace) driver?.requeue();
  }

  /** Starts or ends the run's driver, as its state asks. */
  #tend(entry: Entry, lookAtPods = false): void {
    const { snapshot, driver } = entry;
    if (!this.#started || !snapshot || entry.busy) return;
    if (snapshot.summary.deleting) return this.#finalize(entry, snapshot);
    const { clock } = this.#deps;
    const needed =
      !snapshot.settled ||
      (snapshot.expiresAt ?? Infinity) <= clock.now() ||
      (lookAtPods && podsOf(entry).some(isAtWork));
    if (driver && (needed || !driver.isDone(snapshot))) return;

    entry.cancelAlarm?.();
    entry.driver = needed ? this.#drive(entry, snapshot) : undefined;
    void driver?.end({ flush: false });
    if (!needed && snapshot.expiresAt !== undefined)
      entry.cancelAlarm = clock.after(snapshot.expiresAt - clock.now(), () => this.#tend(entry));
  }

  #drive(entry: Entry, snapshot: RunSnapshot): Driver {
    const { namespace, name } = snapshot.request;
    const id = runKey(snapshot.request);
    const { log } = this.#deps;
    const onBroken = (error?: unknown): void => {
      if (error) log.error({ namespace, run: name, err: error }, 'the run is loaded again after a fault');
      // A run that cannot be loaded must not keep its namespace from every key.
      if (entry.breaks >= PATIENT_BREAKS) this.#claim(namespace, id, this.#keys.held(namespace, id));
      this.#between(entry, snapshot, (tasks) => tasks.sleep(entry.breaks++ === 0 ? 0 : retryDelay(entry.breaks)));
    };
    const host = {
      jobs: entry.jobs,
      backlog: this.backlog,
      warning: (object: string) => this.warnings.about(namespace, object),
      line: (key: string, since: number) =>
        this.#unloaded.has(namespace) ? undefined : this.#keys.line(namespace, key, id, since),
      template: (template: string) => this.#templates.get(`${namespace}/${template}`),
      claim: (claims: Map<string, Claim>) => entry.snapshot && this.#claim(namespace, id, claims),
      onIdle: () => this.#tend(entry),
      onBroken,
    };
    return new Driver(this.#deps, snapshot, host, snapshot.revision === 0 && entry.breaks === 0);
  }

  /** Ends the run's driver, does `work` with no driver about, and looks at the run again. */
  #between(
    entry: Entry,
    { request: { namespace, name } }: RunSnapshot,
    work: (tasks: TaskGroup) => Promise<void>,
  ): void {
    if (entry.busy) return;
    const { driver } = entry;
    const tasks = new TaskGroup(this.#deps, { namespace, run: name }, () => {
      entry.busy = undefined;
      this.#tend(entry, true);
    });
    entry.busy = tasks;
    entry.driver = undefined;
    tasks.start('change drivers', async () => {
      await driver?.end({ flush: false });
      await work(tasks);
    });
  }

  #finalize(entry: Entry, snapshot: RunSnapshot): void {
    const { request: run, holdsFiles } = snapshot;
    entry.departedFrom = run.namespace;
    this.#releaseKeys(runKey(run), entry);
    if (!entry.driver && !holdsFiles) return;
    const deps = this.#deps;
    this.#between(entry, snapshot, async (tasks) => {
      if (holdsFiles) await finalize({ deps, run, tasks });
      if (entry.snapshot) entry.snapshot = { ...entry.snapshot, holdsFiles: false };
    });
  }
}
