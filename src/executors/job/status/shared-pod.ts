/** What a shared pod says of its attempts: over its link while it lives, and in what it leaves when it has ended. */
import type { AttemptEnd, AttemptStart, UnitRef } from '../../../engine/attempts.ts';
import type { AgentState } from '../../../protocol/frames.ts';
import { AGENT_CONTAINER, SHARED_CONTAINER } from '../../../protocol/pod.ts';
import type { AttemptReport } from '../../../protocol/work.ts';
import { containerIn, isOver, type SeenPod } from './observed.ts';
import {
  agentLoss,
  type AttemptNews,
  containerFailure,
  cutOff,
  lackedAgent,
  lastWords,
  launcherLoss,
  lossOf,
  type PodQuestion,
  type Reading,
  wasInterrupted,
} from './reading.ts';

export interface HeldAttempt extends UnitRef {
  id: string;
  running: boolean;
  /** False if it is sure not to have reached the agent. */
  sent: boolean;
}

export interface SharedPodQuestion extends PodQuestion {
  held: HeldAttempt[];
  /** What has come over the link, and the attempts that the agent is known never to start. */
  heard: AgentState & { dropped: ReadonlySet<string> };
  /** The agent's last frame has come over the link. */
  exited: boolean;
  /** It runs one attempt at a time. */
  alone: boolean;
}

function startIn(pod: SeenPod, at: number | undefined): AttemptStart | undefined {
  return at === undefined ? undefined : { at, pod: pod.name, shared: true };
}

function endOf(report: AttemptReport, pod: SeenPod): AttemptEnd {
  if (report.kind === 'crowded') return { kind: 'crowded' };
  if (report.kind === 'failed') return { kind: 'failed', failure: report.failure };
  return { kind: 'succeeded', result: report.result, cut: report.cut, digest: report.digest, holder: pod.job };
}

function newsOf({ pod, held, heard }: SharedPodQuestion, states: AgentState[]): AttemptNews[] {
  const reports = new Map(states.flatMap((state) => state.reports.map((report) => [report.id, report] as const)));
  const starts = new Map(states.flatMap((state) => state.running.map(({ id, startedAt }) => [id, startedAt] as const)));
  return held.map(({ id, task, partition }) => {
    const report = reports.get(id);
    if (report)
      return { task, partition, start: startIn(pod, report.startedAt), end: endOf(report, pod), at: report.finishedAt };
    return {
      task,
      partition,
      start: startIn(pod, starts.get(id)),
      end: heard.dropped.has(id) ? { kind: 'withdrawn' } : undefined,
    };
  });
}

/** Its agent has exited with nothing wrong, as it does when it is long without work or an operator. */
export function leftInPeace(pod: SeenPod): boolean {
  const agent = containerIn(pod, AGENT_CONTAINER);
  return agent?.state === 'ended' && agent.exitCode === 0 && agent.undisturbed;
}

export function readSharedPod(question: SharedPodQuestion): Reading {
  const { pod, held, heard, exited, stop } = question;
  const agent = containerIn(pod, AGENT_CONTAINER);
  const tasks = containerIn(pod, SHARED_CONTAINER);
  const live = { news: newsOf(question, [heard]), over: false };
  const agentExit = agent?.state === 'ended' ? agent : undefined;
  const tasksExit = tasks?.state === 'ended' ? tasks : undefined;
  // A launcher that fails for want of its agent says nothing: the agent's own trouble is the cause.
  if (!isOver(pod) && (!(agentExit ?? tasksExit) || agent?.state === 'waiting')) return live;

  const cause = agentExit ? agentLoss(pod, agentExit) : tasksExit && !isOver(pod) ? launcherLoss(pod) : lossOf(pod);
  const ownExit = tasksExit && !wasInterrupted(tasksExit, question) ? tasksExit : undefined;
  const failure = ownExit && containerFailure(ownExit);
  if (ownExit && failure?.reason === 'StartError' && !lackedAgent(ownExit)) {
    const end = { kind: 'failed', failure } as const;
    return { news: held.map(({ task, partition }) => ({ task, partition, start: startIn(pod, 0), end })), over: true };
  }
  if (!isOver(pod) && !(agentExit && tasksExit)) return { ...live, broken: cause };

  const undecided = live.news.some(({ end }) => !end);
  const words =
    agentExit && undecided && !exited ? lastWords(agentExit, question) : { running: [], reports: [], whole: exited };
  if (!words) return live;
  const news = newsOf(question, [heard, words]);
  const started = news.filter(({ start, end }, at) => !end && (start !== undefined || held[at]!.running));
  // A pod that fails by itself must cost something, or it could go on for ever.
  const crashed = stop ? stop.reason === 'PodLost' : !pod.disturbance && !leftInPeace(pod);

  function endFor(one: AttemptNews, { sent }: HeldAttempt): AttemptEnd {
    if (failure?.reason === 'OOMKilled' && started.includes(one))
      return question.alone ? { kind: 'failed', failure } : { kind: 'crowded' };
    if (sent && leftInPeace(pod) && !words!.whole)
      return { kind: 'unknown', message: `its outcome went with the log of pod ${pod.name} before it was read` };
    const end = cutOff(stop, cause);
    return end.kind === 'interrupted' && crashed && started.length === 0 ? { ...end, likely: true } : end;
  }
  return { news: news.map((one, at) => ({ ...one, end: one.end ?? endFor(one, held[at]!) })), over: true };
}
