/** Follows each Job that holds units: its pods, their deadlines, and letting it go. */
import { formatRanges, parseRanges } from '../../api/ranges.ts';
import type { PlanTask } from '../../plan/plan.ts';
import { isAtWork } from './status/observed.ts';
import type { Wait } from './status/waiting.ts';
import { noJobFacts } from '../../engine/observed.ts';
import { follow, followAbsent } from './follow.ts';
import { makeRoom, sweepLeftovers } from './leftovers.ts';
import { attemptPods, heldUnits, type Place } from './place.ts';
import { endTask, setSubmission, setUnit } from '../../engine/record.ts';
import { refusedTogether, release } from '../../engine/policies/retries.ts';
import { assessNeeds } from '../../engine/policies/cache.ts';
import type { DecisionContext } from '../../engine/run.ts';
import { stopPod } from './stops.ts';
import { attemptOverdue, startOverdue } from './timeouts.ts';
import { podIndexes } from '../../engine/usage.ts';
import { waitOf } from './waits.ts';

function close(context: DecisionContext, place: Place): void {
  const { run } = context;
  const alone = refusedTogether(place.submission, place.submission.stopping?.[place.index]) || undefined;
  for (const { container } of place.submission.steps) place.seen.logs.delete(`${place.pod?.name}/${container}`);
  for (const { task, partition } of heldUnits(run, place)) {
    setUnit(run, run.plan.byName.get(task)!, partition, {
      ...release(run.ledger.unit(task, partition)),
      phase: 'Pending',
      ...(alone && { alone }),
    });
  }
  if (place.submission.mode !== 'probe') return;
  const task = run.plan.byName.get(place.submission.tasks[0]!)!;
  const stop = place.submission.stopping?.[0];
  const { end, imageId, count } = run.ledger.task(task.name);
  run.agenda.staleTasks.add(task);
  if (!stop?.task || end || imageId) return;
  if (count !== undefined)
    return endTask(context, task, { phase: 'Failed', reason: stop.reason, message: stop.message });
  // It was only looking ahead. Whether the task runs at all is not known yet.
  run.ledger.updateTask(task.name, { cacheAhead: 'miss' });
  assessNeeds(run);
}

export function followSubmission(context: DecisionContext, id: number): void {
  const { run, facts, decision } = context;
  const { ledger, agenda } = run;
  const submission = ledger.submissions.get(id)!;
  const { job } = submission;
  const seen = facts.jobs.get(job) ?? noJobFacts();
  const pods = attemptPods(run, submission, seen);
  const parsed = new Map<string, Set<number>>();
  const endedIndexes = (ranges: string): Set<number> =>
    parsed.get(ranges) ?? parsed.set(ranges, new Set(parseRanges(ranges))).get(ranges)!;

  const live: Place[] = [];
  let shown: (Wait & { task: string }) | undefined;
  for (const index of podIndexes(submission)) {
    const pod = pods.get(index);
    const place = {
      submission,
      seen,
      index,
      pod,
      partitions: submission.indexed ? [index] : parseRanges(submission.partitions),
    };
    const { over, current } = pod ? follow(context, place, pod) : followAbsent(context, place, endedIndexes);
    if (over) {
      close(context, place);
      continue;
    }
    live.push(place);
    const task: PlanTask = run.plan.byName.get(current?.task ?? submission.tasks[0]!)!;
    const wait = waitOf(context, place);
    if (wait && (!shown || shown.reason === 'Starting')) shown = { ...wait, task: task.name };
    if (wait?.reason === 'QuotaExceeded' && /count\/(jobs|pods)|configmaps/.test(wait.message)) makeRoom(context);
    // The run's own claim is made again if someone deleted it.
    if (run.plan.needsStorage && pod?.unschedulable?.includes('persistentvolumeclaim')) {
      decision.effects.push({ kind: 'prepareStorage', storage: ledger.source!.storage });
    }
    if (pod?.derelict && !pod.ended)
      stopPod(context, id, index, {
        reason: 'PodLost',
        message: `pod ${pod.name} lost its sandbox, as when a node restarts`,
      });
    const overdue = wait?.final
      ? wait
      : (attemptOverdue(context, job, task, current?.startedAt) ?? startOverdue(context, id, index, task, wait));
    if (overdue) stopPod(context, id, index, { reason: overdue.reason, message: overdue.message, task: task.name });
  }

  const latest = ledger.submissions.get(id)!;
  for (const { pod, index } of live) {
    if (pod?.gate !== undefined && isAtWork(pod) && !latest.stopping?.[index]) decision.admit.push(pod);
  }
  const stopping = live.filter(({ index }) => latest.stopping?.[index]);
  for (const { pod } of stopping)
    if (pod && !pod.stopping && !pod.ended && !pod.gone) decision.effects.push({ kind: 'stopPod', pod });
  // Only deleting the Job keeps a pod that it has not yet made from coming.
  const anyUnborn = live.some(({ pod }) => !pod);
  if (anyUnborn && stopping.length === live.length && (seen.job || seen.confirmed?.job || !seen.deleted))
    decision.effects.push({ kind: 'deleteJob', job });

  seen.confirmed = undefined;
  if (shown) agenda.jobWaits.set(job, shown);
  else agenda.jobWaits.delete(job);
  if (live.length === 0) setSubmission(run, id, null);
  else if (submission.indexed && live.length < podIndexes(submission).length) {
    setSubmission(run, id, { ...latest, partitions: formatRanges(live.map(({ index }) => index)) });
  }
  const inUse = new Set(live.map(({ pod }) => pod));
  sweepLeftovers(
    context,
    job,
    [...seen.pods.values()].filter((pod) => !inUse.has(pod)),
    submission.mode === 'runner',
  );
}
