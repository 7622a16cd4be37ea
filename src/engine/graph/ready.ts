/** The queues of units that wait only for a slot or a key. */
import type { PlanTask } from '../../plan/plan.ts';
import type { ReadyQueue, ReadyUnit, RunIndex } from '../run-index.ts';

const KEPT_BYTES = 16 * 1024 * 1024;
const UNIT_BYTES = 256;

export function variableBytes({ variables }: ReadyUnit): number {
  let bytes = 0;
  for (const name in variables) bytes += variables[name]!.length;
  return bytes;
}

/** One that has a key is not found here, since finding its queue means working the key out. */
export function isQueued({ ready }: RunIndex, task: PlanTask, partition: number): boolean {
  return ready.get(task)?.get('')?.has(partition) ?? false;
}

export function enqueue(index: RunIndex, task: PlanTask, partition: number, unit: ReadyUnit): void {
  const queues = index.ready.get(task) ?? new Map<string, ReadyQueue>();
  const queue: ReadyQueue = queues.get(unit.key ?? '') ?? new Map();
  index.ready.set(task, queues.set(unit.key ?? '', queue));
  if (queue.has(partition)) return;
  const kept = index.readyBytes < KEPT_BYTES;
  if (kept) index.readyBytes += UNIT_BYTES + variableBytes(unit);
  queue.set(partition, kept ? unit : undefined);
}

export function dequeue(index: RunIndex, queue: ReadyQueue, partition: number): ReadyUnit | undefined {
  const unit = queue.get(partition);
  queue.delete(partition);
  if (unit) index.readyBytes -= UNIT_BYTES + variableBytes(unit);
  return unit;
}

/** For a task whose units may no longer be ready. They are all looked at again. */
export function emptyQueues(index: RunIndex, task: PlanTask): void {
  for (const queue of index.ready.get(task)?.values() ?? []) {
    for (const partition of queue.keys()) dequeue(index, queue, partition);
    index.staleTasks.add(task);
  }
  index.ready.delete(task);
}
