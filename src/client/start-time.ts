/** How much of a run's time went on starting pods. */
import type { AttemptRecord } from '../ledger/records.ts';

export type AttemptTimes = Pick<AttemptRecord, 'launchedAt' | 'startedAt' | 'finishedAt'>;

/** A longer stretch in which nothing starts is a wait for a node, a quota or an image, which a shared pod has too. */
const LONGEST_START_MS = 15_000;

/** The kubelet rounds down to the second, so the best guess is the middle of what is left of that second. */
function unrounded(time: number, earliest: number): number {
  if (time > earliest && time % 1000 !== 0) return time;
  const from = Math.max(time, earliest);
  return (from + Math.floor(from / 1000) * 1000 + 1000) / 2;
}

/** The milliseconds since `since` in which no attempt ran and one had been launched. */
export function timeStartingPods(attempts: AttemptTimes[], since: number): number {
  const spans = attempts
    .flatMap(({ launchedAt, startedAt, finishedAt }) => {
      if (startedAt === undefined || (finishedAt ?? startedAt) < since) return [];
      const start = unrounded(startedAt, launchedAt ?? 0);
      const end = finishedAt === undefined ? start : Math.max(start, unrounded(finishedAt, launchedAt ?? 0));
      return { launch: launchedAt ?? start, start, end };
    })
    .sort((a, b) => a.start - b.start);
  // Each span takes the first launch of those that have yet to start.
  for (let at = spans.length - 2; at >= 0; at--) spans[at]!.launch = Math.min(spans[at]!.launch, spans[at + 1]!.launch);

  let [total, busyUntil] = [0, since];
  for (const { launch, start, end } of spans) {
    const wait = start - Math.max(launch, busyUntil);
    if (wait > 0 && wait <= LONGEST_START_MS) total += wait;
    busyUntil = Math.max(busyUntil, end);
  }
  return total;
}
