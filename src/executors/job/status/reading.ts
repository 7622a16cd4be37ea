/** What is asked of one pod, what it answers, and the parts of reading it that all kinds of pod share. */
import type { AttemptEnd, AttemptStart, UnitRef } from '../../../engine/attempts.ts';
import type { Cause, PodNotes } from '../../../ledger/records.ts';
import { type AgentFrame, type AgentState, decodeFrame } from '../../../protocol/frames.ts';
import { type Failure, judgeExit, LOG_TAIL, withLog } from '../../../protocol/outcome.ts';
import { earliest, type EndedContainer, type SeenPod } from './observed.ts';

export interface PodQuestion {
  pod: SeenPod;
  stop: PodNotes['stop'];
  /** A container's log, or its last lines. Undefined until it has been read, and empty if there is none. */
  readLog: (container: string, lines?: number) => string | undefined;
}

export interface AttemptNews extends UnitRef {
  start?: AttemptStart;
  end?: AttemptEnd;
  at?: number;
}

export interface Reading {
  news: AttemptNews[];
  /** No task of this pod runs now or will later, and `news` ends all its attempts. */
  over: boolean;
  /** Since when the task runs, if the operator must keep its timeout. */
  timedSince?: number;
  /** The task's exit code, if its agent is waiting to be told. */
  tellExit?: number;
  /** It can get no further, and must be stopped before it can be judged. */
  broken?: Cause;
}

/** Whether a container's exit says nothing about its task, since something else may have made it exit. */
export function wasInterrupted(container: EndedContainer, { pod, stop }: PodQuestion): boolean {
  if (container.reason === 'ContainerStatusUnknown' || container.reason === 'Unknown') return true;
  // A pod that our deadline has reached fails, whatever its containers do.
  if (container.undisturbed || (pod.succeeded && !pod.disturbance)) return false;
  // These times are whole seconds, so an exit in the same second counts as after.
  const at = earliest(stop?.at, pod.disturbance?.at);
  return at === undefined || container.finishedAt === undefined || container.finishedAt >= Math.floor(at / 1000) * 1000;
}

export function couldNotStart({ reason }: EndedContainer): boolean {
  return reason === 'StartError' || reason === 'ContainerCannotRun';
}

/** It could not start for want of something that the agent should have made. */
export function lackedAgent(container: EndedContainer): boolean {
  return couldNotStart(container) && /"\/dagjob\//.test(container.message ?? '');
}

export function containerFailure(container: EndedContainer): Failure | undefined {
  const { exitCode, reason, message } = container;
  const startError = couldNotStart(container) ? (message ?? reason) : undefined;
  return judgeExit({ exitCode, startError, oomKilled: reason === 'OOMKilled' });
}

/** With the last lines of its container's log, if it is the process that failed. Undefined until they are read. */
export function explained(failure: Failure, container: string, { readLog }: PodQuestion): Failure | undefined {
  if (!['Error', 'OOMKilled', 'Timeout'].includes(failure.reason)) return failure;
  const log = readLog(container, LOG_TAIL.lines);
  return log === undefined ? undefined : withLog(failure, log);
}

/** The causes for which a pod is given up on as unable to start. */
const UNSTARTABLE = new Set<Cause['reason']>(['ImageUnavailable', 'ConfigMissing', 'AdmissionRefused', 'StartError']);

/** How an attempt ends that was cut off, or never started, because we stopped its pod or because of `otherwise`. */
export function cutOff(stop: Cause | undefined, otherwise: Cause): AttemptEnd {
  const { reason, message } = stop ?? otherwise;
  return { kind: stop && UNSTARTABLE.has(reason) ? 'unstartable' : 'interrupted', cause: { reason, message } };
}

export function lossOf({ name, disturbance }: SeenPod): Cause {
  return disturbance ?? { reason: 'PodLost', message: `pod ${name} was lost` };
}

export function agentLoss(pod: SeenPod, { exitCode, reason }: EndedContainer): Cause {
  const how = reason === 'OOMKilled' ? 'was killed for memory' : `ended with code ${exitCode}`;
  return pod.disturbance ?? { reason: 'PodLost', message: `the agent in pod ${pod.name} ${how}` };
}

export function launcherLoss({ name }: SeenPod): Cause {
  return { reason: 'PodLost', message: `the launcher in pod ${name} has ended` };
}

export interface LastWords extends AgentState {
  /** The agent said this as it exited, so nothing is missing from it. */
  whole: boolean;
}

/** What an agent's frames add up to. */
export function gather(frames: AgentFrame[]): LastWords {
  const exit = frames.findLast((frame) => frame.type === 'exit');
  if (exit) return { running: exit.running, reports: exit.reports, whole: true };
  return {
    running: frames.flatMap((frame) => (frame.type === 'started' ? frame : [])),
    reports: frames.flatMap((frame) => (frame.type === 'ended' ? frame.report : [])),
    whole: false,
  };
}

/** What an agent left in its termination message, or else in its log. Undefined until that has been read. */
export function lastWords(agent: EndedContainer, { readLog }: PodQuestion): LastWords | undefined {
  const parse = (text: string): LastWords =>
    gather(text.split('\n').flatMap((line) => decodeFrame<AgentFrame>(line) ?? []));
  const short = parse(agent.message ?? '');
  const log = short.whole ? undefined : readLog(agent.name);
  return short.whole ? short : log === undefined ? undefined : parse(log);
}
