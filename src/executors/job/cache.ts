import type { SeenJob, SeenPod } from './status/observed.ts';

export interface CachedJob {
  /** Absent until the watch shows it, and after it is deleted. */
  readonly job?: SeenJob;
  /** By name. A deleted pod stays until it is dropped, since it may hold an outcome. */
  readonly pods: ReadonlyMap<string, SeenPod>;
}

/** One run's Jobs and pods, as the watches show them. It outlives any one load of the run. */
export class JobCache {
  readonly #jobs = new Map<string, { job?: SeenJob; pods: Map<string, SeenPod> }>();
  /** Told of each change, with the pod that changed and how it was before. */
  onChange: ((job: string, pod?: SeenPod, before?: SeenPod) => void) | undefined;

  get jobs(): ReadonlyMap<string, CachedJob> {
    return this.#jobs;
  }

  pods(): IteratorObject<SeenPod> {
    return this.#jobs.values().flatMap(({ pods }) => pods.values());
  }

  setJob(job: SeenJob): void {
    const entry = this.#entry(job.name);
    // Most changes to a Job are to counts that no decision uses.
    if (JSON.stringify(entry.job) === JSON.stringify(job)) return;
    entry.job = job;
    this.onChange?.(job.name);
  }

  deleteJob(name: string): void {
    this.#entry(name).job = undefined;
    this.onChange?.(name);
  }

  setPod(pod: SeenPod): void {
    const { pods } = this.#entry(pod.job);
    const before = pods.get(pod.name);
    pods.set(pod.name, pod);
    this.onChange?.(pod.job, pod, before);
  }

  /** With the pod's last state. */
  deletePod(pod: SeenPod): void {
    this.setPod({ ...pod, gone: true });
  }

  /** For a Job that has no outcome left to record. */
  dropDeleted(name: string): void {
    const { job, pods } = this.#entry(name);
    for (const pod of pods.values()) if (pod.gone) pods.delete(pod.name);
    if (!job && pods.size === 0) this.#jobs.delete(name);
  }

  #entry(name: string): { job?: SeenJob; pods: Map<string, SeenPod> } {
    if (!this.#jobs.has(name)) this.#jobs.set(name, { pods: new Map() });
    return this.#jobs.get(name)!;
  }
}
