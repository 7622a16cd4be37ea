/** Starts ready units, as far as `parallelism` and concurrency keys let it. */
import type { Cause } from '../../ledger/records.ts';
import type { PlanTask } from '../../plan/plan.ts';
import { type DecisionContext, overtime } from '../decision.ts';
import { dequeue } from '../graph/ready.ts';
import { inspectUnit } from '../graph/units.ts';
import type { ReadyQueue } from '../run-index.ts';
import type { Run } from '../run.ts';
import { keyWait, TASK_KEY } from './concurrency.ts';
import { POD_LOAD, startAttempt } from './start.ts';

/** Attempts with a pod each that one run has at once, unless `parallelism` allows more. */
const MOST_PODS = 500;

/** Partitions that start in one decision can share a Job, so a decision that is starting them may take this long. */
const GATHERING_MS = 250;

const NO_SLOT: Cause = { reason: 'WaitingForSlot', message: 'waiting for a free slot' };

function runHasRoom({ plan: { spec }, index: { inFlight } }: Run): boolean {
  const mostLoad = POD_LOAD * Math.max(MOST_PODS, spec.parallelism ?? 0);
  return inFlight.count < (spec.parallelism ?? Infinity) && inFlight.load < mostLoad;
}

/** Files on a pod's disk cannot wait for a slot, so a stage that keeps them goes at the pace of its narrowest task. */
function freeSlots({ index: { inFlight } }: Run, task: PlanTask): number {
  if (task.shape.kind === 'single') return Infinity;
  let [limit, taken] = [Infinity, 0];
  for (const member of task.stage.keepsFiles ? task.stage.tasks : [task]) {
    limit = Math.min(limit, member.spec.parallelism ?? Infinity);
    taken += inFlight.byTask.get(member) ?? 0;
  }
  return limit - taken;
}

/** Starts what it can of one queue. Says so if the rest waits for its key. */
function launchQueue(context: DecisionContext, task: PlanTask, key: string, queue: ReadyQueue): Cause | undefined {
  const { run, decision } = context;
  const { concurrency } = task;
  const since = run.ledger.task(task.name).readyAt ?? 0;
  const position = concurrency && context.queuePosition(TASK_KEY + key, since);
  let free = freeSlots(run, task);
  for (const partition of queue.keys()) {
    if (free <= 0 || !runHasRoom(run)) break;
    if (concurrency) {
      const taken = position ? position.held + position.ahead + (run.index.inFlight.byKey.get(key) ?? 0) : Infinity;
      if (taken >= concurrency.limit) {
        const own = decision.claims.get(TASK_KEY + key) ?? { waiting: 0, since };
        const waiting = own.waiting + Math.min(free, queue.size, run.plan.spec.parallelism ?? MOST_PODS);
        decision.claims.set(TASK_KEY + key, { held: 0, waiting, since: Math.min(own.since, since) });
        return keyWait(key, concurrency.limit, position);
      }
    }
    const unit = dequeue(run.index, queue, partition) ?? inspectUnit(context, task, partition);
    if (!unit) continue;
    startAttempt(context, task, partition, unit);
    free--;
    if (!concurrency && context.elapsed() > GATHERING_MS && overtime(context)) break;
  }
  return undefined;
}

/** It goes on with partitions that its stage has begun, which have a pod and perhaps files waiting. */
function continuesStage({ sharing, parents }: PlanTask): boolean {
  return sharing !== 'none' && parents.some(({ type, cut }) => type === 'narrow' && !cut);
}

export function launch(context: DecisionContext): void {
  const { run, decision } = context;
  const { index, ledger } = run;
  index.keyWaits.clear();
  const waiting = run.hold || ledger.run.stop || !runHasRoom(run) ? [] : [...index.ready.keys()];
  const { first = [], then = [] } = Object.groupBy(waiting, (task) => (continuesStage(task) ? 'first' : 'then'));
  for (const task of [...first.sort((a, b) => b.index - a.index), ...then]) {
    if (!runHasRoom(run)) break;
    const queues = index.ready.get(task) ?? new Map<string, ReadyQueue>();
    for (const [key, queue] of queues) {
      const wait = launchQueue(context, task, key, queue);
      if (wait) index.keyWaits.set(task, wait);
      if (queue.size === 0) queues.delete(key);
    }
    if (queues.size === 0) index.ready.delete(task);
  }
  for (const [key, held] of index.inFlight.byKey)
    decision.claims.set(TASK_KEY + key, { waiting: 0, since: 0, ...decision.claims.get(TASK_KEY + key), held });
}

/** Why the task's ready units have not started, if it has any. */
export function queueWait({ index, hold }: Run, task: PlanTask): Cause | undefined {
  return index.keyWaits.get(task) ?? (index.ready.has(task) ? (hold ?? NO_SLOT) : undefined);
}
