/** When each task waited and ran, and which of them decided the run's length. */
import type { Graph, TaskState } from '../protocol.ts';

export type Span = { kind: 'waiting' | 'running'; from: number; to: number };

/** A task waits from its parents' end to its start, and between attempts. The spans are in order and touch. */
export function spansOf(task: TaskState, now: number): Span[] {
  const { phase, readyAt, startedAt, finishedAt } = task;
  const end = finishedAt ?? now;
  const attempts = task.ran ?? (startedAt === undefined ? [] : [[startedAt, finishedAt]]);
  if (attempts.length === 0 && (readyAt === undefined || phase === 'Skipped')) return [];
  const spans: Span[] = [];
  // The kubelet rounds its times down to the second, so a task can seem to start before it was ready.
  let at = Math.min(readyAt ?? Infinity, attempts[0]?.[0] ?? Infinity);
  for (const [from, to] of attempts) {
    if (from > at) spans.push({ kind: 'waiting', from: at, to: from });
    const start = Math.max(at, from);
    at = Math.max(start, to ?? end);
    spans.push({ kind: 'running', from: start, to: at });
  }
  if (end > at && (finishedAt === undefined || attempts.length === 0))
    spans.push({ kind: 'waiting', from: at, to: end });
  return spans;
}

export function timeIn(spans: Span[], kind: Span['kind']): number {
  return spans.reduce((sum, span) => sum + (span.kind === kind ? span.to - span.from : 0), 0);
}

/** From the task that ended last, back through whichever it waited for longest. First to last. */
export function criticalPath({ stages, edges }: Graph, spans: Map<string, Span[]>): string[] {
  const into = Map.groupBy(edges, ({ to }) => to);
  const parentsOf = (name: string): string[] => (into.get(name) ?? []).map(({ from }) => from);
  // A task that never ran passes on the end of what it waited for.
  const ends = new Map<string, number>();
  const last = (names: string[]): string | undefined =>
    names.reduce<string | undefined>(
      (best, name) => (best && ends.get(best)! > ends.get(name)! ? best : name),
      undefined,
    );
  const waitedFor = new Map<string, string | undefined>();
  for (const { tasks } of stages) {
    for (const [at, name] of tasks.entries()) {
      const own = spans.get(name) ?? [];
      const start = own.find(({ kind }) => kind === 'running')?.from ?? own.at(-1)?.to ?? -Infinity;
      // A task may also have waited for the one before it in its pod.
      const before = tasks[at - 1];
      const others = before && ends.get(before)! <= start ? [before] : [];
      const blocker = last([...others, ...parentsOf(name)]);
      waitedFor.set(name, blocker);
      ends.set(name, own.at(-1)?.to ?? ends.get(blocker ?? '') ?? -Infinity);
    }
  }
  const path: string[] = [];
  for (let name = last([...ends.keys()]); name !== undefined; name = waitedFor.get(name)) {
    if (spans.get(name)?.length) path.push(name);
  }
  return path.reverse();
}

/** A path's spans, with each moment counted once. Across a narrow edge they overlap, and a gap between two is a wait. */
export function along(path: string[], spans: Map<string, Span[]>): Span[] {
  const joined: Span[] = [];
  for (const span of path.flatMap((name) => spans.get(name)!)) {
    const at = joined.at(-1)?.to ?? span.from;
    if (span.from > at) joined.push({ kind: 'waiting', from: at, to: span.from });
    if (span.to >= at) joined.push({ ...span, from: Math.max(at, span.from) });
  }
  return joined;
}

const STEPS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21_600, 43_200].map((s) => s * 1000);
const DAY = 86_400_000;

/** Round offsets from 0 for an axis of this length, at most `most` steps. */
export function ticks(length: number, most: number): number[] {
  const step = STEPS.find((one) => length / one <= most) ?? Math.ceil(length / most / DAY) * DAY;
  return Array.from({ length: Math.floor(length / step) + 1 }, (_, at) => at * step);
}
