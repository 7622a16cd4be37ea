/** What a runner pod's reports and containers say about its units. */
import { exitFailure, interruption, type News, type Reading, type ReadLog, succeeded, wasInterrupted } from './news.ts';
import type { SeenPod } from './observed.ts';
import { AGENT_CONTAINER, LOG_TAIL, RUNNER_CONTAINER, type RunnerReport } from '../../../protocol/work.ts';

export function readReports(reports: RunnerReport[]): Reading {
  const news: News[] = [];
  for (const report of reports) {
    if (report.event === 'done') return { news, over: true };
    const { task, partition, at } = report;
    if (report.event === 'started') news.push({ task, partition, kind: 'running', startedAt: at });
    else if ('failure' in report)
      news.push({ task, partition, kind: 'failed', finishedAt: at, failure: report.failure });
    else news.push({ ...succeeded(report), task, partition, kind: 'succeeded', finishedAt: at });
  }
  return { news, over: false };
}

export function runnerHasEnded(pod: SeenPod): boolean {
  return (
    pod.ended ||
    pod.gone === true ||
    pod.containers.some(({ name, state }) => name === RUNNER_CONTAINER && state === 'ended')
  );
}

/** Blames `units` for a runner that ended without reporting that it was done. */
export function readRunnerDeath(
  pod: SeenPod,
  units: { task: string; partition: number }[],
  stoppedAt: number | undefined,
  readLog: ReadLog,
): Reading {
  const runner = pod.containers.find(({ name }) => name === RUNNER_CONTAINER);
  const blameless =
    pod.containers.some(({ name, state }) => name === AGENT_CONTAINER && state === 'waiting') ||
    stoppedAt !== undefined;
  if (runner?.state !== 'ended' || blameless || wasInterrupted(runner, pod, stoppedAt) || runner.exitCode === 0) {
    // With exit code 0 it was the reports that were lost. That is counted against the units, or it could go on for ever.
    const startedAt =
      runner?.state === 'ended' && runner.undisturbed && runner.exitCode === 0 ? runner.startedAt : undefined;
    return {
      news: units.map((unit) => ({ ...unit, startedAt, kind: 'interrupted', cause: interruption(pod) })),
      over: true,
    };
  }
  const log = readLog(RUNNER_CONTAINER, LOG_TAIL.lines);
  if (log === undefined) return { news: [], over: false };
  const failure = exitFailure(runner, log);
  const times = { startedAt: runner.startedAt ?? runner.finishedAt, finishedAt: runner.finishedAt };
  return { news: units.map((unit) => ({ ...unit, ...times, kind: 'failed', failure })), over: true };
}
