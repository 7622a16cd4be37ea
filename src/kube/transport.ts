import { setMaxListeners } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { text } from 'node:stream/consumers';
import pLimit, { type LimitFunction } from 'p-limit';
import { backoff } from '../api/backoff.ts';
import { Connections } from './connection.ts';
import type { Credentials } from './credentials.ts';
import { ApiError, refusal } from './errors.ts';
import { jittered, pause } from './pause.ts';
import { LEASES, type Resource } from './resources.ts';

export type Call = {
  method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  resource: Resource;
  path: string;
  query?: Record<string, string | number | boolean | undefined>;
  accept?: string | undefined;
  contentType?: string;
  body?: unknown;
  signal?: AbortSignal | undefined;
};

export type TransportOptions = {
  /** Told of every try. The status is 0 when there was no answer. */
  onResponse?: ((method: string, resource: string, status: number, seconds: number) => void) | undefined;
  /** For each try; 30 s by default. */
  timeoutMs?: number;
  /** Most ordinary requests in flight; 16 by default. */
  connections?: number;
};

type Try<T> = { value: T } | { error: ApiError; retryAfterMs?: number | undefined };

const MOST_THROTTLED_TRIES = 8;
const MOST_READ_TRIES = 3;
const MOST_WAIT_MS = 30_000;

/** Decides when a request may go, and whether it goes again. */
export class Transport {
  mayWrite: () => boolean = () => true;
  readonly connections: Connections;
  readonly #credentials: Credentials;
  readonly #options: TransportOptions;
  readonly #slots: LimitFunction;
  readonly #closing = new AbortController();

  constructor(credentials: Credentials, options: TransportOptions) {
    this.#credentials = credentials;
    this.#options = options;
    this.connections = new Connections(credentials);
    this.#slots = pLimit(options.connections ?? 16);
    setMaxListeners(0, this.#closing.signal);
  }

  get closed(): boolean {
    return this.#closing.signal.aborted;
  }

  /** The whole body of the answer. */
  text(call: Call): Promise<string> {
    const once = (): Promise<Try<string>> => this.#try(call, false, text);
    // A backlog of ordinary requests must not cost the leader its Lease.
    return this.#retrying(call, call.resource === LEASES ? once : () => this.#slots(once));
  }

  /** An answer that may last for hours, and so takes no slot. */
  stream(call: Call): Promise<IncomingMessage> {
    return this.#retrying(call, () => this.#try(call, true, (response) => Promise.resolve(response)));
  }

  close(): void {
    this.#closing.abort();
    this.connections.close();
  }

  async #retrying<T>(call: Call, once: () => Promise<Try<T>>): Promise<T> {
    for (let tries = 1; ; tries++) {
      const result = await once();
      if ('value' in result) return result.value;
      if (result.error.status === 401) this.#credentials.forget();
      if (call.signal?.aborted || tries >= mostTries(call, result.error)) throw result.error;
      const signal = call.signal ? AbortSignal.any([call.signal, this.#closing.signal]) : this.#closing.signal;
      await pause(
        Math.min(result.retryAfterMs ?? jittered(backoff(tries, { initialMs: 100, maxMs: 5000 })), MOST_WAIT_MS),
        signal,
      );
    }
  }

  async #try<T>(call: Call, stream: boolean, read: (response: IncomingMessage) => Promise<T>): Promise<Try<T>> {
    const { method, resource, signal } = call;
    const body = call.body === undefined ? undefined : JSON.stringify(call.body);
    const headers: Record<string, string> = { accept: call.accept ?? 'application/json', 'user-agent': 'dagjob' };
    if (body !== undefined) {
      headers['content-type'] = call.contentType ?? 'application/json';
      headers['content-length'] = String(Buffer.byteLength(body));
    }
    const started = performance.now();
    const report = (status: number): void =>
      this.#options.onResponse?.(method, resource.plural, status, (performance.now() - started) / 1000);
    try {
      const response = await this.connections.send({
        method,
        path: call.path + queryString(call.query),
        headers,
        body,
        signal,
        stream,
        timeoutMs: this.#options.timeoutMs ?? 30_000,
        // The Lease is how a replica gets the right to write, so it cannot need that right.
        maySend: () => method === 'GET' || resource === LEASES || this.mayWrite(),
      });
      const status = response.statusCode ?? 0;
      const result: Try<T> =
        status < 300
          ? { value: await read(response) }
          : { error: refusal(status, await text(response)), retryAfterMs: retryAfter(response) };
      report(status);
      return result;
    } catch (cause) {
      const error = this.connections.failure(cause, signal);
      if (error.reason !== 'Aborted' && error.reason !== 'NotLeader') report(0);
      return { error };
    }
  }
}

// A 429 or a 401 is refused before anything happens. After any other failure a write may have taken effect,
// and only its caller can tell what to do then.
function mostTries(call: Call, error: ApiError): number {
  if (error.status === 429) return MOST_THROTTLED_TRIES;
  if (error.status === 401) return 2;
  const passing = error.status >= 500 || error.reason === 'NoAnswer' || error.reason === 'Timeout';
  return call.method === 'GET' && passing ? MOST_READ_TRIES : 1;
}

function retryAfter(response: IncomingMessage): number | undefined {
  const seconds = Number(response.headers['retry-after']);
  return seconds >= 0 ? seconds * 1000 : undefined;
}

function queryString(query: Call['query'] = {}): string {
  const given = Object.entries(query).filter(([, value]) => value !== undefined);
  return given.length === 0
    ? ''
    : `?${new URLSearchParams(given.map(([key, value]) => [key, String(value)])).toString()}`;
}
