/** The phases of a task's partitions. The browser loads this file too. */
import { parseRanges } from '../api/ranges.ts';
import type { TaskPhase, TaskStatus } from '../api/status.ts';

export type Counts = Partial<Record<TaskPhase, number>>;

const FIELDS = {
  Running: 'running',
  Succeeded: 'succeeded',
  Failed: 'failed',
  Skipped: 'skipped',
  Cancelled: 'cancelled',
} as const;

/** A task that ends as a whole, as when it is skipped, writes no record for each partition. They end as it did. */
export function unrecordedPhase(task: TaskPhase): TaskPhase {
  return task === 'Running' ? 'Pending' : task;
}

export function partitionPhases({ phase, partitions = { total: 0 } }: TaskStatus): TaskPhase[] {
  const phases = Array.from({ length: partitions.total }, () => unrecordedPhase(phase));
  for (const [listed, field] of Object.entries(FIELDS)) {
    for (const index of parseRanges(partitions[field] ?? '')) phases[index] = listed as TaskPhase;
  }
  return phases;
}

export function tally(phases: Iterable<TaskPhase>): Counts {
  const counts: Counts = {};
  for (const phase of phases) counts[phase] = (counts[phase] ?? 0) + 1;
  return counts;
}

export function countPartitions(task: TaskStatus): Counts {
  return tally(partitionPhases(task));
}
