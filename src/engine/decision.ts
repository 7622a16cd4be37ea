/** What one decision is given, and what it gives. */
import type { Storage } from '../api/storage.ts';
import type { PlanTask } from '../plan/plan.ts';
import type { Command, ExecutorEvent } from './attempts.ts';
import type { Claim, QueuePosition } from './policies/concurrency.ts';
import type { CacheEntry, Run, RunRequest, StoreState } from './run.ts';

export type RunEvent =
  | ExecutorEvent
  | { kind: 'cacheRead'; key: string; entry: CacheEntry | null }
  /** With no `store`, looking was given up. */
  | { kind: 'storeInspected'; store?: StoreState }
  | { kind: 'expired' };

/** Done only once the status that led to it is saved. Each may be ordered, and done, more than once. */
export type Effect =
  | { kind: 'prepareStorage'; storage: Storage }
  | { kind: 'fillCache'; key: string; entry: CacheEntry }
  | { kind: 'expire' };

/** For Events and metrics, which also follow the save. */
export type Notice =
  | { kind: 'event'; type: 'Normal' | 'Warning'; reason: string; message: string }
  | { kind: 'attempt'; phase: string; runMs: number; waitMs: number }
  | { kind: 'run'; phase: string; ms: number };

export interface Decision {
  commands: Command[];
  /** All the tasks whose image's digest is wanted now, and the cache entries to read. */
  imageLookups: PlanTask[];
  cacheLookups: string[];
  effects: Effect[];
  notices: Notice[];
  /** The concurrency keys that the run holds or awaits. */
  claims: Map<string, Claim>;
  wakeAt?: number;
}

export interface DecisionInput {
  run: Run;
  request: RunRequest;
  /** What has happened since the last decision. */
  events: readonly RunEvent[];
  /** Who else holds and awaits a concurrency key. Undefined until every run's claims are known. */
  queuePosition: (key: string, since: number) => QueuePosition | undefined;
  now: number;
  /** Milliseconds that this decision has taken so far. */
  elapsed: () => number;
}

/** One decision in the making. */
export interface DecisionContext extends DecisionInput {
  decision: Decision;
}

/** A long decision leaves the rest of its work to the next, so that other runs are not held up. */
const SLICE_MS = 25;

export function overtime(context: DecisionContext): boolean {
  if (context.elapsed() < SLICE_MS) return false;
  wakeAt(context, context.now);
  return true;
}

export function wakeAt({ decision }: DecisionContext, at: number): void {
  decision.wakeAt = Math.min(decision.wakeAt ?? Infinity, at);
}

export function notify(
  { decision }: DecisionContext,
  type: 'Normal' | 'Warning',
  reason: string,
  message: string,
): void {
  decision.notices.push({ kind: 'event', type, reason, message });
}
