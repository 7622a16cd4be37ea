/**
 * What the operator and the agent agree on. The operator writes orders into a pod as files; the agent answers in
 * its termination message and its log, so the pod needs no API permissions.
 */
import type { Reason } from '../api/reasons.ts';

export const PATHS = {
  /** In our image: Node, its loader and libraries, and `agent/agent.js`. */
  runtime: '/opt/dagjob/runtime',
  /** Read-only: orders, scripts and configs. */
  payload: '/dagjob/payload',
  /** The pod's scratch volume, whole. Under `fusion: pod`, task containers get only their own parts of it. */
  work: '/dagjob/work',
  /** In a runner pod: a volume that the agent copies the runtime to. */
  runtimeCopy: '/dagjob/runtime',
  /** The claim, in the agent's containers only. */
  store: '/dagjob/store',
  in: '/dagjob/in',
  out: '/dagjob/out',
} as const;

/** The containers of a runner pod, in the order that they start. */
export const AGENT_CONTAINER = 'dagjob-agent';
export const RUNNER_CONTAINER = 'tasks';

/** The command that runs the agent from a runtime folder, in any image. */
export function agentCommand(runtime: string, ...args: string[]): string[] {
  return [
    `${runtime}/ld.so`,
    '--library-path',
    `${runtime}/lib`,
    `${runtime}/node`,
    `${runtime}/agent/agent.js`,
    ...args,
  ];
}

/** S3 credentials come from the agent container's environment. */
export type StoreAddress =
  | { kind: 'volume'; root: string }
  | { kind: 's3'; bucket: string; prefix?: string; endpoint?: string; region?: string };

/** Some partitions' committed files. Each is at `key`, with `{}` replaced by its number. */
export interface Output {
  key: string;
  /** Ranges. */
  partitions: string;
}

/** One parent's files, for `$DAGJOB_IN/PARENT`. That folder is made even if there are no outputs. */
export interface Source {
  parent: string;
  /**
   * `same`: the output of the child's own partition, directly in the folder. `one`: the only output, likewise.
   * `each`: output I in `I/`. `bucket`: the child's bucket of output I in `I/`.
   */
  layout: 'same' | 'one' | 'each' | 'bucket';
  outputs: Output[];
}

export interface Commit {
  /** `{}` stands for the partition. No two attempts have the same key. */
  key: string;
  /** Set before a shuffle: the folders `0` to `buckets - 1` can then be fetched one at a time, and all together. */
  buckets?: number;
  /** Only shuffles take these files, so anything outside a bucket would be lost and is `FilesInvalid`. */
  onlyBuckets?: boolean;
  /** Report a digest of the tree's names, contents and execute bits. */
  digest?: boolean;
}

export interface ResultRule {
  limit: number;
  /** A result over the limit fails the task if it is read, and is otherwise dropped and marked as cut. */
  read: boolean;
}

/** Folders and files of one task on the scratch volume, under `fusion: pod`. */
export const workPaths = (task: string): { in: string; out: string; resultFolder: string } => ({
  in: `in/${task}`,
  out: `out/${task}`,
  resultFolder: `result/${task}`,
});
export const RESULT_FILE = 'result';

/** `agent fetch FILE`, before a task. The partition is `$DAGJOB_PARTITION`. */
export interface FetchOrder {
  task: string;
  store: StoreAddress;
  sources: Source[];
}

/** `agent publish FILE`, after a task. It also makes the task's files readable to any user in the pod. */
export interface PublishOrder {
  task: string;
  store?: StoreAddress;
  commit?: Commit;
  /** Absent if the result returns in the task's own termination message. */
  result?: ResultRule;
}

/** `agent clean ORDER`, the order as JSON text: deletes every key under a prefix. */
export interface CleanOrder {
  store: StoreAddress;
  prefix: string;
}

export interface Failure {
  reason: Reason;
  message: string;
  exitCode?: number;
  /** With `FilesLost`: committed outputs that are gone or damaged, all that were found. Partitions are ranges. */
  missing?: { parent: string; partitions: string }[];
}

export interface Published {
  /** The result file's bytes in base64. Absent if the file is empty, missing or cut. */
  result?: string;
  cut?: boolean;
  digest?: string;
}

