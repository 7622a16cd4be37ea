import type { RunIdentity } from '../api/object-names.ts';
import type { FieldError } from '../api/status.ts';
import type { Storage } from '../api/storage.ts';
import type { Ledger } from '../ledger/ledger.ts';
import type { AcceptedSpec, Cause } from '../ledger/records.ts';
import type { Changes } from '../plan/changes.ts';
import type { Plan } from '../plan/plan.ts';
import type { RunIndex } from './run-index.ts';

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
  source: AcceptedSpec;
  plan: Plan;
}

export interface CacheEntry {
  createdAt: number;
  result?: string;
  output?: { key: string; digest?: string };
}

export interface StoreState {
  of: Storage;
  /** The claim can be mounted on only one node at a time. */
  sharesNode: boolean;
  /** Why nothing can start. */
  problem?: string;
  /** What to say if a pod turns out to wait for the claim, which had no volume yet. */
  unbound?: string;
}

/** What events have told of the cluster. None of it is stored, since it can be asked for again. */
export interface Observed {
  /** Null for a miss. */
  cache: Map<string, CacheEntry | null>;
  /** For the storage that was last asked about. */
  store?: StoreState;
  /** Whether `ttl`'s deletions are under way, or done. */
  expiry?: 'going' | 'done';
}

export interface EditChanges extends Changes {
  /** Tasks whose result has a reader for the first time, and may not have come back whole. */
  newlyRead: string[];
}

/** A run that has been accepted. It is the engine's: others read it, and executors keep their own records in its ledger. */
export interface Run {
  plan: Plan;
  ledger: Ledger;
  index: RunIndex;
  observed: Observed;
  /** A newer spec that has not taken effect, and what taking it would mean. */
  edit?: ResolvedSpec & { changes?: EditChanges };
  /** Why the run as a whole starts nothing just now. */
  hold?: Cause;
  /** Faults of the accepted spec that show only beside the real claim. */
  storageErrors?: FieldError[];
}
