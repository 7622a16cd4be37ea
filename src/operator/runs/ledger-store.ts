/** Loads a run's ledger from the cluster, and saves it with the status. */
import { ownedMetadata, ownedName, type RunIdentity } from '../../api/object-names.ts';
import type { DagJob } from '../../api/objects.ts';
import type { Reason } from '../../api/reasons.ts';
import type { DagJobStatus, StoredLedger } from '../../api/status.ts';
import { ApiError, ignoreExisting } from '../../kube/errors.ts';
import { CONFIG_MAPS, DAG_JOBS } from '../../kube/resources.ts';
import { Ledger } from '../../ledger/ledger.ts';
import {
  type DecodedLedger,
  decodeLedger,
  encodeJournal,
  encodeLedger,
  type Journal,
  LEDGER_FORMAT,
  NewerFormatError,
  PAGE_KEY,
} from '../../ledger/stored.ts';
import type { Dependencies } from '../dependencies.ts';
import { JournalMap, journalsOnJobs } from './journal.ts';

/** Each load skips this many revisions, so that its first save outdates any journal that it did not see. */
const REVISION_GAP = 1000;
/** A journal on a Job is sent again with every change to its pods. */
const ON_A_JOB = { records: 120, bytes: 24 * 1024 };
const IN_A_CONFIG_MAP = { records: 1000, bytes: 256 * 1024 };

/** Someone else has written the status, or the run is gone. What is in memory no longer counts. */
export class SupersededError extends Error {}

export class DamagedError extends Error {}

export type LedgerHeader = Omit<StoredLedger, 'format' | 'pages' | 'journal' | 'records'>;

export class LedgerStore {
  readonly ledger: Ledger;
  /** The revision in the cluster. */
  saved: number;
  /** The revision of this load's first save. Until then it has not shown that it is the leader. */
  term: number | undefined;
  readonly #deps: Dependencies;
  readonly #run: RunIdentity;
  /** The ConfigMaps that the saved status names, and those of them that are pages in today's format. */
  #named: string[];
  #pages: string[];
  #unpaged: Set<string>;
  /** Each key that status does not have yet, with the revision that it first could be in. */
  readonly #unsaved = new Map<string, number>();
  /** The records of writes whose answer was lost, by revision. */
  readonly #doubtful = new Map<number, string | undefined>();
  /** `ready` once a status that names it has been saved since it was taken over. */
  #journal: { map: JournalMap; ready: boolean } | undefined;

  /** With no ledger, one that starts empty. */
  constructor(
    deps: Dependencies,
    run: RunIdentity,
    status: DagJobStatus | undefined,
    decoded?: DecodedLedger,
    map?: JournalMap,
  ) {
    const { pages = [], journal } = (decoded && status?.ledger) ?? {};
    this.#deps = deps;
    this.#run = run;
    this.ledger = decoded?.ledger ?? new Ledger();
    this.saved = status?.revision ?? 0;
    this.#named = [...pages, ...(journal ? [journal] : [])];
    this.#pages = decoded?.unpaged ? pages : [];
    this.#unpaged = decoded?.unpaged ?? new Set();
    this.#journal = map && { map, ready: false };
    this.ledger.epoch = this.saved;
    this.ledger.revision = this.saved === 0 ? 0 : this.saved + REVISION_GAP;
  }

  /** Throws `DamagedError` if what is stored cannot be read. */
  static async load(deps: Dependencies, run: RunIdentity, status: DagJobStatus): Promise<LedgerStore> {
    const { ledger: stored, revision: saved = 0 } = status;
    if (!stored) return new LedgerStore(deps, run, status);
    if (stored.format > LEDGER_FORMAT) throw new NewerFormatError(stored.format);
    const pages: string[] = [];
    for (const name of stored.pages ?? []) {
      const page = await deps.api.get<{ binaryData?: Record<string, string> }>(CONFIG_MAPS, run.namespace, name);
      if (!page?.binaryData?.[PAGE_KEY]) throw new DamagedError(`ConfigMap ${name} is gone`);
      pages.push(page.binaryData[PAGE_KEY]);
    }
    const map = stored.journal === undefined ? undefined : new JournalMap(deps, run);
    const journals = [await map?.takeOver(), ...(await journalsOnJobs(deps.api, run, saved))].filter(
      (one) => one !== undefined,
    );
    const [newest] = journals.filter(({ revision }) => revision > saved).sort((a, b) => b.revision - a.revision);
    try {
      return new LedgerStore(deps, run, status, decodeLedger(stored, pages, newest?.text), map);
    } catch (error) {
      throw new DamagedError((error as Error).message);
    }
  }

  get dirty(): boolean {
    return this.ledger.changed.size > 0 || this.#unsaved.size > 0;
  }

