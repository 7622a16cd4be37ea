import type { Logger } from 'pino';
import { backoff } from '../api/backoff.ts';
import type { Clock } from './clock.ts';

export type Log = Pick<Logger, 'debug' | 'info' | 'warn' | 'error'>;

/** The requests and waits that one run has under way, so that each is made once and all can be ended together. */
export class TaskGroup {
  readonly #deps: { clock: Clock; log: Log };
  readonly #context: object;
  readonly #going = new Map<string, Promise<void>>();
  readonly #onEnd = new Set<() => void>();
  readonly #onIdle: () => void;
  ended = false;

  constructor(deps: { clock: Clock; log: Log }, context: object, onIdle: () => void) {
    this.#deps = deps;
    this.#context = context;
    this.#onIdle = onIdle;
  }

  get idle(): boolean {
    return this.#going.size === 0;
  }

  /** Does nothing if work with this key is under way. */
  start(key: string, work: () => Promise<unknown>): void {
    if (this.ended || this.#going.has(key)) return;
    const done = work()
      .catch((error: unknown) => this.#deps.log.error({ ...this.#context, err: error }, `cannot ${key}`))
      .then(() => {
        this.#going.delete(key);
        if (this.idle) this.#onIdle();
      });
    this.#going.set(key, done);
  }

  async finished(key: string): Promise<void> {
    await this.#going.get(key);
  }

  /** Calls back when all is ended, unless the answer is called first. */
  onEnd(callback: () => void): () => void {
    this.#onEnd.add(callback);
    return () => this.#onEnd.delete(callback);
  }

  /** Gives `work` a signal that aborts when all is ended, or after a time. */
  async within<T>(ms: number, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const controller = new AbortController();
    const cancel = this.#deps.clock.after(ms, () => controller.abort());
    const forget = this.onEnd(() => controller.abort());
    try {
      return await work(controller.signal);
    } finally {
      cancel();
      forget();
    }
  }

  sleep(ms: number, wakeEarly?: (wake: () => void) => void): Promise<void> {
    if (this.ended) return Promise.resolve();
    return new Promise((resolve) => {
      const wake = (): void => {
        cancel();
        forget();
        resolve();
      };
      const cancel = this.#deps.clock.after(ms, wake);
      const forget = this.onEnd(wake);
      wakeEarly?.(wake);
    });
  }

  /** Repeats a request until it is answered. Undefined if all was ended first. */
  async retryForever<T>(what: string, request: () => Promise<T>): Promise<T | undefined> {
    for (let failures = 0; !this.ended; failures++) {
      try {
        return await request();
      } catch (error) {
        this.#deps.log.warn({ ...this.#context, cause: (error as Error).message }, `cannot ${what} yet`);
        await this.sleep(retryDelay(failures));
      }
    }
    return undefined;
  }

  /** Resolves once no request is in flight. */
  async end(): Promise<void> {
    this.ended = true;
    for (const callback of this.#onEnd) callback();
    await Promise.all(this.#going.values());
  }
}

export function retryDelay(failures: number): number {
  return backoff(failures + 1, { initialMs: 100, maxMs: 10_000 });
}
