/** The reads that a look at a Job asks for. */
import { text } from 'node:stream/consumers';
import type { Api } from '../../../kube/client.ts';
import { ApiError } from '../../../kube/errors.ts';
import { EVENTS, JOBS, PODS } from '../../../kube/resources.ts';
import type { TaskGroup } from '../../../kube/task-group.ts';
import { JOB_LABEL, type RawJob, type RawPod, seeJob, seePod } from '../status/observed.ts';
import type { LiveRead } from '../status/other-pods.ts';
import type { LogRead } from '../tracked-job.ts';

/** A log's last lines only explain a failure, so they are not waited for long. An agent's log holds outcomes. */
const TAIL_PATIENCE_MS = 3000;
const LOG_PATIENCE_MS = 30_000;
const TAIL_BYTES = 4 * 1024 * 1024;
const LOG_BYTES = 64 * 1024 * 1024;

interface LogPlace {
  namespace: string;
  pod: string;
  container: string;
  lines?: number;
}

export async function readLog(
  api: Api,
  tasks: TaskGroup,
  { namespace, pod, container, lines }: LogPlace,
): Promise<LogRead> {
  const [patience, limitBytes] = lines === undefined ? [LOG_PATIENCE_MS, LOG_BYTES] : [TAIL_PATIENCE_MS, TAIL_BYTES];
  try {
    const read = async (signal: AbortSignal): Promise<string> =>
      text(await api.logs(namespace, pod, { container, tailLines: lines, limitBytes, signal }));
    return { text: await tasks.within(patience, read) };
  } catch (error) {
    // The kubelet answers 400 for a container that it has removed.
    const none = error instanceof ApiError && (error.status === 404 || error.status === 400);
    return none || lines !== undefined ? { text: '' } : { trouble: (error as Error).message };
  }
}

interface PodEvent {
  involvedObject: { name: string; fieldPath?: string };
}

/** The kubelet sends the Event `Killing` for each running container that it stops. */
async function stoppedIndexes(api: Api, namespace: string, job: string): Promise<number[]> {
  const events = await api.list<PodEvent>(EVENTS, namespace, {
    fieldSelector: 'involvedObject.kind=Pod,reason=Killing',
  });
  return events
    .filter(
      ({ involvedObject: { name, fieldPath } }) =>
        name.startsWith(`${job}-`) && fieldPath?.startsWith('spec.containers'),
    )
    .map(({ involvedObject: { name } }) => Number(/^(\d+)-/.exec(name.slice(job.length + 1))?.[1] ?? 0));
}

export async function readLive(api: Api, namespace: string, name: string): Promise<LiveRead> {
  // In this order, a Job that will make no more pods is known to have none.
  const raw = await api.get<RawJob>(JOBS, namespace, name);
  const pods = await api.list<RawPod>(PODS, namespace, { labelSelector: `${JOB_LABEL}=${name}` });
  const job = raw && seeJob(raw);
  const succeeded = job?.end === 'Complete' || job?.completedIndexes !== undefined;
  return {
    job,
    podIndexes: pods.map((pod) => seePod(pod).index),
    stoppedIndexes: succeeded ? await stoppedIndexes(api, namespace, name) : [],
  };
}
