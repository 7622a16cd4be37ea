/** All that an attempt needs of the place where its processes run. */
import type { Bytes } from '../tree/entry.ts';

export interface Command {
  argv: Bytes[];
  env: Map<Bytes, Bytes>;
}

export interface Launch extends Command {
  /** Made if it is missing. */
  workingDir?: Bytes;
  /** Put before each line of its output. Without it, the output is passed on untouched. */
  logPrefix?: string;
}

export interface ProcessInfo {
  pid: number;
  group: number;
}

/** `alone`: something of it was killed for memory. `crowded`: that may be so, and others ran beside it. */
export type MemoryKill = 'alone' | 'crowded';

export interface Aftermath {
  startError?: string;
  memoryKill?: MemoryKill;
  /** The last lines of its output, if it has a `logPrefix`. */
  log: string;
}

export interface TaskProcess {
  /** Of the main process, which comes to lead a group. Absent if it could not be started. */
  pid?: number;
  /** The main process's exit code, or undefined if it went with its container. */
  exited: Promise<number | undefined>;
  /** The main process and all that came of it, in whatever session, as they are after this call. */
  list(): Promise<ProcessInfo[]>;
  /** A negative target is a group. */
  signal(signal: 'TERM' | 'KILL', targets: number[]): void;
  /** The last resort for what outlives KILL: ends the whole container. */
  abandon(): void;
  /** Once nothing is listed. `killed`: the main process was sent KILL. Undefined if its end cannot be judged. */
  finish(killed: boolean): Promise<Aftermath | undefined>;
}

export interface Processes {
  /** Undefined if nothing was started because the container has gone, or `stop` has aborted. */
  start(launch: Launch, stop: AbortSignal): Promise<TaskProcess | undefined>;
  /** Lets the agent read and delete what a task, which may be another user, made at these paths. */
  expose(paths: string[]): Promise<void>;
}