  /** All that status lacks. Undefined if that is more than `most`, or status must be saved first. */
  journal(most = ON_A_JOB): Journal | undefined {
    const { ledger } = this;
    if (this.term === undefined || ledger.changed.size + this.#unsaved.size > most.records) return undefined;
    if (ledger.revision - this.saved >= REVISION_GAP / 2 || ledger.changed.has('source') || this.#unsaved.has('source'))
      return undefined;
    const revision = this.#nextRevision();
    const text = encodeJournal(ledger, this.#unsaved.keys());
    return text.length > most.bytes ? undefined : { revision, text };
  }

  /** Writes all that status lacks to the journal's ConfigMap. False if status must be saved, which gets that ready for next time. */
  async commit(): Promise<boolean> {
    const kept = (this.#journal ??= { map: new JournalMap(this.#deps, this.#run), ready: false });
    const journal = kept.ready ? this.journal(IN_A_CONFIG_MAP) : undefined;
    if (!journal) return false;
    const written = await kept.map.write(journal);
    kept.ready &&= written;
    return written;
  }

  /** `header` is undefined for a run that has no ledger, or one to leave as it is. */
  async save(status: DagJobStatus, header: LedgerHeader | undefined): Promise<void> {
    const { api } = this.#deps;
    const revision = this.#nextRevision();
    const { records, newPages, compacted } = encodeLedger(this.ledger, this.#unpaged, this.#pages.length);
    const added = newPages.map((page) => ownedName(this.#run, 'status', page));
    const pages = [...(compacted ? [] : this.#pages), ...added];
    if (this.ledger.run.state === 'Finished') this.#journal = undefined;
    const journal = this.#journal;
    for (const [at, name] of added.entries()) {
      const page = {
        metadata: ownedMetadata(this.#run, name),
        immutable: true,
        binaryData: { [PAGE_KEY]: newPages[at] },
      };
      await api.create(CONFIG_MAPS, this.#run.namespace, page, { metadataOnly: true }).catch(ignoreExisting);
    }
    // It only saves time, so the run goes on without one, as under a full quota.
    if (journal && !journal.map.held) await journal.map.create().catch(() => {});
    const held = journal?.map.held ?? false;
    const ledger = header
      ? {
          ...header,
          format: LEDGER_FORMAT,
          pages: pages.length > 0 ? pages : undefined,
          journal: journal?.map.name,
          records,
        }
      : status.ledger;
    await this.#write({ ...status, revision, ledger });

    if (journal) journal.ready = held && journal.map.held;
    const named = [...pages, ...(journal ? [journal.map.name] : [])];
    const dropped = header ? this.#named.filter((name) => !named.includes(name)) : [];
    [this.#pages, this.#named] = [pages, named];
    for (const [key, since] of this.#unsaved) if (since <= revision) this.#unsaved.delete(key);
    if (added.length > 0) this.#unpaged = new Set(this.#unsaved.keys());
    // One that stays behind goes with the run.
    for (const name of dropped) await api.delete(CONFIG_MAPS, this.#run.namespace, name).catch(() => {});
  }

  /** Changes only the words of the status, for when a page or the whole of it is refused. */
  async explain(message: string): Promise<void> {
    await this.#patch([
      { op: 'add', path: '/status/reason', value: 'ApiUnavailable' satisfies Reason },
      { op: 'add', path: '/status/message', value: message.slice(0, 512) },
    ]).catch(() => {});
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
  async #patch(changes: object[]): Promise<void> {
    const { namespace, name, uid } = this.#run;
    const tests = [
      { op: 'test', path: '/metadata/uid', value: uid },
      { op: 'test', path: '/status/revision', value: this.saved },
    ];
    const options = { type: 'json', subresource: 'status', metadataOnly: true } as const;
    await this.#deps.api.patch(DAG_JOBS, namespace, name, [...tests, ...changes], options);
  }

  async #write(status: DagJobStatus): Promise<void> {
    const { namespace, name, uid } = this.#run;
    try {
      this.#doubtful.set(status.revision!, status.ledger?.records);
      await this.#patch([{ op: 'replace', path: '/status', value: status }]);
    } catch (error) {
      if (!(error instanceof ApiError) || (error.status !== 422 && error.status !== 404)) throw error;
      const live = await this.#deps.api.get<DagJob>(DAG_JOBS, namespace, name);
      const { revision = 0, ledger } = live?.status ?? {};
      const ours =
        revision === this.saved || (this.#doubtful.has(revision) && this.#doubtful.get(revision) === ledger?.records);
      if (live?.metadata.uid !== uid || !ours) throw new SupersededError(error.message);
      this.saved = revision;
      throw error;
    }
    this.saved = status.revision!;
    this.term ??= this.saved;
    this.#doubtful.clear();
  }
}
