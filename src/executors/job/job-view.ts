/** All that is known of one Job at a moment, and which of its pods count. */
import type { UnitRef } from '../../engine/attempts.ts';
import type { Run } from '../../engine/run.ts';
import type { JobRecord, PodNotes } from '../../ledger/records.ts';
import type { CachedJob } from './cache.ts';
import { unitsByPod } from './held.ts';
import type { SeenPod } from './status/observed.ts';
import { indexEnd } from './status/other-pods.ts';
import type { TrackedJob } from './tracked-job.ts';

export interface JobView extends CachedJob {
  run: Readonly<Run>;
  record: JobRecord;
  tracked: Readonly<TrackedJob>;
  /** The latest refusal of a Job's pods, or failure of a pod's volumes, by the object's name. */
  warning: (name: string) => string | undefined;
  now: number;
}

/** One pod that a Job is to have, whether or not it exists yet. */
export interface PodSlot {
  index: number;
  units: UnitRef[];
  notes: PodNotes;
  pod?: SeenPod;
}

/** Each index has one pod: the first that was let through its gate, or else the first that was seen if none ever was. */
export function podSlots({ run, record, tracked, job, pods }: JobView): PodSlot[] {
  const byIndex = Map.groupBy(pods.values(), ({ index }) => (record.indexed ? index : 0));
  return [...unitsByPod(record)].map(([index, units]) => {
    const made = byIndex.get(index) ?? [];
    const hadOne = (): boolean => {
      const end = job && indexEnd(job, index);
      // A gated pod can have failed its Job by being deleted, but it cannot have completed it.
      if (end === 'Complete' || (end === 'Failed' && !made[0]!.gone)) return true;
      return units.some(({ task, partition }) =>
        run.ledger.unit(task, partition).last?.pod?.startsWith(`${tracked.name}-`),
      );
    };
    // The watch of pods can still show the gate when that of Jobs already shows the end.
    const admitted = made.find(({ gate }) => gate === undefined) ?? made.find(({ name }) => tracked.admitted.has(name));
    const pod = admitted ?? (made.length > 0 && !hadOne() ? made[0] : undefined);
    return { index, units, notes: record.pods?.[index] ?? {}, pod };
  });
}
