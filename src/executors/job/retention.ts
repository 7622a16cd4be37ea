/** Which finished Jobs and pods a run keeps. A pod is what holds a log, so many more of those stay than of Jobs. */
import type { CachedJob } from './cache.ts';
import type { SeenJob, SeenPod } from './status/observed.ts';

export const KEPT = { jobsOfStage: 5, succeededPods: 200, failedPods: 100 } as const;

export interface Excess {
  pods: SeenPod[];
  /** Each with the pods that stay, which the run must take over first. */
  jobs: { job: SeenJob; pods: SeenPod[] }[];
  /** More will be in excess once it has finished. */
  pending: boolean;
}

function newestFirst<T extends { createdAt: number; name: string }>(objects: T[]): T[] {
  return objects.sort((a, b) => b.createdAt - a.createdAt || b.name.localeCompare(a.name));
}

/** `spent` are the Jobs that hold no attempt, and `pods` the pods that hold none. `failures` names pods that hold a failed attempt's log. */
export function findExcess(spent: CachedJob[], pods: SeenPod[], failures: () => ReadonlySet<string>): Excess {
  const named = pods.length > KEPT.failedPods ? failures() : new Set<string>();
  const { failed = [], succeeded = [] } = Object.groupBy(newestFirst(pods), (pod) =>
    (pod.ended && !pod.succeeded) || named.has(pod.name) ? 'failed' : 'succeeded',
  );
  const oldPods = new Set([...succeeded.slice(KEPT.succeededPods), ...failed.slice(KEPT.failedPods)]);
  const keptPods = new Map(
    spent.flatMap(({ job, pods: own }) =>
      job ? [[job, [...own.values()].filter((pod) => !pod.gone && !oldPods.has(pod))] as const] : [],
    ),
  );
  const oldJobs = [...Map.groupBy(newestFirst([...keptPods.keys()]), ({ stage }) => stage).values()].flatMap((jobs) =>
    jobs.filter((job, at) => at >= KEPT.jobsOfStage || (job.end && keptPods.get(job)!.length === 0)),
  );
  return {
    pods: [...oldPods].filter(({ ended }) => ended),
    jobs: oldJobs.filter(({ end }) => end).map((job) => ({ job, pods: keptPods.get(job)! })),
    pending: oldJobs.some(({ end }) => !end) || oldPods.values().some(({ ended }) => !ended),
  };
}

/** What a run gives up when a quota on the number of objects, which counts finished ones too, holds it up. */
export function oldest(spent: CachedJob[]): SeenJob | SeenPod | undefined {
  const objects = spent.flatMap(({ job, pods }): (SeenJob | SeenPod)[] =>
    job ? (job.end ? [job] : []) : [...pods.values()].filter(({ ended, gone }) => ended && !gone),
  );
  return newestFirst(objects).at(-1);
}

/** A quick test, for the many runs that are too small to have any. */
export function mayHaveExcess(jobs: ReadonlyMap<string, CachedJob>): boolean {
  if (jobs.size > KEPT.jobsOfStage) return true;
  return jobs.values().reduce((sum, { pods }) => sum + pods.size, 0) > KEPT.failedPods;
}

/** For a run that has finished. */
export function hasExcess(jobs: ReadonlyMap<string, CachedJob>): boolean {
  if (!mayHaveExcess(jobs)) return false;
  const pods = jobs.values().flatMap((job) => job.pods.values());
  // Only the ledger knows of the failures in pods that succeeded, and those may be all that is over.
  const excess = findExcess([...jobs.values()], pods.toArray(), () => new Set());
  return excess.pending || excess.jobs.length > 0 || excess.pods.length > KEPT.failedPods;
}
