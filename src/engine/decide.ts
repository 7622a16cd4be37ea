/** One decision: from what is recorded and what has happened, to what to do. It does no I/O and reads no clock. */
import {
  type Decision,
  type DecisionContext,
  type DecisionInput,
  overtime,
  type RunEvent,
  wakeAt,
} from './decision.ts';
import { enqueue, isQueued } from './graph/ready.ts';
import { advanceTask } from './graph/tasks.ts';
import { inspectUnit } from './graph/units.ts';
import { decisionOn } from './policies/approval.ts';
import { lookAheadInCache, recordCacheEntry, recordImage } from './policies/cache.ts';
import { applyEdits } from './policies/edits.ts';
import { launch } from './policies/launch.ts';
import { applyCancel, applyRunKey, applyStops, applyTtl, awaitStorage, conclude } from './policies/lifecycle.ts';
import { recordAttempt } from './policies/outcomes.ts';
import { unfuse } from './resume.ts';
import { markUnit } from './run-index.ts';

/** Cache entries, and digests of images, that a run looks up at once. */
const MOST_CACHE_LOOKUPS = 8;
const MOST_IMAGE_LOOKUPS = 32;

function applyEvent(context: DecisionContext, event: RunEvent): void {
  const { run, decision } = context;
  switch (event.kind) {
    case 'started':
    case 'ended':
      return recordAttempt(context, event);
    case 'imageFound':
    case 'imageFailed':
      return recordImage(context, event);
    case 'fusionRefused':
      return unfuse(context, event.message);
    case 'storeMissing':
      return void decision.effects.push({ kind: 'prepareStorage', storage: run.ledger.source!.storage });
    case 'cacheRead':
      return recordCacheEntry(run, event.key, event.entry);
    case 'storeInspected':
      return void (run.observed.store = event.store);
    case 'expired':
      return void (run.observed.expiry = 'done');
  }
}

/** Turns alarms and approvals that have come into things to look at. */
function collect(context: DecisionContext): void {
  const { index } = context.run;
  for (const [key, { at, task, partition }] of index.alarms) {
    if (at > context.now) continue;
    index.alarms.delete(key);
    if (partition === undefined) index.staleTasks.add(task);
    else markUnit(index, task, partition);
  }
  for (const task of index.approvals) if (decisionOn(context, task).decision) index.staleTasks.add(task);
}

/** Follows each change through the graph until nothing more comes of it. */
function advance(context: DecisionContext): void {
  const { index, ledger } = context.run;
  if (ledger.run.startedAt === undefined && !ledger.run.stop) return;
  while (index.staleTasks.size > 0 || index.staleUnits.size > 0 || lookAheadInCache(context)) {
    for (const task of index.staleTasks) {
      index.staleTasks.delete(task);
      advanceTask(context, task);
      if (overtime(context)) return;
    }
    for (const [task, partitions] of index.staleUnits) {
      for (const partition of partitions) {
        partitions.delete(partition);
        const unit = isQueued(index, task, partition) ? undefined : inspectUnit(context, task, partition);
        if (unit) enqueue(index, task, partition, unit);
        if (overtime(context)) return;
      }
      index.staleUnits.delete(task);
    }
  }
}

export function decide(input: DecisionInput): Decision {
  const decision: Decision = {
    commands: [],
    imageLookups: [],
    cacheLookups: [],
    effects: [],
    notices: [],
    claims: new Map(),
  };
  const context: DecisionContext = { ...input, decision };
  const { run } = context;
  for (const event of input.events) applyEvent(context, event);
  collect(context);
  for (let moved = true; moved;) {
    run.hold = undefined;
    decision.claims.clear();
    applyCancel(context);
    applyEdits(context);
    applyRunKey(context);
    advance(context);
    moved = applyStops(context) || conclude(context);
    if (moved) continue;
    awaitStorage(context);
    launch(context);
    // A unit whose values were not kept is looked at again as it is taken, which can end it or set a parent back.
    const { staleTasks, staleUnits } = run.index;
    moved = run.ledger.run.startedAt !== undefined && staleTasks.size + staleUnits.size > 0 && !overtime(context);
  }
  applyTtl(context);
  const { index, hold, ledger } = run;
  if (!hold && !ledger.run.stop) decision.imageLookups = index.imageLookups.values().take(MOST_IMAGE_LOOKUPS).toArray();
  decision.cacheLookups = index.cacheLookups.keys().take(MOST_CACHE_LOOKUPS).toArray();
  for (const { at } of index.alarms.values()) wakeAt(context, at);
  return decision;
}
