import { backoff } from '../../api/backoff.ts';
import { jittered, pause } from '../../kube/pause.ts';
import { Failed, Lost } from '../failure.ts';
import type { Patience } from './store.ts';

/** What a store makes of an error: only `down` is worth another try. */
export interface Verdict {
  kind: 'down' | 'refused' | 'full' | 'missing';
  cause: string;
}

/** `since` is the last moment at which all was well. */
interface Outage {
  since: number;
  failures: number;
}

/** Repeats a store's requests for as long as it may come back, and names the failure when it does not. */
export class Retrier {
  readonly #store: string;
  readonly #judge: (error: unknown) => Verdict;
  readonly #patience: Patience;

  constructor(store: string, judge: (error: unknown) => Verdict, patience: Patience) {
    this.#store = store;
    this.#judge = judge;
    this.#patience = patience;
  }

  async run<T>(request: () => Promise<T>): Promise<T> {
    const outage = { since: performance.now(), failures: 0 };
    for (;;) {
      try {
        return await request();
      } catch (error) {
        await this.#endure(error, outage);
      }
    }
  }

  /** Goes on from the byte where a read broke off. */
  async *read(open: (from: number) => AsyncIterable<Buffer>, start: number): AsyncGenerator<Buffer> {
    const outage = { since: performance.now(), failures: 0 };
    for (let position = start; ;) {
      try {
        for await (const chunk of open(position)) {
          position += chunk.length;
          yield chunk;
          [outage.since, outage.failures] = [performance.now(), 0];
        }
        return;
      } catch (error) {
        await this.#endure(error, outage);
      }
    }
  }

  async #endure(error: unknown, outage: Outage): Promise<void> {
    if (error instanceof Failed) throw error;
    const { kind, cause } = this.#judge(error);
    switch (kind) {
      case 'missing':
        throw new Lost(`it is not in ${this.#store}`);
      case 'full':
        throw new Failed('StorageFull', `${this.#store} has no room: ${cause}`);
      case 'refused':
        throw new Failed('StorageFailed', `${this.#store} refused: ${cause}`);
      case 'down': {
        const left = outage.since + this.#patience.retryMs - performance.now();
        const wait = jittered(backoff(++outage.failures, { initialMs: 100, maxMs: 2000 }));
        // A request that ran for long before it broke still gets a second try.
        if (left < wait && outage.failures > 1) {
          throw new Failed('StorageFailed', `${this.#store} failed ${outage.failures} times: ${cause}`);
        }
        await pause(wait);
      }
    }
  }
}

/** Gives up waiting for something, which itself goes on. */
export async function within<T>(ms: number, work: Promise<T>): Promise<T> {
  const late = Promise.withResolvers<never>();
  // Input that came while the event loop was busy is read before the verdict.
  const timer = setTimeout(() => setImmediate(() => late.reject(new Error(`no answer in ${ms / 1000} s`))), ms);
  try {
    return await Promise.race([work, late.promise]);
  } finally {
    clearTimeout(timer);
  }
}
