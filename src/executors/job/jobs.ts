/** The Jobs that one run has a use for: their records, their creation, and which of them need another look. */
import { jobName } from '../../api/object-names.ts';
import type { JobRecord } from '../../ledger/records.ts';
import { JOBS } from '../../kube/resources.ts';
import type { ExecutorHost } from '../executor.ts';
import type { JobCache } from './cache.ts';
import { heldId, heldUnits } from './held.ts';
import { Dispatcher } from './link/dispatcher.ts';
import { withJournal, type Workload } from './manifests/job.ts';
import type { RunSettings } from './manifests/settings.ts';
import { JobCreator } from './requests/creator.ts';
import { type Creation, track, type TrackedJob } from './tracked-job.ts';

export class Jobs {
  /** The Jobs about which anything is new, with a record or not. Whoever looks at one takes it out. */
  readonly changed = new Set<string>();
  readonly #host: ExecutorHost;
  readonly #cache: JobCache;
  readonly #agentImage: string;
  readonly #creator: JobCreator;
  readonly #tracked = new Map<string, TrackedJob>();
  #unsent: Workload[] = [];
  #made = 0;

  constructor(host: ExecutorHost, cache: JobCache, agentImage: string) {
    this.#host = host;
    this.#cache = cache;
    this.#agentImage = agentImage;
    this.#creator = new JobCreator(host, cache, (name, creation) =>
      this.update(name, (job) => {
        job.creation = creation;
        if (creation.state === 'sent' && !cache.jobs.get(name)?.job) job.knownAt = host.clock.now();
      }),
    );
    for (const [name, record] of host.run.ledger.jobs) this.#track(name, record, { state: 'sent' });
    for (const name of cache.jobs.keys()) this.changed.add(name);
  }

  get size(): number {
    return this.#tracked.size;
  }

  get settings(): RunSettings {
    const { ledger, observed } = this.#host.run;
    const run = this.#host.request();
    const sharesNode = observed.store?.sharesNode ?? false;
    return { run, labels: run.labels, agentImage: this.#agentImage, storage: ledger.source!.storage, sharesNode };
  }

  get(name: string): TrackedJob | undefined {
    return this.#tracked.get(name);
  }

  record(name: string): JobRecord {
    return this.#host.run.ledger.jobs.get(name)!;
  }

  /** Records a Job. It is sent at the next `send`. */
  add(stage: string, record: JobRecord, build: (name: string, settings: RunSettings) => Workload): TrackedJob {
    const { ledger } = this.#host.run;
    const name = jobName(this.#host.request(), stage, ledger.epoch, ++this.#made);
    this.#unsent.push(build(name, this.settings));
    ledger.setJob(name, record);
    return this.#track(name, record, { state: 'unsent' });
  }

  rewrite(name: string, record: JobRecord): void {
    if (JSON.stringify(record) !== JSON.stringify(this.record(name))) this.#host.run.ledger.setJob(name, record);
  }

  /** The Job holds nothing more. Whatever is left of it in the cluster is the sweeper's. */
  drop(name: string): void {
    const { creation, dispatcher } = this.#tracked.get(name)!;
    const { run, persistence } = this.#host;
    run.ledger.setJob(name, null);
    this.#tracked.delete(name);
    this.changed.add(name);
    if (creation.state === 'unsent') void this.#creator.abandon(name);
    if (creation.state === 'sending') persistence.afterSave(() => this.delete(name));
    if (dispatcher) persistence.afterSave(() => dispatcher.close(), 'no hurry');
  }

  /** For what a request has found out. */
  update(name: string, change: (job: TrackedJob) => unknown): void {
    const job = this.#tracked.get(name);
    if (!job) return;
    change(job);
    this.changed.add(name);
    this.#host.requeue();
  }

  /** A watch has shown a change to the Job, or to a pod of it. */
  seen(name: string, pod: boolean): void {
    const job = this.#tracked.get(name);
    if (job) job.knownAt = undefined;
    if (pod) this.#creator.born(name);
    this.changed.add(name);
  }

  /** A Job is created before status is saved if it can carry all that status lacks. Says whether there was any to send. */
  send(): boolean {
    const { persistence } = this.#host;
    const workloads = this.#unsent.splice(0);
    const create = (workload: Workload): void => {
      if (this.#tracked.has(workload.job.metadata.name)) this.#creator.add(workload);
    };
    const journal = workloads.length > 0 ? persistence.journal() : undefined;
    for (const workload of workloads) {
      if (journal) create({ ...workload, job: withJournal(workload.job, journal.revision, journal.text) });
      else persistence.afterSave(() => create(workload));
    }
    return workloads.length > 0;
  }

  delete(name: string): void {
    const { api, tasks } = this.#host;
    tasks.start(`delete ${name}`, async () => {
      await this.#creator.abandon(name);
      await tasks.retryForever('delete a Job', () => api.delete(JOBS, this.#host.request().namespace, name));
      const job = this.#tracked.get(name);
      if (!job) return;
      if (job.creation.state !== 'deleted') job.knownAt = undefined;
      job.creation = { state: 'deleted' };
      // While the watch still shows the Job, its delete will bring the next look.
      if (!this.#cache.jobs.get(name)?.job) this.update(name, () => {});
    });
  }

  #track(name: string, { kind }: JobRecord, creation: Creation): TrackedJob {
    const { ledger } = this.#host.run;
    const dispatcher =
      kind === 'shared'
        ? new Dispatcher(this.#host, {
            settings: () => this.settings,
            heldIds: () => heldUnits(ledger.jobs.get(name) ?? { held: {} }).map((unit) => heldId(ledger, unit)),
            onNews: () => this.update(name, () => {}),
          })
        : undefined;
    const job = track(name, creation, dispatcher);
    this.#tracked.set(name, job);
    this.changed.add(name);
    return job;
  }
}
