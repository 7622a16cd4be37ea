import type { DagJob } from '../api/objects.ts';
import { ApiError, type Kube } from '../kube/client.ts';
import { Informer } from '../kube/informer.ts';
import { DAG_JOBS } from '../kube/resources.ts';
import { getRun } from './load.ts';

/**
 * A run as it is, then after each change, until the signal aborts; a slow reader gets only the newest. It outlasts
 * a restart of the API server, and throws if the run is deleted or may not be watched.
 */
export async function* watchRun(
  kube: Kube,
  namespace: string,
  name: string,
  signal?: AbortSignal,
): AsyncGenerator<DagJob> {
  const first = await getRun(kube, namespace, name);
  let newest: DagJob | undefined = first;
  let failure: Error | undefined;
  let wake = (): void => {};
  const fail = (error: Error): void => {
    failure ??= error;
    wake();
  };
  const deleted = (): void => fail(new Error(`${name} was deleted`));
  const informer = new Informer<DagJob, DagJob>(kube, DAG_JOBS, {
    namespace,
    fieldSelector: `metadata.name=${name}`,
    trim: (job) => job,
    onChange(job) {
      if (job.metadata.uid !== first.metadata.uid) return deleted();
      if (job.metadata.resourceVersion !== first.metadata.resourceVersion) newest = job;
      wake();
    },
    onDelete: deleted,
    onError(error) {
      if (error instanceof ApiError && [401, 403, 404].includes(error.status)) fail(error);
    },
  });
  const onAbort = (): void => wake();
  signal?.addEventListener('abort', onAbort);
  void informer.start().then(() => informer.get(namespace, name) ?? deleted());
  try {
    while (!signal?.aborted) {
      const job = newest;
      newest = undefined;
      if (job) yield job;
      else if (failure) throw failure;
      else await new Promise<void>((resolve) => (wake = resolve));
    }
  } finally {
    signal?.removeEventListener('abort', onAbort);
    informer.stop();
  }
}
