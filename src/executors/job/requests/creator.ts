/** Sends a run's Jobs, a few at a time, and repeats each until the API server has taken it. */
import { LABELS } from '../../../api/names.ts';
import { ApiError, ignoreExisting } from '../../../kube/errors.ts';
import { CONFIG_MAPS, JOBS, PODS } from '../../../kube/resources.ts';
import { retryDelay } from '../../../kube/task-group.ts';
import type { ExecutorHost } from '../../executor.ts';
import type { JobCache } from '../cache.ts';
import type { Workload } from '../manifests/job.ts';
import { JOB_LABEL } from '../status/observed.ts';
import { refusalWait, type Wait } from '../status/waiting.ts';
import type { Creation } from '../tracked-job.ts';

/** Jobs that have no pod yet. A run that filled the Job controller's queue would hold up every other run. */
const MOST_UNBORN = 4;
/** A Job that has no pod by now is waiting for something else, such as quota. */
const BIRTH_PATIENCE_MS = 2000;

function troubleOf(error: unknown): Wait {
  const { message } = error as Error;
  const status = error instanceof ApiError ? error.status : 0;
  if (![400, 403, 413, 422].includes(status))
    return { reason: 'ApiUnavailable', message: `cannot create the Job: ${message}` };
  // A webhook or policy may answer with any of these codes, and may change its mind.
  return { ...refusalWait(message), final: status !== 403 && !message.includes('denied') };
}

export class JobCreator {
  readonly #host: ExecutorHost;
  readonly #cache: JobCache;
  readonly #onChange: (job: string, creation: Creation) => void;
  readonly #queue = new Map<string, Workload>();
  readonly #unborn = new Set<string>();
  /** What ends each Job's wait, for its pod or for another try. */
  readonly #sleepers = new Map<string, () => void>();
  readonly #abandoned = new Set<string>();

  constructor(host: ExecutorHost, cache: JobCache, onChange: (job: string, creation: Creation) => void) {
    this.#host = host;
    this.#cache = cache;
    this.#onChange = onChange;
  }

  add(workload: Workload): void {
    this.#queue.set(workload.job.metadata.name, workload);
    this.#pump();
  }

  /** The Job has a pod. */
  born(job: string): void {
    this.#sleepers.get(job)?.();
  }

  /** Resolves once no create for the Job is in flight or to come. */
  async abandon(job: string): Promise<void> {
    this.#queue.delete(job);
    this.#abandoned.add(job);
    this.born(job);
    await this.#host.tasks.finished(`create ${job}`);
    this.#abandoned.delete(job);
  }

  #pump(): void {
    for (const [job, workload] of this.#queue) {
      if (this.#unborn.size >= MOST_UNBORN) return;
      this.#queue.delete(job);
      this.#unborn.add(job);
      this.#host.tasks.start(`create ${job}`, () => this.#create(job, workload));
    }
  }

  #vacate(job: string): void {
    if (this.#unborn.delete(job)) this.#pump();
  }

  async #create(name: string, workload: Workload): Promise<void> {
    const { tasks } = this.#host;
    const wanted = (): boolean => !tasks.ended && !this.#abandoned.has(name);
    let doubtful = false;
    this.#onChange(name, { state: 'sending' });
    for (let failures = 0; wanted(); failures++) {
      const trouble: Wait | undefined = await this.#send(workload, doubtful).then(() => undefined, troubleOf);
      if (!trouble) break;
      doubtful ||= trouble.reason === 'ApiUnavailable';
      this.#vacate(name);
      this.#onChange(name, { state: 'sending', trouble });
      if (wanted()) await tasks.sleep(retryDelay(failures + 2), (wake) => this.#sleepers.set(name, wake));
    }
    if (wanted()) this.#onChange(name, { state: 'sent' });
    const queued = LABELS.kueueQueue in workload.job.metadata.labels;
    if (wanted() && this.#unborn.has(name) && !this.#cache.jobs.get(name)?.pods.size && !queued)
      await tasks.sleep(BIRTH_PATIENCE_MS, (wake) => this.#sleepers.set(name, wake));
    this.#sleepers.delete(name);
    this.#vacate(name);
  }

  /** The name is the lock: "already exists" means that an earlier try got through. */
  async #send({ job, payload }: Workload, doubtful: boolean): Promise<void> {
    const { api } = this.#host;
    const { namespace } = this.#host.request();
    if (doubtful) {
      // An earlier try may have got through and been deleted since, which would leave the name free to run twice.
      const { name } = job.metadata;
      const exists = await api.get(JOBS, namespace, name, { metadataOnly: true });
      const pods = await api.list(PODS, namespace, { labelSelector: `${JOB_LABEL}=${name}`, metadataOnly: true });
      if (exists || pods.length > 0 || this.#cache.jobs.has(name)) return;
    }
    if (payload) {
      const files = { metadata: job.metadata, immutable: true, data: payload };
      await api.create(CONFIG_MAPS, namespace, files, { metadataOnly: true }).catch(ignoreExisting);
    }
    await api.create(JOBS, namespace, job, { metadataOnly: true, strict: true }).catch(ignoreExisting);
  }
}
