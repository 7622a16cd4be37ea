/** All that passes between the engine and an executor. */
import type { Cause, Location } from '../ledger/records.ts';
import type { PlanTask } from '../plan/plan.ts';
import type { Destination, LocalInput, StoredInput } from '../protocol/files.ts';
import type { Failure, Success } from '../protocol/outcome.ts';

/** A partition has at most one attempt at a time, so this names that attempt too. */
export interface UnitRef {
  task: string;
  partition: number;
}

export function attemptId({ task, partition }: UnitRef, tag: string): string {
  return `${task}/${partition}/${tag}`;
}

/** One attempt, with every expression worked out. */
export interface AttemptSpec {
  task: PlanTask;
  partition: number;
  /** How many partitions the task has. */
  partitions: number;
  /** Counts the partition's attempts from 1. */
  number: number;
  tag: string;
  /** Its inputs and its item. */
  variables: Record<string, string>;
  /** Those that are the same for all partitions are the very same objects. */
  inputs: StoredInput[];
  localInputs: (LocalInput & { holder: string })[];
  output?: Destination;
  preferredNodes: string[];
  /** For memory requests and limits, after OOM kills. */
  memoryFactor: number;
  /** Nothing else may run in its container meanwhile. */
  alone: boolean;
}

export type Command =
  | { kind: 'start'; attempt: AttemptSpec }
  /** Stop every attempt. Each is reported as ended once none of its processes is left. */
  | { kind: 'stopAll'; cause: Cause }
  /** Give back the attempts of these tasks that are sure not to have started. */
  | { kind: 'recall'; tasks: Set<string>; cause: Cause }
  /** Files that a pod keeps on its disk are no longer needed. */
  | { kind: 'discard'; holder: string; key: string };

export type AttemptEnd =
  /** `holder` has any files that were not committed. `resultLost` is why all that is known is that it succeeded. */
  | ({ kind: 'succeeded'; imageId?: string; holder?: string; resultLost?: string } & Success)
  /** With `unstarted`, its process never ran, whatever was said before. */
  | { kind: 'failed'; failure: Failure; unstarted?: boolean }
  /** It cannot start, and another try would fare no better. */
  | { kind: 'unstartable'; cause: Cause }
  /** Something else put an end to it. Before it started that costs nothing, unless it is `likely` to happen again. */
  | { kind: 'interrupted'; cause: Cause; likely?: boolean }
  /** The container that it shared ran out of memory. */
  | { kind: 'crowded' }
  /** It never started, through no fault. */
  | { kind: 'withdrawn' }
  /** It may have run to its end, and nothing tells how. */
  | { kind: 'unknown'; message: string };

export interface AttemptStart extends Location {
  at: number;
}

export type ExecutorEvent =
  | ({ kind: 'started'; start: AttemptStart } & UnitRef)
  /** With no `start`, and no earlier event that had one, it never started. */
  | ({ kind: 'ended'; end: AttemptEnd; start?: AttemptStart; at?: number } & UnitRef)
  /** The digest that a cached task's image resolves to, or why it cannot be learned. */
  | { kind: 'imageFound'; task: string; imageId: string }
  | { kind: 'imageFailed'; task: string; cause: Cause }
  /** An attempt waits for the run's claim, which someone has deleted. */
  | { kind: 'storeMissing' }
  | { kind: 'fusionRefused'; message: string };
