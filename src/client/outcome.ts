import type { DagJob } from '../api/objects.ts';
import { requestsDigest } from '../api/requests.ts';

/** Whether the status answers to the latest edit and, if it says that the run has ended, to the latest retry. */
export function isCurrent(job: DagJob): boolean {
  const { observedGeneration = -1, finishedAt, ledger, reason } = job.status ?? {};
  if (observedGeneration < (job.metadata.generation ?? 0)) return false;
  const over = finishedAt !== undefined || reason === 'StateLost';
  return !over || !ledger || ledger.requests === requestsDigest(job.metadata.annotations ?? {});
}

/** Whether nothing more will happen unless someone acts. */
export function hasEnded(job: DagJob): boolean {
  const { phase, conditions = [] } = job.status ?? {};
  const finished = conditions.some(({ type, status }) => type === 'Finished' && status === 'True');
  return isCurrent(job) && (finished || phase === 'Invalid');
}
