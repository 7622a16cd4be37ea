/** What a pod that has one task says of its attempt. */
import { containerName } from '../../../api/object-names.ts';
import type { AttemptEnd, UnitRef } from '../../../engine/attempts.ts';
import type { Cause, JobRecord } from '../../../ledger/records.ts';
import type { PlanTask } from '../../../plan/plan.ts';
import type { AgentState } from '../../../protocol/frames.ts';
import { type Failure, judgeResult, refuseResult } from '../../../protocol/outcome.ts';
import { AGENT_CONTAINER, PATHS } from '../../../protocol/pod.ts';
import type { AttemptReport } from '../../../protocol/work.ts';
import { resultRule } from '../manifests/work.ts';
import { type Container, containerIn, type EndedContainer, isOver } from './observed.ts';
import {
  agentLoss,
  containerFailure,
  couldNotStart,
  cutOff,
  explained,
  lackedAgent,
  lastWords,
  launcherLoss,
  lossOf,
  type PodQuestion,
  type Reading,
  wasInterrupted,
} from './reading.ts';

export interface TaskPodQuestion extends PodQuestion {
  task: PlanTask;
  unit: UnitRef;
  agent: JobRecord['agent'];
  /** What its agent has said to the operator's listener. */
  heard?: AgentState;
}

/** `startedAt` and `at` replace the container's own times. */
type Finding = { end?: AttemptEnd; startedAt?: number; at?: number } & Pick<Reading, 'tellExit' | 'broken'>;

/** The kernel says that a script is not found when it is the script's interpreter that is missing. */
function blameInterpreter({ name, spec: { script = '' } }: PlanTask, failure: Failure): Failure {
  const [, interpreter] = /^#![ \t]*(\S+)/.exec(script) ?? [];
  const notFound = new RegExp(`${PATHS.payload}/${name}\\.script"?: (no such file|not found)`, 'i');
  const unstarted = failure.reason === 'StartError' && /no such file/.test(failure.message);
  if (interpreter === undefined || !(unstarted || notFound.test(failure.message))) return failure;
  const message = `cannot start ${JSON.stringify(interpreter).slice(1, -1)}, the script's interpreter: it is not in the image`;
  return { reason: 'StartError', message, exitCode: failure.exitCode };
}

function failed(failure: Failure, question: TaskPodQuestion): AttemptEnd | undefined {
  const whole = explained(failure, containerName(question.task.name), question);
  return whole && { kind: 'failed', failure: blameInterpreter(question.task, whole) };
}

function resultInMessage({ message = '' }: EndedContainer, { pod, task }: TaskPodQuestion): AttemptEnd {
  const rule = resultRule(task);
  const size = Buffer.byteLength(message);
  const cut = `containers injected into the pod leave the result under ${pod.messageBytes} bytes; set resultLimit to 4Ki or more`;
  const found =
    size >= pod.messageBytes && size <= rule.limit
      ? refuseResult(rule, { reason: 'ResultTooLarge', message: cut })
      : judgeResult(rule, size, () => message);
  return 'reason' in found ? { kind: 'failed', failure: found } : { kind: 'succeeded', ...found };
}

/** For a task that did not end by itself. If we stopped it for its timeout, that is a failure like any other. */
function interrupted(question: TaskPodQuestion, container: Container | undefined, cause: Cause): Finding {
  const { stop } = question;
  if (stop?.reason !== 'Timeout') return { end: cutOff(stop, cause) };
  const exitCode = container?.state === 'ended' ? container.exitCode : undefined;
  return { end: failed({ reason: stop.reason, message: stop.message, exitCode }, question) };
}

function readBare(question: TaskPodQuestion, container: Container | undefined): Finding {
  const { pod } = question;
  if (container?.state !== 'ended' || wasInterrupted(container, question))
    return isOver(pod) ? interrupted(question, container, lossOf(pod)) : {};
  const failure = containerFailure(container);
  return { end: failure ? failed(failure, question) : resultInMessage(container, question) };
}

