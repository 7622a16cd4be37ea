/** The records that make up a run's stored state. Times are epoch milliseconds. Changing a meaning here needs a new format. */
import type { Reason } from '../api/reasons.ts';
import type { DagJobSpec, DagTemplateSpec } from '../api/spec.ts';
import type { TaskPhase } from '../api/status.ts';
import type { Storage } from '../api/storage.ts';

type KeysOf<Union> = Union extends unknown ? keyof Union : never;
/** A union in which each member is known to lack the others' fields, so that any field can be read of any member. */
type OneOf<Union, Keys extends PropertyKey = KeysOf<Union>> = Union extends unknown
  ? Union & { [Key in Exclude<Keys, keyof Union>]?: undefined }
  : never;

export interface Cause {
  reason: Reason;
  message: string;
}

export type RunOutcome = Cause & { phase: 'Succeeded' | 'Failed' | 'Cancelled' };

/** What the run was last accepted with. It is kept so that neither an invalid edit nor a changed template reaches it. */
export interface AcceptedSpec {
  spec: DagJobSpec;
  template?: DagTemplateSpec;
  storage: Storage;
}

/** A deadline's clock: the time used up to `since`, which is unset while the clock stands. */
export interface Stopwatch {
  used: number;
  since?: number;
}

/** `stop` is why no more tasks of the current section start. `verdict` is how the main tasks ended. */
export type RunState = OneOf<
  /** It has not started, as when it waits for its key. */
  | { state: 'Queued'; stop?: Cause }
  | { state: 'Main'; startedAt: number; clock: Stopwatch; stop?: Cause }
  /** With no `startedAt` it was cancelled in the queue. */
  | { state: 'Finally'; startedAt?: number; verdict: RunOutcome; clock: Stopwatch; stop?: Cause }
  | {
      state: 'Finished';
      startedAt?: number;
      finishedAt: number;
      verdict: RunOutcome;
      outcome: RunOutcome;
      outputs?: Record<string, string>;
      /** `ttl` has passed, and the pods and files are gone. */
      expired?: boolean;
    }
>;

/** What holds for a run in any state. */
export interface RunNotes {
  /** When the run was accepted, or last revived: its place in the queue for its key. */
  queuedAt: number;
  /** The annotation values that have been acted on. */
  seenRetry?: string;
  seenCancel?: string;
  /** A digest of the `runId` and `parameters` that were still to take effect when the run was cancelled. */
  cancelledEdit?: string;
  /** Every store that outlives the run and may hold its files: each a `StoreAccess` as JSON. */
  stores?: string[];
  /** Why the cluster lets no tasks share a pod. The run is then planned with `fusion: none`. */
  fusionRefused?: string;
}

export type RunRecord = RunNotes & RunState;

export interface TaskRecord {
  /** The ledger revision at which the task last began afresh. It keeps apart the files of different rounds. */
  round: number;
  /** Set when its partitions are known. */
  count?: number;
  /** Set when it has ended. */
  end?: Partial<Cause> & { phase: Exclude<TaskPhase, 'Pending' | 'Running'>; at: number };
  /** When its parents had ended: its place in the queue for its key. */
  readyAt?: number;
  /** When its first unit started. */
  startedAt?: number;
  rerun?: Cause;
  approval?: { token: string; since: number; approved?: boolean };
  /** For a cached task: the digest that its image resolves to, and whether all of it was found ahead of its parents. */
  imageId?: string;
  cacheAhead?: 'hit' | 'miss';
  /** `dagjob retry --from` named it. */
  bypassCache?: boolean;
}

/** Where an attempt's log is. */
export interface Location {
  pod?: string;
  /** The pod is a shared one, so the attempt's lines have its prefix. */
  shared?: boolean;
}

/** An attempt that started. Once it has ended, it has a `reason` unless it succeeded. */
export interface AttemptRecord extends Location, Partial<Cause> {
  /** Counts a partition's attempts from 1. */
  attempt: number;
  /** When it was handed to its executor. From then until `startedAt` it waited for a pod, or for its turn in one. */
  launchedAt?: number;
  startedAt?: number;
  finishedAt?: number;
  exitCode?: number;
}

