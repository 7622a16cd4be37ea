import type { Cause } from '../../../ledger/records.ts';
import { type Container, earliest, type SeenPod } from './observed.ts';
import { type Failure, LOG_TAIL, type Published } from '../../../protocol/work.ts';

interface Times {
  /** Absent if the task itself never started. */
  startedAt?: number;
  finishedAt?: number;
}

export interface Success extends Times {
  result?: string;
  cut?: boolean;
  digest?: string;
  imageId?: string;
}

/** What a pod says of one unit. */
export type News = { task: string; partition: number } & Times &
  (
    | { kind: 'running' }
    | ({ kind: 'succeeded' } & Success)
    | { kind: 'failed'; failure: Failure }
    | { kind: 'interrupted'; cause: Cause; exitCode?: number; log?: string }
  );

export interface Reading {
  news: News[];
  /** No task of this pod runs now or will later. Units with no news were stranded. */
  over: boolean;
  /** The task whose container is running or is next, and since when it runs. */
  current?: { task: string; startedAt?: number };
}

/** A container's log, or its last lines; undefined until it has been read, and empty if it cannot be. */
export type ReadLog = (container: string, lines?: number) => string | undefined;

export type Ended = Extract<Container, { state: 'ended' }>;

export function succeeded({ result, cut, digest }: Published): Success {
  return { result: result === undefined ? undefined : Buffer.from(result, 'base64').toString(), cut, digest };
}

export function interruption(pod: SeenPod): Cause {
  const { reason, message } = pod.disturbance ?? { reason: 'PodLost', message: `pod ${pod.name} was lost` };
  return { reason, message };
}

/** Whether a container's exit says nothing about its task, since something else may have made it exit. */
export function wasInterrupted(container: Ended, pod: SeenPod, stoppedAt: number | undefined): boolean {
  if (container.reason === 'ContainerStatusUnknown' || container.reason === 'Unknown') return true;
  if (container.undisturbed) return false;
  // These times are whole seconds, so an exit in the same second counts as after.
  const at = earliest(stoppedAt, pod.disturbance?.at);
  return at === undefined || container.finishedAt === undefined || container.finishedAt >= Math.floor(at / 1000) * 1000;
}

export function withLog(message: string, log: string): string {
  const tail = log.trimEnd().slice(-LOG_TAIL.bytes).toWellFormed();
  return tail ? `${message}\n${tail}` : message;
}

export function hasFailed(container: Ended): boolean {
  return container.exitCode !== 0 || container.reason === 'OOMKilled';
}

export function exitFailure({ exitCode, reason, message }: Ended, log: string): Failure {
  if (reason === 'OOMKilled') return { reason, exitCode, message: withLog('killed for memory', log) };
  if (reason === 'StartError' || reason === 'ContainerCannotRun')
    return { reason: 'StartError', exitCode, message: message ?? reason };
  return { reason: 'Error', exitCode, message: withLog(`exited with code ${exitCode}`, log) };
}