/**
 * The last line of a `fetch` or `publish` container's log, as JSON; it exits 1 after a failure. The same goes
 * in the termination message if it is at most `SHORT_REPORT_BYTES` long, which saves reading the log.
 */
export type StepReport = Published | { failure: Failure };
export const SHORT_REPORT_BYTES = 1024;

/** `agent serve FILE` in the agent's container, and `agent run FILE` in the tasks' container. */
export interface RunnerOrder {
  store?: StoreAddress;
  /** Most units running at once, in all. */
  slots: number;
  /** Parents before children. */
  tasks: RunnerTask[];
  /** Within a partition, parents before children. */
  units: RunnerUnit[];
}

export interface RunnerTask {
  name: string;
  /** As in a container: `$(NAME)` and `$$` are expanded in both, in order. */
  argv: string[];
  env: { name: string; value: string }[];
  /** Set as they are, before `env`. */
  variables: Record<string, string>;
  workingDir?: string;
  timeoutMs?: number;
  /** Most of its units running at once. */
  slots?: number;
  result: ResultRule;
  files: boolean;
  /** For a parent with a unit of the same partition in this pod, the unit waits for it and gets its files if `files`. */
  parents: { name: string; files: boolean }[];
  /** Files from the store, for each parent that has no such unit. */
  sources: Source[];
}

/** One attempt at one partition of a task. The runner sets `DAGJOB_PARTITION`, `_RESULT`, `_IN` and `_OUT`. */
export interface RunnerUnit {
  task: string;
  partition: number;
  attempt: number;
  /** Set as they are, before the task's `env`. */
  variables: Record<string, string>;
  commit?: Commit;
}

/**
 * The lines of the agent container's log, as JSON; times in epoch milliseconds. The runner never retries. A unit
 * below a failed one gets no line. A unit that ends after the pod was told to stop gets no `ended` line, whatever
 * its exit code. `done` follows the last unit, when no task process is left.
 */
export type RunnerReport =
  | { event: 'started'; task: string; partition: number; at: number }
  | ({ event: 'ended'; task: string; partition: number; at: number } & StepReport)
  | { event: 'done' };

/** Put before each line that a unit writes to the runner container's log. */
export function logPrefix(task: string, partition: number, attempt: number): string {
  return `[${task} ${partition} #${attempt}] `;
}

export function resultTooLarge(size: number | string, limit: number): Failure {
  return { reason: 'ResultTooLarge', message: `the result is ${size} bytes, and resultLimit is ${limit}` };
}

/** Text from a result file's bytes, or why it cannot be one. U+FFFD is what any decoder makes of other bytes. */
export function resultProblem(text: string): Failure | undefined {
  return text.includes('\uFFFD')
    ? { reason: 'ResultNotText', message: 'the result is not UTF-8 text, or holds U+FFFD' }
    : undefined;
}

/** The bounds on the log lines that a failure's message carries. */
export const LOG_TAIL = { lines: 10, bytes: 1024 } as const;

/**
 * The command of the tasks' container. A static shell is PID 1, because Node cannot reap orphans. It passes on
 * SIGTERM, and starts Node with no environment, so that `NODE_OPTIONS` or `LD_PRELOAD` meant for the tasks cannot
 * break the runner, which reads the shell's environment for them.
 */
export function runnerCommand(orderFile: string): string[] {
  const busybox = `${PATHS.runtimeCopy}/busybox`;
  const agent = agentCommand(PATHS.runtimeCopy, 'run', orderFile, busybox);
  // The runner's memory comes out of the tasks' limit, and it has no code worth optimising.
  const frugal = ['--max-semi-space-size=2', '--no-opt', '--no-maglev', '--no-concurrent-sparkplug'];
  const afterNode = agent.indexOf(`${PATHS.runtimeCopy}/node`) + 1;
  return [busybox, 'sh', '-c', RUNNER_INIT, busybox, ...agent.toSpliced(afterNode, 0, ...frugal)];
}

const RUNNER_INIT = `trap '[ "$!" ] && kill $! || exit 143' TERM INT; "$0" env -i "$@" &
until wait $!; code=$?; ! kill -0 $! 2>&-; do :; done; exit $code`;
