/** Removes what no attempt needs: a proxy that outlives the work, a Job that could still make a pod, and old Jobs and pods. */
import { JOBS, PODS } from '../../kube/resources.ts';
import type { ExecutorHost } from '../executor.ts';
import type { CachedJob, JobCache } from './cache.ts';
import { removeJob, stopPod } from './requests/pods.ts';
import { findExcess, mayHaveExcess, oldest } from './retention.ts';
import { isAtWork, type SeenJob, type SeenPod } from './status/observed.ts';

/** A pod normally ends within two seconds of its work. Stopping it sooner would only mark its Job as failed. */
const GRACE_MS = 8000;
const PRUNE_EVERY_MS = 1000;

export class Sweeper {
  readonly #host: ExecutorHost;
  readonly #cache: JobCache;
  /** For each Job that has a record, the pods that it has a use for. */
  readonly #inUse = new Map<string, Set<string>>();
  /** The pods that go on without being needed, with when each is to be stopped. */
  readonly #leftovers = new Map<string, { job: string; stopAt: number }>();
  readonly #changed = new Set<string>();
  #pruning: { state: 'done' | 'waiting'; at: number } | { state: 'due'; at: number } = { state: 'done', at: -Infinity };

  constructor(host: ExecutorHost, cache: JobCache) {
    this.#host = host;
    this.#cache = cache;
  }

  get idle(): boolean {
    return this.#leftovers.size === 0 && this.#changed.size === 0 && this.#pruning.state === 'done';
  }

  /** After a look at a Job. With no `inUse` it has no record. `done` are pods whose work is recorded, and that will end by themselves. */
  note(job: string, inUse: SeenPod[] | undefined, done: SeenPod[] = []): void {
    if (inUse) this.#inUse.set(job, new Set(inUse.map(({ name }) => name)));
    else this.#inUse.delete(job);
    for (const pod of done)
      if (isAtWork(pod)) this.#leftovers.set(pod.name, { job, stopAt: this.#host.clock.now() + GRACE_MS });
    this.#changed.add(job);
  }

  /** Gives when to call it again. */
  flush(): number {
    const now = this.#host.clock.now();
    for (const { job, stopAt } of this.#leftovers.values()) if (stopAt <= now) this.#changed.add(job);
    if (this.#changed.size > 0 && this.#pruning.state !== 'due' && mayHaveExcess(this.#cache.jobs))
      this.#pruning = { state: 'due', at: this.#pruning.at + PRUNE_EVERY_MS };
    for (const job of this.#changed) this.#sweep(job, now);
    this.#changed.clear();
    if (this.#pruning.state === 'due' && this.#pruning.at <= now)
      this.#pruning = { state: this.#prune() ? 'waiting' : 'done', at: now };
    const stops = this.#leftovers.values().map(({ stopAt }) => stopAt);
    return Math.min(this.#pruning.state === 'due' ? this.#pruning.at : Infinity, ...stops);
  }

  /** A quota on the number of objects counts finished ones too, so the run gives up its oldest, and those logs. */
  makeRoom(): void {
    const object = oldest(this.#spent());
    if (object && 'uid' in object) this.#deletePod(object);
    else if (object) this.#removeJob(object, []);
  }

  #sweep(name: string, now: number): void {
    const { api } = this.#host;
    const { namespace } = this.#host.request();
    const inUse = this.#inUse.get(name);
    const cached = this.#cache.jobs.get(name);
    if (!cached) return;
    for (const pod of cached.pods.values()) {
      // A pod that nobody has a record of is stopped at once, unless it has begun to end.
      const ending = pod.containers.some(({ state }) => state === 'ended');
      const { stopAt = now + (ending ? GRACE_MS : 0) } = this.#leftovers.get(pod.name) ?? {};
      this.#leftovers.delete(pod.name);
      if (inUse?.has(pod.name) || !isAtWork(pod)) continue;
      if (stopAt > now) this.#leftovers.set(pod.name, { job: name, stopAt });
      else this.#afterSave(`stop ${pod.name}`, () => stopPod(api, namespace, pod));
    }
    if (inUse) return;
    this.#cache.dropDeleted(name);
    // Kueue, having taken a Job's pod away, would give it another later.
    if (cached.job && !cached.job.end && cached.pods.size === 0)
      this.#afterSave(`delete ${name}`, () => api.delete(JOBS, namespace, name));
  }

  #spent(): CachedJob[] {
    return this.#cache.jobs
      .entries()
      .flatMap(([name, cached]) => (this.#inUse.has(name) ? [] : [cached]))
      .toArray();
  }

  /** True if more is to go once it has finished. */
  #prune(): boolean {
    const pods = this.#cache.pods().filter(({ job, name, gone }) => !gone && !this.#inUse.get(job)?.has(name));
    const excess = findExcess(this.#spent(), pods.toArray(), () => this.#podsWithFailures());
    for (const pod of excess.pods) this.#deletePod(pod);
    for (const { job, pods: kept } of excess.jobs) this.#removeJob(job, kept);
    return excess.pending;
  }

  #podsWithFailures(): Set<string> {
    const { plan, ledger, index } = this.#host.run;
    const failing = plan.tasks.filter((task) => index.tasks[task.index]!.tally.Failed > 0);
    const units = failing.flatMap(({ name }) => [...ledger.units(name)]);
    return new Set(units.flatMap(([, { phase, last }]) => (phase === 'Failed' ? (last?.pod ?? []) : [])));
  }

  #deletePod({ name, uid }: SeenPod): void {
    this.#afterSave(`delete ${name}`, () => this.#host.api.delete(PODS, this.#host.request().namespace, name, { uid }));
  }

  #removeJob(job: SeenJob, keptPods: SeenPod[]): void {
    this.#afterSave(`delete ${job.name}`, () => removeJob(this.#host.api, this.#host.request(), job, keptPods));
  }

  /** Evidence goes only once what it showed is saved. */
  #afterSave(what: string, request: () => Promise<unknown>): void {
    const { tasks, persistence } = this.#host;
    persistence.afterSave(() => tasks.start(what, () => tasks.retryForever(what, request)), 'no hurry');
  }
}
