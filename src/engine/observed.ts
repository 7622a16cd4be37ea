/** What is seen of a run in the cluster, and what `decide` may ask for and order. */
import type { Storage } from '../api/storage.ts';
import type { Workload } from '../executors/job/manifests/job.ts';
import type { SeenJob, SeenPod } from '../executors/job/status/observed.ts';
import type { RunnerReport } from '../protocol/work.ts';
import type { Wait } from '../executors/job/status/waiting.ts';
import type { Claim, QueuePosition } from './policies/concurrency.ts';

export interface ObservedJob {
  /** Absent until the watch shows it, and after it is deleted. */
  job?: SeenJob;
  /** By name. A deleted pod stays until its submission is closed, since it may hold an outcome. */
  pods: Map<string, SeenPod>;
  /** Until the API server has taken the Job. */
  creating?: { sent?: boolean; trouble?: Wait };
  /** A watch has shown it, or a pod of it. */
  existed?: boolean;
  /** Why a pod's gate could not be lifted. */
  gateTrouble?: string;
  /** We have deleted it. */
  deleted?: boolean;
  /** When it was last known to exist without the watch showing it. */
  knownAt?: number;
  /** A live read, made after the watch left a doubt. It serves one decision. */
  confirmed?: { job?: SeenJob; podIndexes: number[] };
  /** The ends of logs, by `POD/CONTAINER`. */
  logs: Map<string, string>;
  /** The runner's reports that no decision has used yet, and whether more can come. */
  reports: RunnerReport[];
  reportsEnded?: boolean;
}

export interface CacheEntry {
  createdAt: number;
  result?: string;
  output?: { key: string; digest?: string };
}

export interface StoreState {
  sharesNode: boolean;
  /** Why nothing can start. */
  problem?: string;
  /** What to say if a pod turns out to wait for the claim, which had no volume yet. */
  unbound?: string;
}

export interface Observed {
  jobs: Map<string, ObservedJob>;
  /** The Jobs about which anything is new. `decide` empties it. */
  changed: Set<string>;
  /** The latest refusal of a Job's pods, or failure of a pod's volumes, by the object's name. */
  warning: (name: string) => string | undefined;
  /** Null for a miss. */
  cache: Map<string, CacheEntry | null>;
  /** For the storage that was last asked about. */
  storage?: StoreState & { of: Storage };
  /** Whether `ttl`'s deletions are under way, or done. */
  expiry?: 'going' | 'done';
  /** Who else holds and awaits a concurrency key. Undefined until every run's claims are known. */
  line: (key: string, since: number) => QueuePosition | undefined;
}

export type Question =
  | { kind: 'log'; job: string; pod: string; container: string; lines?: number }
  | { kind: 'reports'; job: string; pod: string }
  | { kind: 'confirm'; job: string }
  | { kind: 'cache'; key: string };

/** Done only once the status that led to it is saved. Each may be ordered, and done, more than once. */
export type Effect =
  | { kind: 'stopPod'; pod: SeenPod }
  | { kind: 'deleteJob'; job: string; withPayload?: boolean }
  | { kind: 'prepareStorage'; storage: Storage }
  | { kind: 'fillCache'; key: string; entry: CacheEntry }
  | { kind: 'expire' };

/** For Events and metrics, which also follow the save. */
export type Notice =
  | { kind: 'event'; type: 'Normal' | 'Warning'; reason: string; message: string }
  | { kind: 'attempt'; phase: string; runMs: number; waitMs: number }
  | { kind: 'run'; phase: string; ms: number };

export interface Decision {
  create: Workload[];
  /** Pods that may start. Their submission is already stored, so this waits for no save. */
  admit: SeenPod[];
  ask: Question[];
  effects: Effect[];
  notices: Notice[];
  /** The concurrency keys that the run holds or awaits. */
  claims: Map<string, Claim>;
  wakeAt?: number;
}

export function noJobFacts(): ObservedJob {
  return { pods: new Map(), logs: new Map(), reports: [] };
}
