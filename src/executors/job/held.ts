/** The attempts that a Job's record says it holds. */
import { formatRanges, parseRanges } from '../../api/ranges.ts';
import { attemptId, type UnitRef } from '../../engine/attempts.ts';
import type { Ledger } from '../../ledger/ledger.ts';
import type { JobRecord, PodNotes } from '../../ledger/records.ts';

export function heldUnits({ held }: Pick<JobRecord, 'held'>): UnitRef[] {
  return Object.entries(held).flatMap(([task, ranges]) =>
    parseRanges(ranges).map((partition) => ({ task, partition })),
  );
}

export function asHeld(units: UnitRef[]): JobRecord['held'] {
  const byTask = [...Map.groupBy(units, ({ task }) => task)];
  return Object.fromEntries(
    byTask.map(([task, own]) => [task, formatRanges(own.map(({ partition }) => partition).sort((a, b) => a - b))]),
  );
}

/** The pods that a Job still has a use for, each with its attempts, by index. */
export function unitsByPod(record: JobRecord): Map<number, UnitRef[]> {
  const units = heldUnits(record);
  return record.indexed ? Map.groupBy(units, ({ partition }) => partition) : new Map([[0, units]]);
}

export function heldId(ledger: Ledger, unit: UnitRef): string {
  return attemptId(unit, ledger.unit(unit.task, unit.partition).launch!.tag);
}

/** Notes that these pods are to be stopped. The first cause stays. */
export function withStop(record: JobRecord, indexes: Iterable<number>, stop: NonNullable<PodNotes['stop']>): JobRecord {
  const fresh = [...indexes].filter((index) => !record.pods?.[index]?.stop);
  if (fresh.length === 0) return record;
  return { ...record, pods: { ...record.pods, ...Object.fromEntries(fresh.map((index) => [index, { stop }])) } };
}
