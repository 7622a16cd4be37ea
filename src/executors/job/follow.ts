/** Records what one pod, or its absence, says of the units that it holds. */
import type { Cause } from '../../ledger/records.ts';
import type { Reading, ReadLog } from './status/news.ts';
import type { SeenPod } from './status/observed.ts';
import { resultRule } from './manifests/order.ts';
import { AGENT_CONTAINER } from '../../protocol/work.ts';
import { readPod } from './status/read-pod.ts';
import { readReports, readRunnerDeath, runnerHasEnded } from './status/read-runner.ts';
import type { ObservedJob } from '../../engine/observed.ts';
import { sweepLeftovers } from './leftovers.ts';
import { blamedUnits, heldUnits, type Place } from './place.ts';
import { applyNews } from '../../engine/policies/retries.ts';
import type { DecisionContext } from '../../engine/run.ts';
import { lookAgain } from './timeouts.ts';

/** How long the watch may take to show a Job before a live read is made. */
const WATCH_PATIENCE_MS = 10_000;

function logReader({ decision }: DecisionContext, { submission: { job }, seen }: Place, pod: SeenPod): ReadLog {
  return (container, lines) => {
    const log = seen.logs.get(`${pod.name}/${container}`) ?? (pod.gone ? '' : undefined);
    if (log === undefined) decision.ask.push({ kind: 'log', job, pod: pod.name, container, lines });
    return log;
  };
}

function record(context: DecisionContext, place: Place, reading: Reading): Reading {
  const stop = place.submission.stopping?.[place.index];
  for (const news of reading.news) applyNews(context, place.submission, place.pod?.name ?? '', news, stop);
  return reading;
}

function followRunner(context: DecisionContext, place: Place, pod: SeenPod): Reading {
  const { submission, seen } = place;
  const reading = record(context, place, readReports(seen.reports.splice(0)));
  if (reading.over) return reading;
  const reporting = pod.containers.some(({ name, state }) => name === AGENT_CONTAINER && state !== 'waiting');
  if (reporting && !seen.reportsEnded)
    context.decision.ask.push({ kind: 'reports', job: submission.job, pod: pod.name });
  // A runner that fails for want of its agent says nothing: the agent's own trouble is the cause.
  if (!runnerHasEnded(pod) || (!reporting && !pod.ended && !pod.gone)) return reading;
  if (reporting && !seen.reportsEnded) {
    // An agent that the runner never reached would wait for it for ever.
    if (!pod.ended && !pod.gone) sweepLeftovers(context, submission.job, [pod], true);
    return reading;
  }
  const stoppedAt = submission.stopping?.[0]?.at;
  return record(
    context,
    place,
    readRunnerDeath(pod, blamedUnits(context.run, place), stoppedAt, logReader(context, place, pod)),
  );
}

function followProbe(context: DecisionContext, { submission }: Place, pod: SeenPod): Reading {
  const task = context.run.plan.byName.get(submission.tasks[0]!)!;
  const probe = pod.containers.find(({ name }) => name === submission.steps[0]!.container);
  const imageId = probe?.state === 'ended' ? probe.imageId : undefined;
  if (imageId) context.run.ledger.updateTask(task.name, { imageId });
  return { news: [], over: Boolean(imageId) || pod.ended || pod.gone === true };
}

export function follow(context: DecisionContext, place: Place, pod: SeenPod): Reading {
  const { submission, partitions } = place;
  if (submission.mode === 'probe') return followProbe(context, place, pod);
  if (submission.mode === 'runner') return followRunner(context, place, pod);
  const held = new Set(heldUnits(context.run, place).map(({ task }) => task));
  const reading = readPod({
    pod,
    partition: partitions[0]!,
    steps: submission.steps.filter(({ task }) => held.has(task)),
    stoppedAt: submission.stopping?.[place.index]?.at,
    resultRule: (task) => resultRule(context.run.plan.byName.get(task)!),
    readLog: logReader(context, place, pod),
  });
  return record(context, place, reading);
}

/** For a pod that the watch does not show. It counts as lost only after a live read. */
export function followAbsent(
  context: DecisionContext,
  place: Place,
  endedIndexes: (ranges: string) => Set<number>,
): Reading {
  const { submission, seen, index } = place;
  const hopeless = (job: ObservedJob['job']): boolean =>
    !job || job.finished || endedIndexes(job.endedIndexes).has(index);
  const waiting = { news: [], over: false };
  if (seen.creating) return waiting;
  if (seen.confirmed && hopeless(seen.confirmed.job) && !seen.confirmed.podIndexes.includes(index)) {
    const cause: Cause = {
      reason: 'PodLost',
      message: seen.confirmed.job ? `the pod of Job ${submission.job} is gone` : `Job ${submission.job} is gone`,
    };
    return record(context, place, {
      news: blamedUnits(context.run, place).map((unit) => ({ ...unit, kind: 'interrupted', cause })),
      over: true,
    });
  }
  if (hopeless(seen.job)) {
    const due = (seen.knownAt ?? -Infinity) + WATCH_PATIENCE_MS;
    if (context.now >= due) context.decision.ask.push({ kind: 'confirm', job: submission.job });
    else lookAgain(context, submission.job, due);
  }
  return waiting;
}
