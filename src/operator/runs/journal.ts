/** The journals of a run: the records that status lacks, left where a new leader will look. */
import { ANNOTATIONS, LABELS } from '../../api/names.ts';
import { ownedMetadata, ownedName, type RunIdentity } from '../../api/object-names.ts';
import type { Metadata } from '../../api/objects.ts';
import type { Api } from '../../kube/client.ts';
import { ignoreExisting, ignoreNotFound } from '../../kube/errors.ts';
import { CONFIG_MAPS, JOBS, PODS } from '../../kube/resources.ts';
import type { Journal } from '../../ledger/stored.ts';
import type { Dependencies } from '../dependencies.ts';

type Carrier = { metadata: Metadata; spec: { template?: { metadata: Metadata } } };
type Stored = { metadata: Metadata; data?: { revision?: string; text?: string } };

/** The journals on the run's Jobs and pods that are ahead of status. */
export async function journalsOnJobs(api: Api, run: RunIdentity, saved: number): Promise<Journal[]> {
  const labelSelector = `${LABELS.runUid}=${run.uid},${LABELS.revision}>${saved}`;
  const lists = await Promise.all(
    [JOBS, PODS].map((kind) => api.list<Carrier>(kind, run.namespace, { labelSelector })),
  );
  return lists.flat().map((carrier) => ({
    revision: Number(carrier.metadata.labels![LABELS.revision]),
    text: (carrier.spec.template ?? carrier).metadata.annotations?.[ANNOTATIONS.journal] ?? '',
  }));
}

/**
 * A ConfigMap for the journal of a large run, where a status write before each dispatch would take far longer than
 * a short task. Each write tests the version of the last, so taking it over shuts out an earlier leader.
 */
export class JournalMap {
  readonly name: string;
  readonly #deps: Dependencies;
  readonly #run: RunIdentity;
  #version: string | undefined;

  constructor(deps: Dependencies, run: RunIdentity) {
    this.name = ownedName(run, 'journal');
    this.#deps = deps;
    this.#run = run;
  }

  get held(): boolean {
    return this.#version !== undefined;
  }

  /** Gives what it holds. Write to it only after a status save that began later, which shows that no other leader has it. */
  async takeOver(): Promise<Journal | undefined> {
    const { api, clock } = this.#deps;
    const change = { data: { takenAt: `${clock.now()}` } };
    const stored = await api
      .patch<Stored>(CONFIG_MAPS, this.#run.namespace, this.name, change, { type: 'merge' })
      .catch(ignoreNotFound);
    this.#version = stored?.metadata.resourceVersion;
    return stored && { revision: Number(stored.data?.revision ?? 0), text: stored.data?.text ?? '' };
  }

  async create(): Promise<void> {
    const body = { metadata: ownedMetadata(this.#run, this.name) };
    await this.#deps.api.create(CONFIG_MAPS, this.#run.namespace, body, { metadataOnly: true }).catch(ignoreExisting);
    await this.takeOver();
  }

  /** False if it may not have been written. It must then be taken over again. */
  async write({ revision, text }: Journal): Promise<boolean> {
    const change = { metadata: { resourceVersion: this.#version }, data: { revision: `${revision}`, text } };
    this.#version = await this.#deps.api
      .patch<Stored>(CONFIG_MAPS, this.#run.namespace, this.name, change, { type: 'merge', metadataOnly: true })
      .then(
        ({ metadata }) => metadata.resourceVersion,
        () => undefined,
      );
    return this.held;
  }
}
