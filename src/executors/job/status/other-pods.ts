/** Pods that a release with format 1 made, and pods that are gone before anyone has read them. */
import { parseRanges } from '../../../api/ranges.ts';
import type { AttemptEnd, UnitRef } from '../../../engine/attempts.ts';
import type { JobRecord, PodNotes } from '../../../ledger/records.ts';
import { isOver, type SeenJob } from './observed.ts';
import { cutOff, lossOf, type PodQuestion, type Reading } from './reading.ts';

const BY_EARLIER_RELEASE = 'an earlier release of DagJob started it';

function allEnded(units: UnitRef[], end: AttemptEnd, pod?: string): Reading {
  const start = end.kind === 'succeeded' || end.kind === 'unknown' ? { at: 0, pod } : undefined;
  return { news: units.map(({ task, partition }) => ({ task, partition, start, end })), over: true };
}

function format1End({ completeIsSuccess }: JobRecord, complete: boolean): AttemptEnd {
  return complete && completeIsSuccess
    ? { kind: 'succeeded', resultLost: `${BY_EARLIER_RELEASE}, and its result cannot be read` }
    : { kind: 'unknown', message: `${BY_EARLIER_RELEASE}, and its outcome cannot be read` };
}

/** Its containers are not read: it is let run to its end, and only its phase is heeded. */
export function readFormat1Pod({ pod, stop }: PodQuestion, record: JobRecord, units: UnitRef[]): Reading {
  if (!isOver(pod)) return { news: [], over: false };
  const untouched = pod.gate !== undefined || (pod.ended && pod.containers.every(({ state }) => state === 'waiting'));
  if (untouched) return allEnded(units, cutOff(stop, lossOf(pod)));
  return allEnded(units, format1End(record, pod.succeeded && !pod.disturbance), pod.name);
}

/** A live read of a Job, made after the watch left a doubt. */
export interface LiveRead {
  job?: SeenJob;
  podIndexes: number[];
  /** The indexes whose pod the kubelet is known to have stopped. Its task may have exited with 0 only for that. */
  stoppedIndexes: number[];
}

/** Whether the Job has made its last pod for this index, and if so whether that succeeded. */
export function indexEnd(job: SeenJob, index: number): 'Complete' | 'Failed' | undefined {
  if (parseRanges(job.completedIndexes ?? '').includes(index)) return 'Complete';
  return parseRanges(job.failedIndexes ?? '').includes(index) ? 'Failed' : job.end;
}

interface AbsentPodQuestion {
  name: string;
  record: JobRecord;
  index: number;
  units: UnitRef[];
  /** Some of them may have reached a shared pod's agent. */
  sent: boolean;
  stop: PodNotes['stop'];
  liveRead: LiveRead;
}

/** Undefined if the pod is there after all, or is yet to come. Otherwise its Job is all the evidence that is left. */
export function readAbsentPod({
  name,
  record,
  index,
  units,
  sent,
  stop,
  liveRead,
}: AbsentPodQuestion): Reading | undefined {
  const { job, podIndexes, stoppedIndexes } = liveRead;
  const end = job && indexEnd(job, index);
  if ((job && !end) || podIndexes.includes(index)) return undefined;
  // Only a bare task can exit with 0 because it was stopped.
  const doubtful = record.kind !== 'shared' && !record.agent && stoppedIndexes.includes(index);
  const complete = end === 'Complete' && !doubtful;
  const gone = `the pod of Job ${name} was deleted before it was read`;
  if (record.kind === 'format1') return allEnded(units, format1End(record, complete));
  if (complete && record.kind === 'task') return allEnded(units, { kind: 'succeeded', resultLost: gone });
  if (complete && record.kind === 'shared' && sent) return allEnded(units, { kind: 'unknown', message: gone });
  const message = job ? `the pod of Job ${name} is gone` : `Job ${name} is gone`;
  return allEnded(units, cutOff(stop, { reason: 'PodLost', message }));
}
