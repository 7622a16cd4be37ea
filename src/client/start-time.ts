/** How much of a run's time went on starting pods. */
import type { AttemptRecord } from '../ledger/records.ts';

export type AttemptTimes = Pick<AttemptRecord, 'launchedAt' | 'startedAt' | 'finishedAt' | 'reason'>;

/** A longer stretch in which nothing starts is a wait for a node, a quota or an image, which a shared pod has too. */
const LONGEST_START_MS = 15_000;

/** The kubelet looks at its containers once a second, so a bare pod is seen to have ended up to this much later. */
const NOTICE_MS = 1500;

interface Span {
  launch: number;
  start: number;
  end: number;
  /** A launch up to this time had only been waiting for this pod to be seen to end. */
  seenBy: number;
}

/** A bare pod's times are rounded down to the second, and then raised to its launch if they fall before it. */
function isRounded(time: number, launchedAt: number): boolean {
  return time <= launchedAt || time % 1000 === 0;
}

/** The best guess for a rounded time is the middle of what is left of its second. */
function unrounded(time: number, launchedAt: number): number {
  return isRounded(time, launchedAt) ? (time + Math.floor(time / 1000) * 1000 + 1000) / 2 : time;
}

function spanOf({ launchedAt, startedAt, finishedAt, reason }: AttemptTimes): Span | undefined {
  if (startedAt === undefined || finishedAt === undefined) return undefined;
  const start = unrounded(startedAt, launchedAt ?? 0);
  const end = Math.max(start, unrounded(finishedAt, launchedAt ?? 0));
  // What follows a failure is back-off.
  const seenLate = launchedAt !== undefined && reason === undefined && isRounded(finishedAt, launchedAt);
  return { launch: launchedAt ?? start, start, end, seenBy: seenLate ? end + NOTICE_MS : end };
}

/** The milliseconds since `since` in which no attempt ran, and one had been launched and was not yet seen to end. */
export function timeStartingPods(attempts: AttemptTimes[], since: number): number {
  const spans = attempts.flatMap((attempt) => spanOf(attempt) ?? []).sort((a, b) => a.start - b.start);
  // Each span takes the first launch of those that have yet to start.
  for (let at = spans.length - 2; at >= 0; at--) spans[at]!.launch = Math.min(spans[at]!.launch, spans[at + 1]!.launch);

  let total = 0;
  let latest = { end: since, seenBy: since };
  for (const span of spans) {
    const wait = span.start - (span.launch <= latest.seenBy ? latest.end : span.launch);
    if (wait > 0 && wait <= LONGEST_START_MS) total += wait;
    if (span.end > latest.end) latest = span;
  }
  return total;
}