/** An attempt that an executor has been given, and has not yet reported as ended. */
export interface Launch {
  /** Tells it from the partition's other attempts, in any round. */
  tag: string;
  at: number;
  /** How much it counts towards what a run may have in flight. */
  load: number;
  /** The concurrency key that it holds. */
  key?: string;
  /** The key in the store that it commits to. */
  commitKey?: string;
  /** The cache entry that it fills. */
  cacheKey?: string;
  /** This parent has run again and given other output, so what the attempt makes does not count. */
  staleFrom?: string;
}

/** A partition's files. */
export type OutputRecord = OneOf<
  /** In the store, at this key with `{}` for the partition. */
  | { kind: 'store'; key: string; digest?: string }
  /** They were in the store until `ttl` passed, and the run has been taken up again since. */
  | { kind: 'expired'; key: string; digest?: string }
  /** On the disk of a shared pod, which its executor knows as `holder`, for as long as that lives. */
  | { kind: 'local'; key: string; holder: string; digest?: string }
>;

/** How often each thing has happened to a partition, against the limit that each has. */
export interface Spent {
  failures?: number;
  disruptions?: number;
  oomKills?: number;
  filesLost?: number;
  /** Pods lost before it started. They cost nothing but a wait. */
  freeLosses?: number;
}

/** What is known of a unit in any state. */
export interface UnitHistory {
  /** Attempts that started. */
  attempts: number;
  /** Times that it was handed to an executor, started or not. */
  launches: number;
  spent?: Spent;
  /** The latest attempt that started, and a few before it. */
  last?: AttemptRecord;
  earlier?: AttemptRecord[];
  /** It was in a shared container that ran out of memory, and now gets one to itself. */
  alone?: boolean;
  /** It had succeeded with this, and runs again for its files. */
  repeats?: { result?: string; digest?: string };
}

export type UnitState = OneOf<
  /** Any cause is why it is not over yet. */
  | ({ phase: 'Pending'; notBefore?: number } & Partial<Cause>)
  | ({ phase: 'Pending'; launch: Launch } & Partial<Cause>)
  | { phase: 'Running'; launch: Launch }
  /** Any cause is `CacheHit`. */
  | ({
      phase: 'Succeeded';
      finishedAt: number;
      result?: string;
      resultCut?: boolean;
      output?: OutputRecord;
    } & Partial<Cause>)
  | ({ phase: 'Failed' | 'Skipped' | 'Cancelled'; finishedAt: number } & Partial<Cause>)
>;

/** One partition of a task; partition 0 if it has no others. No record means that it is pending. */
export type UnitRecord = UnitHistory & UnitState;

/** What is noted about one pod of a Job. */
export interface PodNotes {
  /** Since when it cannot start. */
  stuckSince?: number;
  /** Why it is being stopped, and since when. */
  stop?: Cause & { at: number };
}

/** One Job, for as long as the Job executor has a use for it. */
export type JobRecord = {
  /** The attempts that it holds: for each task, ranges of partitions. */
  held: Record<string, string>;
  /** By the pod's index. */
  pods?: Record<number, PodNotes>;
} & OneOf<
  /** A pod for each attempt. In an Indexed Job, a pod's index is its partition. */
  | { kind: 'task'; indexed?: boolean; agent?: 'launcher' | 'entrypoint' }
  /**
   * One pod that takes the attempts of this `group` over its link, and was placed near these `nodes`.
   * It is for one partition of a stage, its `lane`, or else for the whole run.
   */
  | { kind: 'shared'; group: string; nodes?: string; lane?: { stage: string; partition: number } }
  /** Only learns the digest of a cached task's image. `settings` is a digest of its pod. */
  | { kind: 'probe'; task: string; settings: string }
  /** Made by a release with format 1, of containers that this one cannot read. */
  | { kind: 'format1'; indexed?: boolean; completeIsSuccess: boolean }
>;
