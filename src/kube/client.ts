import type { Readable } from 'node:stream';
import { attach, type Attachment, type AttachOptions } from './attach.ts';
import { type ConfigSource, Credentials } from './credentials.ts';
import { ApiError, ignoreNotFound } from './errors.ts';
import { lines } from './lines.ts';
import { PODS, type Resource, pathOf } from './resources.ts';
import { type Call, Transport, type TransportOptions } from './transport.ts';

export { ApiError };

/** The requests that a run's controller makes. The simulator answers them too. */
export type Api = Pick<Kube, 'get' | 'list' | 'create' | 'patch' | 'delete' | 'deleteAll' | 'logs' | 'attach'>;

export type ConnectOptions = ConfigSource & TransportOptions;
export type Selectors = { labelSelector?: string | undefined; fieldSelector?: string | undefined };
export type ReadOptions = { metadataOnly?: boolean; signal?: AbortSignal | undefined };
/** With `strict`, a field that the server does not know is an error, where it would otherwise be dropped. */
export type WriteOptions = ReadOptions & { dryRun?: boolean; strict?: boolean; subresource?: string };
export type PatchOptions = WriteOptions & { type: keyof typeof PATCH_TYPES };
export type Page<T> = { items: T[]; metadata: { resourceVersion: string; continue?: string } };
export type WatchEvent<T> = { type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK'; object: T };
export type WatchOptions = Selectors & { resourceVersion: string; seconds: number; signal?: AbortSignal };
export type LogOptions = {
  container: string;
  tailLines?: number | undefined;
  limitBytes?: number | undefined;
  follow?: boolean | undefined;
  signal?: AbortSignal | undefined;
};

type WatchFailure = { type: 'ERROR'; object: { code: number; reason: string; message: string } };

const PATCH_TYPES = {
  merge: 'application/merge-patch+json',
  json: 'application/json-patch+json',
  apply: 'application/apply-patch+yaml',
};
const METADATA = 'application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1';
const METADATA_LIST = 'application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1';
const FIRST_PAGE = 50;
const PAGE_BYTES = 2 * 2 ** 20;

/** A client for the Kubernetes API. Objects are plain JSON, with times as text. Failures are `ApiError`s. */
export class Kube {
  readonly server: string;
  /** The context's namespace, or the pod's own inside a cluster. */
  readonly namespace: string;
  readonly #transport: Transport;
  readonly #credentials: Credentials;

  static connect(options: ConnectOptions = {}): Kube {
    return new Kube(new Credentials({ kubeconfig: options.kubeconfig, context: options.context }), options);
  }

  private constructor(credentials: Credentials, options: TransportOptions) {
    this.server = credentials.server;
    this.namespace = credentials.namespace;
    this.#credentials = credentials;
    this.#transport = new Transport(credentials, options);
  }

  get closed(): boolean {
    return this.#transport.closed;
  }

  async get<T>(resource: Resource, namespace: string, name: string, options: ReadOptions = {}): Promise<T | undefined> {
    const path = pathOf(resource, namespace, name);
    return this.#json<T>({ method: 'GET', resource, path }, options).catch(ignoreNotFound);
  }

  async list<T>(
    resource: Resource,
    namespace: string | undefined,
    options: Selectors & ReadOptions = {},
  ): Promise<T[]> {
    const pages = await Array.fromAsync(this.pages<T>(resource, namespace, options));
    return pages.flatMap((page) => page.items);
  }

  /** One consistent list, a page at a time. */
  async *pages<T>(
    resource: Resource,
    namespace: string | undefined,
    { labelSelector, fieldSelector, metadataOnly, signal }: Selectors & ReadOptions,
  ): AsyncGenerator<Page<T>> {
    const path = pathOf(resource, namespace);
    const accept = metadataOnly ? METADATA_LIST : undefined;
    let limit = FIRST_PAGE;
    let token: string | undefined;
    do {
      const query = { labelSelector, fieldSelector, limit, continue: token };
      const body = await this.#transport.text({ method: 'GET', resource, path, query, accept, signal });
      const page = JSON.parse(body) as Page<T>;
      page.items ??= [];
      // Objects range from 1 KiB to 1.5 MiB, so no fixed count suits them all.
      limit = Math.min(500, Math.ceil((limit * PAGE_BYTES) / body.length));
      token = page.metadata.continue;
      yield page;
    } while (token);
  }

  /** Changes since a version. The server ends the watch after `seconds`; one that stays silent for longer fails. */
  async *watch<T>(
    resource: Resource,
    namespace: string | undefined,
    { seconds, signal, ...selection }: WatchOptions,
  ): AsyncGenerator<WatchEvent<T>> {
    const { connections } = this.#transport;
    const query = { ...selection, watch: true, allowWatchBookmarks: true, timeoutSeconds: Math.ceil(seconds) };
    const path = pathOf(resource, namespace);
    const stream = await this.#transport.stream({ method: 'GET', resource, path, query, signal });
    const silence = setTimeout(() => {
      stream.destroy(new ApiError(0, 'Timeout', `the watch of ${resource.plural} went silent`));
      connections.dropIdle();
    }, seconds * 1200);
    try {
      for await (const line of lines(stream, () => silence.refresh())) {
        const event = JSON.parse(line) as WatchEvent<T> | WatchFailure;
        if (event.type === 'ERROR') throw new ApiError(event.object.code, event.object.reason, event.object.message);
        yield event;
      }
    } catch (error) {
      throw connections.failure(error, signal);
    } finally {
      clearTimeout(silence);
    }
  }

  async create<T>(resource: Resource, namespace: string, body: object, options: WriteOptions = {}): Promise<T> {
    const path = pathOf(resource, namespace);
    return this.#json({ method: 'POST', resource, path, body: typed(resource, body) }, options);
  }

  /** Fails with 409 if the body's `resourceVersion` is not the latest. */
  async replace<T>(
    resource: Resource,
    namespace: string,
    name: string,
    body: object,
    options: WriteOptions = {},
  ): Promise<T> {
    const path = objectPath(resource, namespace, name, options);
    return this.#json({ method: 'PUT', resource, path, body: typed(resource, body) }, options);
  }

  /** An `apply` takes over the fields it sets from other managers. */
  async patch<T>(resource: Resource, namespace: string, name: string, body: object, options: PatchOptions): Promise<T> {
    const path = objectPath(resource, namespace, name, options);
    const call = { method: 'PATCH', resource, path, body, contentType: PATCH_TYPES[options.type] } as const;
    if (options.type !== 'apply') return this.#json(call, options);
    return this.#json(
      { ...call, body: typed(resource, body), query: { fieldManager: 'dagjob', force: true } },
      options,
    );
  }

  /** Deletes the object and, in the background, what it owns. It is no error if it (or the one with `uid`) is gone. */
  async delete(resource: Resource, namespace: string, name: string, { uid }: { uid?: string } = {}): Promise<void> {
    const body = { propagationPolicy: 'Background', preconditions: uid === undefined ? undefined : { uid } };
    const path = pathOf(resource, namespace, name);
    await this.#transport.text({ method: 'DELETE', resource, path, body }).catch((error: unknown) => {
      const replaced = uid !== undefined && error instanceof ApiError && error.status === 409;
      if (!replaced) ignoreNotFound(error);
    });
  }

  async deleteAll(resource: Resource, namespace: string, labelSelector: string): Promise<void> {
    if (!labelSelector) throw new Error(`refusing to delete ${resource.plural} without a selector`);
    const path = pathOf(resource, namespace);
    const body = { propagationPolicy: 'Background' };
    await this.#transport.text({ method: 'DELETE', resource, path, query: { labelSelector }, body });
  }

  /** The caller reads the stream to its end, destroys it, or aborts the signal. */
  async logs(namespace: string, pod: string, { signal, ...query }: LogOptions): Promise<Readable> {
    const path = pathOf(PODS, namespace, pod, 'log');
    const stream = await this.#transport.stream({ method: 'GET', resource: PODS, path, query, accept: '*/*', signal });
    if (!query.follow) stream.setTimeout(30_000, () => stream.destroy(new ApiError(0, 'Timeout', 'the log stalled')));
    return stream;
  }

  /** Resolves once the socket is open, which does not show that the container runs. Aborting the signal closes it. */
  attach(namespace: string, pod: string, options: AttachOptions): Promise<Attachment> {
    return attach(this.#credentials, pathOf(PODS, namespace, pod, 'attach'), options, () => this.#transport.mayWrite());
  }

  /** From now on a write, other than to a Lease, is sent only if `mayWrite` holds at that very moment. */
  guardWrites(mayWrite: () => boolean): void {
    this.#transport.mayWrite = mayWrite;
  }

  /** Abandons all requests, watches and logs. */
  close(): void {
    this.#transport.close();
  }

  async #json<T>(call: Call, { metadataOnly, dryRun, strict, signal }: WriteOptions): Promise<T> {
    const query = { ...call.query, dryRun: dryRun ? 'All' : undefined, fieldValidation: strict ? 'Strict' : undefined };
    return JSON.parse(
      await this.#transport.text({ ...call, query, signal, accept: metadataOnly ? METADATA : undefined }),
    ) as T;
  }
}

function objectPath(resource: Resource, namespace: string, name: string, { subresource }: WriteOptions): string {
  return pathOf(resource, namespace, name, ...(subresource ? [subresource] : []));
}

function typed({ apiVersion, kind }: Resource, body: object): object {
  return { apiVersion, kind, ...body };
}
