import { backoff } from '../api/backoff.ts';
import { ApiError, type Kube, type Selectors } from './client.ts';
import { jittered, pause } from './pause.ts';
import type { Resource } from './resources.ts';

export type InformerOptions<Raw, Kept> = Selectors & {
  /** Default: all namespaces. */
  namespace?: string | undefined;
  /** Picks what is worth keeping. `before` is what was kept of this same object (by uid). */
  trim: (raw: Raw, before: Kept | undefined) => Kept;
  onChange: (kept: Kept, before: Kept | undefined) => void;
  /** Gets the object's final state if the watch gave one, and otherwise the last one seen. */
  onDelete: (kept: Kept) => void;
  onError?: (error: unknown) => void;
  /** How long each watch lasts, which bounds how long silence goes unnoticed. Default: 30. */
  watchSeconds?: number;
};

type Identity = { namespace: string; name: string; uid: string; resourceVersion: string };
type Entry<Kept> = { uid: string; resourceVersion: string; kept: Kept };

/** A cache of one kind, kept current by listing and watching until it is stopped. */
export class Informer<Raw, Kept> {
  readonly #kube: Kube;
  readonly #resource: Resource;
  readonly #options: InformerOptions<Raw, Kept>;
  readonly #selectors: Selectors;
  readonly #entries = new Map<string, Entry<Kept>>();
  readonly #stopping = new AbortController();
  /** Where the next watch starts; none when a list is needed first. */
  #version: string | undefined;

  constructor(kube: Kube, resource: Resource, options: InformerOptions<Raw, Kept>) {
    this.#kube = kube;
    this.#resource = resource;
    this.#options = options;
    this.#selectors = { labelSelector: options.labelSelector, fieldSelector: options.fieldSelector };
  }

  /** Resolves after the first complete list, or once stopped. The handlers hear of listed objects before that. */
  start(): Promise<void> {
    return new Promise((resolve) => void this.#run(resolve).finally(resolve));
  }

  stop(): void {
    this.#stopping.abort();
  }

  get(namespace: string, name: string): Kept | undefined {
    return this.#entries.get(keyOf({ namespace, name }))?.kept;
  }

  *values(): Generator<Kept> {
    for (const entry of this.#entries.values()) yield entry.kept;
  }

  get #stopped(): boolean {
    return this.#stopping.signal.aborted || this.#kube.closed;
  }

  async #run(onListed: () => void): Promise<void> {
    let setbacks = 0;
    while (!this.#stopped) {
      let watchedFrom = Infinity;
      try {
        this.#version ??= await this.#list();
        onListed();
        watchedFrom = performance.now();
        await this.#watch(this.#version);
      } catch (error) {
        if (this.#stopped) return;
        const status = error instanceof ApiError ? error.status : undefined;
        // A server that was away may be back with etcd restored from a backup, and it answers a watch from
        // a version that it has not reached with silence.
        if (status === 410 || (status === 0 && setbacks > 0)) this.#version = undefined;
        if (status !== 410) this.#options.onError?.(error);
      }
      // A watch that ends at once, even cleanly, must not become a busy loop.
      setbacks = performance.now() - watchedFrom > 1000 ? 0 : setbacks + 1;
      if (setbacks > 0) await pause(jittered(backoff(setbacks, { initialMs: 50, maxMs: 3000 })), this.#stopping.signal);
    }
  }

  async #list(): Promise<string> {
    const gone = new Set(this.#entries.keys());
    const options = { ...this.#selectors, signal: this.#stopping.signal };
    let version = '';
    for await (const page of this.#kube.pages<Raw>(this.#resource, this.#options.namespace, options)) {
      for (const raw of page.items) {
        gone.delete(keyOf(identityOf(raw)));
        this.#put(raw);
      }
      version = page.metadata.resourceVersion;
    }
    for (const key of gone) this.#remove(key);
    return version;
  }

  async #watch(resourceVersion: string): Promise<void> {
    const events = this.#kube.watch<Raw>(this.#resource, this.#options.namespace, {
      ...this.#selectors,
      resourceVersion,
      seconds: this.#options.watchSeconds ?? 30,
      signal: this.#stopping.signal,
    });
    for await (const { type, object } of events) {
      const identity = identityOf(object);
      this.#version = identity.resourceVersion;
      if (type === 'DELETED') this.#remove(keyOf(identity), object);
      else if (type !== 'BOOKMARK') this.#put(object);
    }
  }

  #put(raw: Raw): void {
    const identity = identityOf(raw);
    const { uid, resourceVersion } = identity;
    const key = keyOf(identity);
    if (this.#entries.get(key)?.uid !== uid) this.#remove(key);
    const before = this.#entries.get(key);
    if (before?.resourceVersion === resourceVersion) return;
    this.#guarded(() => {
      const kept = this.#options.trim(raw, before?.kept);
      this.#entries.set(key, { uid, resourceVersion, kept });
      this.#options.onChange(kept, before?.kept);
    });
  }

  #remove(key: string, final?: Raw): void {
    const entry = this.#entries.get(key);
    if (!entry) return;
    this.#entries.delete(key);
    let { kept } = entry;
    if (final) this.#guarded(() => (kept = this.#options.trim(final, kept)));
    this.#guarded(() => this.#options.onDelete(kept));
  }

  /** One object that a handler cannot cope with must not keep the others from being seen. */
  #guarded(handle: () => void): void {
    if (this.#stopped) return;
    try {
      handle();
    } catch (error) {
      this.#options.onError?.(error);
    }
  }
}

function identityOf(raw: unknown): Identity {
  return (raw as { metadata: Identity }).metadata;
}

function keyOf({ namespace, name }: Pick<Identity, 'namespace' | 'name'>): string {
  return `${namespace}/${name}`;
}
