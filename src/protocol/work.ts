/** What an agent is given to do, and what it says of it. Times are epoch milliseconds. */
import type { Destination, LocalInput, StoreAddress, StoredInput } from './files.ts';
import type { Failure, ResultRule, Success } from './outcome.ts';

/** What is the same for all of a task's attempts. */
export interface TaskWork {
  name: string;
  /** Counted from the start of the process, so moving files takes none of it. */
  timeoutMs?: number;
  result: ResultRule;
  /** It has `$DAGJOB_OUT`. */
  files: boolean;
  /** A shell does not pass on TERM, so a shell script's children get it too. Any other command gets it alone. */
  shell: boolean;
  store?: StoreAddress;
  /** From the parents whose partitions it takes all of. */
  inputs: StoredInput[];
}

/** In a shared pod the container does not say what to run, so the task does. */
export interface SharedTaskWork extends TaskWork {
  /** As in a container: `$(NAME)` and `$$` are expanded in both, in order. */
  argv: string[];
  env: { name: string; value: string }[];
  /** Set as they are, before `env`. */
  variables: Record<string, string>;
  workingDir?: string;
  /** Its script and config, by the paths that `argv` and `variables` have for them. They never change at one path. */
  payload: Record<string, string>;
}

export interface AttemptWork {
  /** No other attempt of the run has it. */
  id: string;
  task: string;
  partition: number;
  /** Counts a partition's attempts from 1. */
  number: number;
  /** In a shared pod: its inputs and item, set as they are, before the task's `env`. */
  variables?: Record<string, string>;
  /** From narrow parents. */
  inputs?: StoredInput[];
  localInputs?: LocalInput[];
  output?: Destination;
}

/** The file `ORDER_FILE`, in a pod that has one task. The pods of an Indexed Job share it, so the partition is `$DAGJOB_PARTITION`. */
export interface TaskPodOrder {
  graceSeconds: number;
  /** False for an image's own entrypoint: the operator then says when it has exited, in `EXIT_FILE`. */
  launcher: boolean;
  task: TaskWork;
  attempt: Omit<AttemptWork, 'partition'>;
}

/** The argument of `agent serve`, as JSON, in a shared pod. */
export interface SharedPodOrder {
  graceSeconds: number;
  /** Most attempts at once. The others wait their turn. */
  slots: number;
}

export type AttemptOutcome =
  | ({ kind: 'succeeded' } & Success)
  /** In a shared pod the message has the log's last lines. A task with a pod to itself logs past the agent. */
  | { kind: 'failed'; failure: Failure }
  /** Something was killed for memory while it shared the container with others, and it may be the one. */
  | { kind: 'crowded' };

/**
 * An attempt that is over: none of its processes is left, and its files are committed. One whose process was still
 * running when the pod was told to stop has no report, whatever its exit code.
 */
export type AttemptReport = AttemptOutcome & {
  id: string;
  /** Absent if its process was never started, as when its files could not be fetched. */
  startedAt?: number;
  finishedAt: number;
};

/** Put before each line that an attempt writes to a shared container's log. */
export function logPrefix(task: string, partition: number, attempt: number): string {
  return `[${task} ${partition} #${attempt}] `;
}
