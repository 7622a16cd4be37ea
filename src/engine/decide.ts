/** One decision: from what is recorded and what is seen, to what to do. It does no I/O and reads no clock. */
import { markLane } from './run-index.ts';
import { decisionOn } from './policies/approval.ts';
import { applyEdits } from './policies/edits.ts';
import type { Decision } from './observed.ts';
import { inspectLane, queueLane } from './graph/units.ts';
import { launch } from './policies/launch.ts';
import { sweepJob } from '../executors/job/leftovers.ts';
import { applyCancel, applyRunKey, applyStops, applyTtl, awaitStorage, conclude } from './policies/lifecycle.ts';
import { lookAheadInCache } from './policies/cache.ts';
import { overtime, type DecisionContext, wakeAt } from './run.ts';
import { followSubmission } from '../executors/job/submissions.ts';
import { advanceTask } from './graph/tasks.ts';

/** Cache entries that a run reads at once. */
const MOST_LOOKUPS = 8;

/** Turns alarms and answers that have come into things to look at. */
function collect(context: DecisionContext): void {
  const { run, facts, now } = context;
  const { agenda } = run;
  for (const [key, alarm] of agenda.alarms) {
    if (alarm.at > now) continue;
    agenda.alarms.delete(key);
    if ('job' in alarm) facts.changed.add(alarm.job);
    else if (alarm.partition === undefined) agenda.staleTasks.add(alarm.task);
    else markLane(agenda, alarm.task.stage, alarm.partition);
  }
  for (const [key, lanes] of agenda.lookups) {
    if (!facts.cache.has(key)) continue;
    agenda.lookups.delete(key);
    for (const { task, partition } of lanes) markLane(agenda, task.stage, partition);
  }
  for (const task of agenda.approvals) if (decisionOn(context, task).decision) agenda.staleTasks.add(task);
}

function followJobs(context: DecisionContext): void {
  const { run, facts } = context;
  for (const job of facts.changed) {
    facts.changed.delete(job);
    run.agenda.alarms.delete(`job/${job}`);
    const id = run.agenda.submissionOf.get(job);
    if (id !== undefined) followSubmission(context, id);
    if (!run.agenda.submissionOf.has(job)) sweepJob(context, job);
  }
}

/** Follows each change through the graph until nothing more comes of it. */
function advance(context: DecisionContext): void {
  const { agenda, ledger } = context.run;
  if (ledger.run.startedAt === undefined && !ledger.run.stop) return;
  while (agenda.staleTasks.size > 0 || agenda.staleLanes.size > 0 || lookAheadInCache(context)) {
    for (const task of agenda.staleTasks) {
      agenda.staleTasks.delete(task);
      advanceTask(context, task);
      if (overtime(context)) return;
    }
    for (const [stage, partitions] of agenda.staleLanes) {
      for (const partition of partitions) {
        partitions.delete(partition);
        const [first] = inspectLane(context, stage, partition);
        if (first) queueLane(context, stage, partition, first.key);
        if (overtime(context)) return;
      }
      agenda.staleLanes.delete(stage);
    }
  }
}

export function decide(situation: Omit<DecisionContext, 'decision'>): Decision {
  const context: DecisionContext = {
    ...situation,
    decision: { create: [], admit: [], ask: [], effects: [], notices: [], claims: new Map() },
  };
  const { run, facts, decision } = context;
  collect(context);
  for (let moved = true; moved;) {
    run.hold = undefined;
    decision.claims.clear();
    followJobs(context);
    applyCancel(context);
    applyEdits(context);
    applyRunKey(context);
    advance(context);
    moved = applyStops(context) || conclude(context);
    if (moved) continue;
    awaitStorage(context);
    launch(context);
    // Taking lanes looks at them again, which can end units or set parents back.
    const { staleTasks, staleLanes } = run.agenda;
    const stale = run.ledger.run.startedAt !== undefined && staleTasks.size + staleLanes.size > 0;
    moved = facts.changed.size > 0 || (stale && !overtime(context));
  }
  applyTtl(context);
  for (const key of run.agenda.lookups.keys().take(MOST_LOOKUPS)) decision.ask.push({ kind: 'cache', key });
  for (const { at } of run.agenda.alarms.values()) wakeAt(context, at);
  return decision;
}
