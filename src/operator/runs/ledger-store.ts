/** Loads a run's ledger from the cluster, and saves it with the status. */
import { ANNOTATIONS, LABELS } from '../../api/names.ts';
import type { DagJob, Metadata } from '../../api/objects.ts';
import type { Reason } from '../../api/reasons.ts';
import type { DagJobStatus, StoredLedger } from '../../api/status.ts';
import { ApiError } from '../../kube/errors.ts';
import { CONFIG_MAPS, DAG_JOBS, JOBS, PODS } from '../../kube/resources.ts';
import { Ledger } from '../../ledger/ledger.ts';
import {
  applyJournal,
  decodeLedger,
  encodeJournal,
  encodeLedger,
  LEDGER_FORMAT,
  NewerFormatError,
  PAGE_KEY,
} from '../../ledger/stored.ts';
import { ownedMetadata } from '../../executors/job/manifests/job.ts';
import { ownedName, type RunIdentity } from '../../api/object-names.ts';
import type { Api } from '../dependencies.ts';

/** Each load skips this many revisions, so that its first save outdates any journal that it did not see. */
const REVISION_GAP = 1000;
const JOURNAL = { records: 120, bytes: 24 * 1024 };

/** Someone else has written the status, or the run is gone. What is in memory no longer counts. */
export class SupersededError extends Error {}

export class DamagedError extends Error {}

type Carrier = { metadata: Metadata; spec: { template?: { metadata: Metadata } } };

/** Not every 409: a busy ResourceQuota answers a create with `Conflict`. */
export function ignoreExisting(error: unknown): void {
  if (!(error instanceof ApiError && error.reason === 'AlreadyExists')) throw error;
}

export class LedgerStore {
  readonly ledger: Ledger;
  /** The revision in the cluster. */
  saved: number;
  readonly #api: Api;
  readonly #run: RunIdentity;
  #pages: string[];
  #unpaged: Set<string>;
  /** Each key that status does not have yet, with the revision that it first could be in. */
  readonly #unsaved = new Map<string, number>();
  /** The records of writes whose answer was lost, by revision. */
  readonly #doubtful = new Map<number, string | undefined>();
  #fenced = false;

  /** With no ledger, one that starts empty. */
  constructor(api: Api, run: RunIdentity, status: DagJobStatus | undefined, ledger = new Ledger()) {
    this.#api = api;
    this.#run = run;
    this.ledger = ledger;
    this.saved = status?.revision ?? 0;
    this.#pages = ledger.source ? (status?.ledger?.pages ?? []) : [];
    this.#unpaged = ledger.changed;
    ledger.changed = new Set();
    ledger.epoch = this.saved;
    ledger.revision = this.saved === 0 ? 0 : this.saved + REVISION_GAP;
  }

  /** Throws `DamagedError` if what is stored cannot be read. */
  static async load(api: Api, run: RunIdentity, status: DagJobStatus | undefined): Promise<LedgerStore> {
    if (!status?.ledger) return new LedgerStore(api, run, status);
    const pages: string[] = [];
    for (const name of status.ledger.pages ?? []) {
      const page = await api.get<{ binaryData?: Record<string, string> }>(CONFIG_MAPS, run.namespace, name);
      if (!page?.binaryData?.[PAGE_KEY]) throw new DamagedError(`ConfigMap ${name} is gone`);
      pages.push(page.binaryData[PAGE_KEY]);
    }
    const labelSelector = `${LABELS.runUid}=${run.uid},${LABELS.revision}>${status.revision ?? 0}`;
    const carriers = (
      await Promise.all([JOBS, PODS].map((kind) => api.list<Carrier>(kind, run.namespace, { labelSelector })))
    ).flat();
    const revisionOf = ({ metadata }: Carrier): number => Number(metadata.labels![LABELS.revision]);
    const newest = carriers.sort((a, b) => revisionOf(b) - revisionOf(a))[0];
    try {
      const store = new LedgerStore(api, run, status, decodeLedger(status.ledger, pages));
      if (newest)
        applyJournal(store.ledger, (newest.spec.template ?? newest).metadata.annotations?.[ANNOTATIONS.journal] ?? '');
      return store;
    } catch (error) {
      throw error instanceof NewerFormatError ? error : new DamagedError((error as Error).message);
    }
  }

  get dirty(): boolean {
    return this.ledger.changed.size > 0 || this.#unsaved.size > 0;
  }

