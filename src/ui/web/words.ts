import type { RunPhase, TaskPhase } from '../../api/status.ts';
import { formatDuration } from '../../api/units.ts';
import type { Counts } from '../../client/partitions.ts';
import type { EdgeKind, GraphEdge } from '../protocol.ts';

/** A wait for approval gets a look of its own, because it asks something of the reader. */
export type Look = RunPhase | TaskPhase | 'Approval';

export const PHASE_ORDER: TaskPhase[] = ['Succeeded', 'Failed', 'Cancelled', 'Skipped', 'Running', 'Pending'];

export const EDGE_MEANINGS: Record<EdgeKind, string> = {
  order: 'waits for all of the parent',
  narrow: 'waits for the same partition',
  wide: 'waits for all partitions, and sees all their files',
  shuffle: 'each partition gets its bucket from every partition',
  finally: 'runs after all other tasks',
};

export function lookOf({ phase, reason }: { phase: Look; reason?: string }): Look {
  return reason === 'WaitingForApproval' ? 'Approval' : phase;
}

export function edgeNote({ kind, cut }: GraphEdge): string {
  if (kind === 'finally') return EDGE_MEANINGS.finally;
  return cut ? `cut: ${cut}` : 'fused: both run in one pod';
}

export function number(count: number): string {
  return count.toLocaleString('en');
}

export function plural(count: number, thing: string): string {
  return `${number(count)} ${thing}${count === 1 ? '' : 's'}`;
}

export function total(counts: Counts): number {
  return PHASE_ORDER.reduce((sum, phase) => sum + (counts[phase] ?? 0), 0);
}

export function countsInWords(counts: Counts): string {
  return PHASE_ORDER.flatMap((phase) => (counts[phase] ? `${number(counts[phase])} ${phase.toLowerCase()}` : [])).join(
    ', ',
  );
}

/** The phase that most deserves to stand for many. */
export function mostTelling(counts: Counts): TaskPhase {
  const order = ['Failed', 'Running', 'Pending', 'Cancelled', 'Succeeded', 'Skipped'] as const;
  return order.find((phase) => counts[phase]) ?? 'Succeeded';
}

/** Containers' times come in whole seconds, so less is not told apart. */
export function duration(ms: number): string {
  return ms < 1000 ? '<1s' : formatDuration(ms);
}

export function elapsed(times: { startedAt?: string | number; finishedAt?: string | number }, now: number): string {
  const { startedAt, finishedAt = now } = times;
  return startedAt === undefined ? '' : duration(new Date(finishedAt).getTime() - new Date(startedAt).getTime());
}

export function relative(time: string, now: number): string {
  const ahead = Date.parse(time) - now;
  return ahead > 1000 ? `in ${duration(ahead)}` : `${duration(-ahead)} ago`;
}

export function clock(time: string | number): string {
  return new Date(time).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'medium' });
}

export function percent(share: number): string {
  return `${(share * 100).toFixed(3)}%`;
}

/** `WaitingForApproval` as `waiting for approval`. */
export function spaced(reason: string): string {
  return reason.replaceAll(/(?<=[a-z])(?=[A-Z])/g, ' ').replaceAll(/\b[A-Z](?=[a-z])/g, (first) => first.toLowerCase());
}
