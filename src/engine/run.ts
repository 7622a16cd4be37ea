import type { FieldError } from '../api/status.ts';
import type { Ledger } from '../ledger/ledger.ts';
import type { Cause, Source } from '../ledger/records.ts';
import type { Plan } from '../plan/plan.ts';
import type { RunIdentity } from '../api/object-names.ts';
import type { RunIndex } from './run-index.ts';
import type { Decision, Observed } from './observed.ts';

/** What the user says at this moment, apart from the work itself. It holds even if the rest of the spec is invalid. */
export interface RunRequest extends RunIdentity {
  createdAt: number;
  labels: Record<string, string>;
  annotations: Record<string, string>;
  suspend: boolean;
  cancel: boolean;
}

/** A valid spec, ready to run. */
export interface ResolvedSpec {
  source: Source;
  plan: Plan;
}

/** A run that has been accepted. `decide` changes its ledger and agenda in place, and nothing else. */
export interface Run {
  plan: Plan;
  ledger: Ledger;
  agenda: RunIndex;
  /** A newer spec that has not taken effect, and what taking it would mean. */
  edit?: ResolvedSpec & { changes?: EditChanges };
  /** Why the run as a whole starts nothing just now. */
  hold?: Cause;
  /** Faults of the accepted spec that show only beside the real claim. */
  storageErrors?: FieldError[];
}

export interface EditChanges {
  restart: boolean;
  runIdChanged: boolean;
  /** Tasks whose work is new, and whether any task was removed. */
  work: Set<string>;
  removed: boolean;
  /** Tasks that are worth another try if they failed. */
  means: Set<string>;
  /** Tasks whose result has a reader for the first time, and may not have come back whole. */
  newlyRead: string[];
}

/** One decision in the making. */
export interface DecisionContext {
  run: Run;
  request: RunRequest;
  facts: Observed;
  agentImage: string;
  now: number;
  /** Milliseconds that this decision has taken so far. */
  elapsed: () => number;
  decision: Decision;
}

/** A long decision leaves the rest of its work to the next, so that other runs get their turn. */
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
