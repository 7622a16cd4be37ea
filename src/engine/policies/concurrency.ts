/** Concurrency keys: who holds each, and who is next. Made only from what runs record, so a restart rebuilds it. */
import type { Cause } from '../../ledger/records.ts';

/** Put before the keys of runs and of tasks, so that the two never mix. */
export const RUN_KEY = 'run/';
export const TASK_KEY = 'task/';

export interface Claim {
  held: number;
  waiting: number;
  /** When the wait began. */
  since: number;
}

/** Other runs' share of a key. */
export interface QueuePosition {
  held: number;
  ahead: number;
}

/** Places beyond this are not told apart, or each turn would rewrite the status of every waiting run. */
const LAST_SHOWN_PLACE = 100;

export function keyWait(key: string, limit: number, position: QueuePosition | undefined): Cause {
  const place =
    position && (position.ahead < LAST_SHOWN_PLACE ? `place ${position.ahead + 1}` : `past place ${LAST_SHOWN_PLACE}`);
  return {
    reason: 'WaitingForKey',
    message: `waiting for key ${key} (limit ${limit})${place ? `: ${place} in the queue` : ''}`,
  };
}

export class KeyBook {
  /** By namespace and key, then by run. */
  readonly #byKey = new Map<string, Map<string, Claim>>();
  readonly #byRun = new Map<string, string[]>();

  position(namespace: string, key: string, run: string, since: number): QueuePosition {
    const position = { held: 0, ahead: 0 };
    for (const [other, claim] of this.#byKey.get(`${namespace}/${key}`) ?? []) {
      if (other === run) continue;
      position.held += claim.held;
      if (claim.since < since || (claim.since === since && other < run)) position.ahead += claim.waiting;
    }
    return position;
  }

  /** What a run holds, without what it waits for. */
  held(namespace: string, run: string): Map<string, Claim> {
    const keys = this.#byRun.get(run) ?? [];
    return new Map(
      keys.map((key) => [key.slice(namespace.length + 1), { ...this.#byKey.get(key)!.get(run)!, waiting: 0 }]),
    );
  }

  /** Replaces a run's claims, and gives the other runs whose turn may have come. */
  publish(namespace: string, run: string, claims: Map<string, Claim>): Set<string> {
    const next = new Map([...claims].map(([key, claim]) => [`${namespace}/${key}`, claim]));
    const affected = new Set<string>();
    for (const key of new Set([...(this.#byRun.get(run) ?? []), ...next.keys()])) {
      const runs = this.#byKey.get(key) ?? new Map<string, Claim>();
      const [before, after] = [runs.get(run), next.get(key)];
      if (after) runs.set(run, after);
      else runs.delete(run);
      if (runs.size > 0) this.#byKey.set(key, runs);
      else this.#byKey.delete(key);
      const yielded =
        before && (!after || after.held < before.held || after.waiting < before.waiting || after.since > before.since);
      if (yielded) for (const [other, claim] of runs) if (other !== run && claim.waiting > 0) affected.add(other);
    }
    if (next.size > 0) this.#byRun.set(run, [...next.keys()]);
    else this.#byRun.delete(run);
    return affected;
  }
}
