/** The concurrency keys of all runs, through the times when a run cannot speak for itself: before it is loaded, and after it is deleted. */
import { type Claim, KeyBook, type QueuePosition } from '../../engine/policies/concurrency.ts';

export class Keys {
  readonly #book = new KeyBook();
  /** Runs that may hold keys but are not loaded yet, by namespace. Nobody there gets a key until none is left. */
  readonly #unloaded = new Map<string, Set<string>>();
  readonly #wake: (runs: Iterable<string>) => void;
  readonly #runsIn: (namespace: string) => Iterable<string>;

  /** `wake` is told of the runs whose turn may have come. */
  constructor(wake: (runs: Iterable<string>) => void, runsIn: (namespace: string) => Iterable<string>) {
    this.#wake = wake;
    this.#runsIn = runsIn;
  }

  expect(namespace: string, run: string): void {
    this.#unloaded.set(namespace, (this.#unloaded.get(namespace) ?? new Set<string>()).add(run));
  }

  position(namespace: string, run: string, key: string, since: number): QueuePosition | undefined {
    return this.#unloaded.has(namespace) ? undefined : this.#book.position(namespace, key, run, since);
  }

  claim(namespace: string, run: string, claims: Map<string, Claim>): void {
    this.#wake(this.#book.publish(namespace, run, claims));
    const unloaded = this.#unloaded.get(namespace);
    if (!unloaded?.delete(run) || unloaded.size > 0) return;
    this.#unloaded.delete(namespace);
    this.#wake(this.#runsIn(namespace));
  }

  /** Takes the run out of every queue. It keeps what it holds if `keeps` says so; the answer is whether it holds any. */
  withdraw(namespace: string, run: string, keeps: () => boolean): boolean {
    const held = this.#book.held(namespace, run);
    const holding = held.size > 0 && keeps();
    this.claim(namespace, run, holding ? held : new Map());
    return holding;
  }
}