function fromReport(report: AttemptReport, question: TaskPodQuestion): Finding {
  const times = { startedAt: report.startedAt, at: report.finishedAt };
  if (report.kind === 'succeeded') {
    const { result, cut, digest } = report;
    return { ...times, end: { kind: 'succeeded', result, cut, digest } };
  }
  const end = report.kind === 'failed' ? failed(report.failure, question) : report;
  // An entrypoint's agent does not see it start, but speaks of a commit only after it has run.
  const ran =
    question.agent === 'entrypoint' ? question.pod.toldExit && !gateHeld(question) : report.startedAt !== undefined;
  return { ...times, end: end?.kind === 'failed' && !ran ? { ...end, unstarted: true } : end };
}

function gateHeld({ pod, task }: TaskPodQuestion): boolean {
  const container = containerIn(pod, containerName(task.name));
  return container?.state === 'ended' && lackedAgent(container);
}

function readWithAgent(question: TaskPodQuestion, container: Container | undefined): Finding {
  const { pod, task, heard } = question;
  const agent = containerIn(pod, AGENT_CONTAINER);
  const early = heard?.reports[0];
  // A failure needs the task's log, and a cache entry its image's digest, which come with the kubelet's status.
  if (early?.kind === 'succeeded' && (!task.cache || container?.imageId)) return fromReport(early, question);

  const exited = container?.state === 'ended' && !wasInterrupted(container, question) ? container : undefined;
  const ownExit = exited && !gateHeld(question) ? exited : undefined;
  // A launcher exits with the task's code, but only its agent knows whether the task had one.
  const kubeletKnows =
    question.agent === 'entrypoint' || ownExit?.reason === 'OOMKilled' || (ownExit && couldNotStart(ownExit));
  const failure = ownExit && kubeletKnows ? containerFailure(ownExit) : undefined;

  const cutShort = (cause: Cause): Finding =>
    question.agent === 'entrypoint' && ownExit?.exitCode === 0
      ? { end: { kind: 'unknown', message: `it exited with 0, but pod ${pod.name} ended before its output was saved` } }
      : interrupted(question, container, cause);

  if (agent?.state !== 'ended') {
    if (isOver(pod)) return failure ? { end: failed(failure, question) } : cutShort(lossOf(pod));
    if (!exited || agent?.state !== 'running') return {};
    if (question.agent === 'entrypoint') return { tellExit: exited.exitCode };
    if (failure?.reason === 'StartError') return { end: failed(failure, question) };
    return { broken: launcherLoss(pod) };
  }

  const words = lastWords(agent, question);
  if (!words) return {};
  if (words.reports[0]) return fromReport(words.reports[0], question);
  if (failure) return { end: failed(failure, question) };
  if (agent.exitCode === 0 && !words.whole)
    return { end: { kind: 'succeeded', resultLost: `its result went with pod ${pod.name} before it was read` } };
  const cause = agentLoss(pod, agent);
  return container?.state === 'ended' || isOver(pod) ? cutShort(cause) : { broken: cause };
}

export function readTaskPod(question: TaskPodQuestion): Reading {
  const { pod, task, unit, agent, heard } = question;
  const container = containerIn(pod, containerName(task.name));
  const { end, startedAt, at, tellExit, broken } = (agent ? readWithAgent : readBare)(question, container);
  const exit = container?.state === 'ended' ? container : undefined;
  // A command that could not start has no start time, but it was an attempt.
  const ownStart =
    container?.state === 'running'
      ? container.startedAt
      : (exit?.startedAt ?? (end && exit && couldNotStart(exit) ? 0 : undefined));
  const since =
    startedAt ??
    heard?.running[0]?.startedAt ??
    (end?.kind === 'failed' && !end.unstarted ? (ownStart ?? 0) : ownStart);
  return {
    news: [
      {
        ...unit,
        start: since === undefined ? undefined : { at: since, pod: pod.name },
        end: end?.kind === 'succeeded' ? { ...end, imageId: container?.imageId } : end,
        at: at ?? exit?.finishedAt,
      },
    ],
    over: end !== undefined,
    timedSince: agent !== 'launcher' && container?.state === 'running' ? container.startedAt : undefined,
    tellExit,
    broken,
  };
}
