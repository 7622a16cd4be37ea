/** What the operator asks of anything that runs attempts, and what it gives one to work with. */
import type { Command, ExecutorEvent } from '../engine/attempts.ts';
import type { Run, RunRequest } from '../engine/run.ts';
import type { Api } from '../kube/client.ts';
import type { Clock } from '../kube/clock.ts';
import type { TaskGroup } from '../kube/task-group.ts';
import type { Journal } from '../ledger/stored.ts';
import type { Cause } from '../ledger/records.ts';
import type { PlanTask } from '../plan/plan.ts';

/**
 * One is made each time that a run is loaded, and takes up the attempts that its own records in the ledger name.
 * The operator calls `events`, the engine and `apply` in turn until no event is left, and then `flush`, all with no
 * pause. So whatever is saved has the executor's records and the engine's in step.
 */
export interface Executor {
  /** What has happened to its attempts. Each attempt that it was given ends exactly once. */
  events: () => ExecutorEvent[];
  /** Changes only its records. `imageLookups` are all that are wanted now. */
  apply: (commands: Command[], imageLookups: PlanTask[]) => void;
  /** Makes the requests that follow. Gives when it must next be asked for events, if it says nothing before. */
  flush: () => number | undefined;
  /** What holds up attempts that it has, by task. */
  waits: () => Iterable<[task: string, cause: Cause]>;
  /** It has nothing left to do. */
  readonly idle: boolean;
}

/** When what is now in the ledger can be acted on. */
export interface Persistence {
  /** Greater than that of any earlier load of the run. Undefined until this one has saved. */
  readonly term: number | undefined;
  /** All that status lacks, for an object that is created now to carry. Undefined if status must be saved first. */
  journal: () => Journal | undefined;
  /** Once it is in status, which is saved at once unless there is `no hurry`. */
  afterSave: (action: () => void, urgency?: 'no hurry') => void;
  /** Once a new leader would find it, by the quickest means. */
  afterCommit: (action: () => void) => void;
}

export interface ExecutorHost {
  api: Api;
  clock: Clock;
  /** Ended when the run is unloaded. */
  tasks: TaskGroup;
  run: Run;
  request: () => RunRequest;
  persistence: Persistence;
  /** Asks for `events` to be called. */
  requeue: () => void;
}
