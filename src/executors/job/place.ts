import { parseRanges } from '../../api/ranges.ts';
import type { Submission } from '../../ledger/records.ts';
import type { SeenPod } from './status/observed.ts';
import type { ObservedJob } from '../../engine/observed.ts';
import type { Run } from '../../engine/run.ts';

/** One pod of a submission, whether or not it exists yet. */
export interface Place {
  submission: Submission;
  seen: ObservedJob;
  index: number;
  partitions: number[];
  pod?: SeenPod;
}

/** The one pod of each index: the first that was let through its gate, or else the first that was seen. */
export function attemptPods({ ledger }: Run, submission: Submission, seen: ObservedJob): Map<number, SeenPod> {
  const { job, indexed, tasks, partitions } = submission;
  const begun = (index: number): boolean =>
    (indexed ? [index] : parseRanges(partitions)).some((partition) =>
      tasks.some((task) => ledger.unit(task, partition).pod?.startsWith(`${job}-`)),
    );
  const pods = new Map<number, SeenPod>();
  for (const gated of [false, true]) {
    for (const pod of seen.pods.values()) {
      const index = indexed ? pod.index : 0;
      if (gated === (pod.gate !== undefined) && !pods.has(index) && !(gated && begun(index))) pods.set(index, pod);
    }
  }
  return pods;
}

interface Held {
  task: string;
  partition: number;
}

export function heldUnits({ ledger }: Run, { submission, partitions }: Place): Held[] {
  return partitions.flatMap((partition) =>
    submission.tasks
      .filter((task) => ledger.unit(task, partition).submission === submission.id)
      .map((task) => ({ task, partition })),
  );
}

/** The units that bear the loss of their pod: those that were running, or else the one that was next. */
export function blamedUnits(run: Run, place: Place): Held[] {
  const held = heldUnits(run, place);
  const running = held.filter(({ task, partition }) => run.ledger.unit(task, partition).phase === 'Running');
  const stop = place.submission.stopping?.[place.index];
  const next = held.filter(({ task }) => task === (stop?.task ?? held[0]?.task));
  return running.length > 0 ? running : next;
}
