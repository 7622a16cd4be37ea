import { backoff } from '../api/backoff.ts';
import { type Clock, systemClock } from './clock.ts';

/**
 * A reconciler's answer. Nothing means done; `wakeAt` (epoch milliseconds) asks to be called again then; `retry`
 * asks for a call after this key's back-off, as throwing does, but with no error to report.
 */
export type ReconcileResult = { wakeAt?: number | undefined; retry?: boolean } | undefined | void;

export type QueueOptions = {
  /** Most keys worked on at once. */
  concurrency: number;
  work: (key: string) => ReconcileResult | Promise<ReconcileResult>;
  onError: (error: unknown, key: string) => void;
  clock?: Clock;
};

// Timers run on the monotonic clock and overflow after 24 days, while wake times are on the wall clock.
const LONGEST_TIMER_MS = 60_000;

/** Keys to reconcile, first come first served. No key is worked on twice at once, and none waits in line twice. */
export class WorkQueue {
  readonly #options: QueueOptions;
  readonly #clock: Clock;
  readonly #waiting = new Set<string>();
  readonly #active = new Map<string, { again: boolean; done: Promise<void> }>();
  readonly #alarms = new Map<string, { at: number; cancel: () => void }>();
  readonly #failures = new Map<string, number>();
  #state: 'new' | 'started' | 'stopped' = 'new';
  #dispatching = false;

  constructor(options: QueueOptions) {
    this.#options = options;
    this.#clock = options.clock ?? systemClock;
  }

  /** Keys that are due and wait for a worker. */
  get depth(): number {
    return this.#waiting.size;
  }

  /** Keys only collect until this is called, so that caches can fill first. */
  start(): void {
    if (this.#state === 'new') this.#state = 'started';
    this.#dispatchSoon();
  }

  add(key: string): void {
    if (this.#state === 'stopped') return;
    const active = this.#active.get(key);
    if (active) active.again = true;
    else this.#waiting.add(key);
    this.#dispatchSoon();
  }

  /** Adds the key at a time in epoch milliseconds. The earliest wins, and working on the key cancels it. */
  addAt(key: string, at: number): void {
    if (this.#state === 'stopped' || at >= (this.#alarms.get(key)?.at ?? Infinity)) return;
    this.#cancelAlarm(key);
    const wait = at - this.#clock.now();
    if (!(wait > 0)) return this.add(key);
    const ring = (): void => {
      this.#alarms.delete(key);
      this.addAt(key, at);
    };
    this.#alarms.set(key, { at, cancel: this.#clock.after(Math.min(wait, LONGEST_TIMER_MS), ring) });
  }

  /** Starts nothing more, and resolves when the work in hand has ended. */
  async stop(): Promise<void> {
    this.#state = 'stopped';
    this.#waiting.clear();
    for (const key of this.#alarms.keys()) this.#cancelAlarm(key);
    await Promise.all([...this.#active.values()].map(({ done }) => done));
  }

  // A turn of the event loop lets a burst of events for one key become one call, and keeps I/O from starving.
  #dispatchSoon(): void {
    if (this.#dispatching || this.#state !== 'started' || this.#waiting.size === 0) return;
    this.#dispatching = true;
    this.#clock.after(0, () => {
      this.#dispatching = false;
      for (const key of this.#waiting) {
        if (this.#active.size >= this.#options.concurrency) break;
        this.#waiting.delete(key);
        this.#cancelAlarm(key);
        this.#active.set(key, { again: false, done: Promise.resolve(key).then((next) => this.#work(next)) });
      }
    });
  }

  async #work(key: string): Promise<void> {
    let outcome: ReconcileResult;
    try {
      outcome = await this.#options.work(key);
    } catch (error) {
      outcome = { retry: true };
      this.#options.onError(error, key);
    }
    if (this.#active.get(key)?.again && this.#state !== 'stopped') this.#waiting.add(key);
    this.#active.delete(key);
    if (outcome?.retry) {
      const failures = (this.#failures.get(key) ?? 0) + 1;
      this.#failures.set(key, failures);
      this.addAt(key, this.#clock.now() + backoff(failures, { initialMs: 20, maxMs: 30_000 }));
    } else this.#failures.delete(key);
    if (outcome?.wakeAt !== undefined) this.addAt(key, outcome.wakeAt);
    this.#dispatchSoon();
  }

  #cancelAlarm(key: string): void {
    this.#alarms.get(key)?.cancel();
    this.#alarms.delete(key);
  }
}
