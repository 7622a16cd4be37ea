import type { DagJob } from '../api/objects.ts';
import type { Kube } from '../kube/client.ts';
import { expandRun } from '../client/load.ts';
import { hasEnded, isCurrent } from '../client/outcome.ts';
import { watchRun } from '../client/watch.ts';
import { displayFor } from './display.ts';

export interface FollowOptions {
  /** Milliseconds. */
  timeout?: number;
  quiet?: boolean;
}

/** As `timeout` and the shells have them. */
const EXIT = { unsuccessful: 1, timedOut: 124, interrupted: 130 };
const OPERATOR_PATIENCE_MS = 10_000;

/** Waits for a run's end and sets the exit code from it. Gives the ended run, or nothing if the wait was cut short. */
export async function follow(
  kube: Kube,
  { namespace, name }: { namespace: string; name: string },
  { timeout, quiet }: FollowOptions,
): Promise<DagJob | undefined> {
  const stop = new AbortController();
  const interrupt = (): void => stop.abort(EXIT.interrupted);
  process.once('SIGINT', interrupt);
  const deadline =
    timeout === undefined ? undefined : setTimeout(() => stop.abort(EXIT.timedOut), Math.min(timeout, 2 ** 31 - 1));
  const unanswered = setTimeout(() => {
    console.error(
      `No operator has picked up ${name} yet. Is one running, and does it watch the namespace ${namespace}?`,
    );
  }, OPERATOR_PATIENCE_MS);
  const display = quiet ? undefined : displayFor(name);
  const pages = new Map<string, never>();
  try {
    for await (const job of watchRun(kube, namespace, name, stop.signal)) {
      // Until then the status speaks of the run before the edit or retry.
      if (!isCurrent(job)) continue;
      clearTimeout(unanswered);
      display?.show(job.status?.truncated ? (await expandRun(kube, job, pages)).status : (job.status ?? {}));
      if (!hasEnded(job)) continue;
      if (job.status?.phase !== 'Succeeded' || job.status.errors?.length) process.exitCode = EXIT.unsuccessful;
      return job;
    }
  } finally {
    clearTimeout(deadline);
    clearTimeout(unanswered);
    process.off('SIGINT', interrupt);
    display?.close();
  }
  process.exitCode = stop.signal.reason as number;
  const cause = stop.signal.reason === EXIT.timedOut ? 'Timed out' : 'Stopped watching';
  console.error(`${cause}. The run goes on: \`dagjob cancel ${name} -n ${namespace}\` stops it.`);
  return undefined;
}
