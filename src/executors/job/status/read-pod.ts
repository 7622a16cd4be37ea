/** What the containers of a `fusion: pod` pod say about its tasks. */
import type { Step } from '../../../ledger/records.ts';
import {
  type Ended,
  exitFailure,
  hasFailed,
  interruption,
  type News,
  type Reading,
  type ReadLog,
  succeeded,
  type Success,
  wasInterrupted,
} from './news.ts';
import type { SeenPod } from './observed.ts';
import {
  type Failure,
  LOG_TAIL,
  resultProblem,
  type ResultRule,
  resultTooLarge,
  type StepReport,
} from '../../../protocol/work.ts';

export interface PodQuestion {
  pod: SeenPod;
  partition: number;
  /** The steps of the tasks whose outcome is not yet recorded. */
  steps: Step[];
  stoppedAt?: number;
  resultRule: (task: string) => ResultRule;
  readLog: ReadLog;
}

type StepEnd = { found: Success } | { failure: Failure } | undefined;

function resultFromMessage(message: string | undefined, pod: SeenPod, { limit, read }: ResultRule): StepEnd {
  if (!message) return { found: {} };
  const size = Buffer.byteLength(message);
  const maybeCut = size >= pod.messageBytes;
  const problem = resultProblem(message);
  if (!read) return { found: maybeCut || size > limit || problem ? { cut: true } : { result: message } };
  if (maybeCut && pod.messageBytes <= limit) {
    const message = `containers injected into the pod leave the result under ${pod.messageBytes} bytes; set resultLimit to 4Ki or more`;
    return { failure: { reason: 'ResultTooLarge', message } };
  }
  if (size > limit) return { failure: resultTooLarge(maybeCut ? `at least ${pod.messageBytes}` : size, limit) };
  return problem ? { failure: problem } : { found: { result: message } };
}

function parseReport(text: string): StepReport | undefined {
  try {
    return JSON.parse(text) as StepReport;
  } catch {
    return undefined;
  }
}

function agentEnd(step: Step, container: Ended, readLog: ReadLog): StepEnd {
  if (step.kind === 'fetch' && !hasFailed(container)) return { found: {} };
  let report = parseReport(container.message ?? '');
  if (!report) {
    // The kubelet counts a long line as many, so the whole log is read.
    const line = readLog(step.container)?.trimEnd().split('\n').at(-1);
    if (line === undefined) return undefined;
    report = parseReport(line) ?? {
      failure: {
        reason: 'StorageFailed',
        message: `${step.kind} left no report: ${exitFailure(container, line).message}`,
      },
    };
  }
  return 'failure' in report ? report : { found: succeeded(report) };
}

function taskEnd(step: Step, container: Ended, { pod, resultRule, readLog }: PodQuestion): StepEnd {
  if (!hasFailed(container))
    return step.result ? resultFromMessage(container.message, pod, resultRule(step.task)) : { found: {} };
  const log = readLog(step.container, LOG_TAIL.lines);
  return log === undefined ? undefined : { failure: exitFailure(container, log) };
}

export function readPod(question: PodQuestion): Reading {
  const { pod, partition, steps, stoppedAt, readLog } = question;
  const containers = new Map(pod.containers.map((container) => [container.name, container]));
  const hasStarted = (step: Step | undefined): boolean => {
    const container = step && containers.get(step.container);
    return container !== undefined && container.state !== 'waiting' && container.startedAt !== undefined;
  };
  const news: News[] = [];
  let found: Success = {};

  for (const [at, step] of steps.entries()) {
    const { task } = step;
    const container = containers.get(step.container);
    if (step.kind === 'task' && container && container.state !== 'waiting') found.startedAt = container.startedAt;
    const unit = { task, partition, startedAt: found.startedAt };
    const pending = (): Reading => ({
      news: unit.startedAt === undefined ? news : [...news, { ...unit, kind: 'running' }],
      over: false,
      current: {
        task,
        startedAt: step.kind === 'task' && container?.state === 'running' ? container.startedAt : undefined,
      },
    });

    const exited = container?.state === 'ended' ? container : undefined;
    // A next step that has started shows that this one ended by itself. So does an agent's exit code 0.
    const trusted = hasStarted(steps[at + 1]) || (step.kind !== 'task' && exited?.exitCode === 0);
    if (!exited || (!trusted && wasInterrupted(exited, pod, stoppedAt))) {
      if (!pod.ended && !pod.gone) return pending();
      // If we stopped it for its timeout, that is a failure like any other.
      const ran = step.kind === 'task' && unit.startedAt !== undefined;
      const log = ran && stoppedAt !== undefined ? readLog(step.container, LOG_TAIL.lines) : '';
      if (log === undefined) return pending();
      const ending = { ...unit, finishedAt: exited?.finishedAt, exitCode: ran ? exited?.exitCode : undefined, log };
      return { news: [...news, { ...ending, kind: 'interrupted', cause: interruption(pod) }], over: true };
    }

    const end = step.kind === 'task' ? taskEnd(step, exited, question) : agentEnd(step, exited, readLog);
    if (!end) return pending();
    const { finishedAt } = exited;
    if ('failure' in end) {
      // A command that could not start has no start time, but it was an attempt.
      const startedAt = unit.startedAt ?? (step.kind === 'task' ? (finishedAt ?? 0) : undefined);
      return { news: [...news, { ...unit, startedAt, finishedAt, kind: 'failed', failure: end.failure }], over: true };
    }
    if (step.result) found = { ...found, result: end.found.result, cut: end.found.cut };
    if (step.kind === 'task') found.imageId = exited.imageId;
    if (step.kind === 'publish') found.digest = end.found.digest;
    if (steps[at + 1]?.task !== task) {
      news.push({ ...found, ...unit, finishedAt, kind: 'succeeded' });
      found = {};
    }
  }
  return { news, over: true };
}
