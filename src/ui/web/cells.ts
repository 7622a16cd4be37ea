/** The cells of the map of a task's partitions. */
import type { TaskPhase } from '../../api/status.ts';
import { type Counts, tally } from '../../client/partitions.ts';

/** From `from`, up to but not including `to`. */
export type Extent = { from: number; to: number };
export type Cell = Extent & { counts: Counts };

const MOST_CELLS = 200;

/** Folds an extent into few enough cells to look at: of 1 partition each, or 10, or 100… */
export function cellsOf(phases: TaskPhase[], { from, to }: Extent): Cell[] {
  let size = 1;
  while ((to - from) / size > MOST_CELLS) size *= 10;
  return Array.from({ length: Math.ceil((to - from) / size) }, (_, at) => {
    const cell = { from: from + at * size, to: Math.min(to, from + (at + 1) * size) };
    return { ...cell, counts: tally(phases.slice(cell.from, cell.to)) };
  });
}