  /** All that status lacks, to ride on Jobs that are created now. Undefined if status must be saved first. */
  journal(): { revision: number; text: string } | undefined {
    const { ledger } = this;
    if (!this.#fenced || ledger.changed.size + this.#unsaved.size > JOURNAL.records) return undefined;
    if (ledger.revision - this.saved >= REVISION_GAP / 2 || ledger.changed.has('source') || this.#unsaved.has('source'))
      return undefined;
    const revision = this.#nextRevision();
    const text = encodeJournal(ledger, this.#unsaved.keys());
    return text.length > JOURNAL.bytes ? undefined : { revision, text };
  }

  /** `header` is undefined for a run that has no ledger, or one to leave as it is. */
  async save(
    status: DagJobStatus,
    header: Omit<StoredLedger, 'format' | 'pages' | 'records'> | undefined,
  ): Promise<void> {
    const revision = this.#nextRevision();
    const { records, newPages, compacted } = encodeLedger(this.ledger, this.#unpaged, this.#pages.length);
    const added = newPages.map((page) => ownedName(this.#run, 'status', page));
    const pages = [...(compacted ? [] : this.#pages), ...added];
    for (const [at, name] of added.entries()) {
      const page = {
        metadata: ownedMetadata(this.#run, name),
        immutable: true,
        binaryData: { [PAGE_KEY]: newPages[at] },
      };
      await this.#api.create(CONFIG_MAPS, this.#run.namespace, page, { metadataOnly: true }).catch(ignoreExisting);
    }
    const ledger = header
      ? { ...header, format: LEDGER_FORMAT, pages: pages.length > 0 ? pages : undefined, records }
      : status.ledger;
    await this.#write({ ...status, revision, ledger });

    const dropped = this.#pages.filter((name) => !pages.includes(name));
    this.#pages = pages;
    for (const [key, since] of this.#unsaved) if (since <= revision) this.#unsaved.delete(key);
    if (added.length > 0) this.#unpaged = new Set(this.#unsaved.keys());
    // One that stays behind goes with the run.
    for (const name of dropped) await this.#api.delete(CONFIG_MAPS, this.#run.namespace, name).catch(() => {});
  }

  /** Changes only the words of the status, for when a page or the whole of it is refused. */
  async explain(message: string): Promise<void> {
    const { namespace, name, uid } = this.#run;
    const patch = [
      { op: 'test', path: '/metadata/uid', value: uid },
      { op: 'test', path: '/status/revision', value: this.saved },
      { op: 'add', path: '/status/reason', value: 'ApiUnavailable' satisfies Reason },
      { op: 'add', path: '/status/message', value: message.slice(0, 512) },
    ];
    await this.#api
      .patch(DAG_JOBS, namespace, name, patch, { type: 'json', subresource: 'status', metadataOnly: true })
      .catch(() => {});
  }

  #nextRevision(): number {
    const revision = ++this.ledger.revision;
    for (const key of this.ledger.changed) {
      this.#unsaved.set(key, revision);
      this.#unpaged.add(key);
    }
    this.ledger.changed.clear();
    return revision;
  }

  /** Tests the revision and not the resource version, so that an edit of the spec is no conflict. */
  async #write(status: DagJobStatus): Promise<void> {
    const { namespace, name, uid } = this.#run;
    const patch = [
      { op: 'test', path: '/metadata/uid', value: uid },
      { op: 'test', path: '/status/revision', value: this.saved },
      { op: 'replace', path: '/status', value: status },
    ];
    try {
      this.#doubtful.set(status.revision!, status.ledger?.records);
      await this.#api.patch(DAG_JOBS, namespace, name, patch, {
        type: 'json',
        subresource: 'status',
        metadataOnly: true,
      });
    } catch (error) {
      if (!(error instanceof ApiError) || (error.status !== 422 && error.status !== 404)) throw error;
      const live = await this.#api.get<DagJob>(DAG_JOBS, namespace, name);
      const { revision = 0, ledger } = live?.status ?? {};
      const ours =
        revision === this.saved || (this.#doubtful.has(revision) && this.#doubtful.get(revision) === ledger?.records);
      if (live?.metadata.uid !== uid || !ours) throw new SupersededError(error.message);
      this.saved = revision;
      throw error;
    }
    this.saved = status.revision!;
    this.#doubtful.clear();
    this.#fenced = true;
  }
}
