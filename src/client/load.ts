import type { DagJob } from '../api/objects.ts';
import type { DagJobStatus, TaskStatus } from '../api/status.ts';
import type { Kube } from '../kube/client.ts';
import { CONFIG_MAPS, DAG_JOBS } from '../kube/resources.ts';
import type { Ledger } from '../ledger/ledger.ts';
import { PAGE_KEY } from '../ledger/stored.ts';
import type { Plan } from '../plan/plan.ts';
import { openRun } from '../status/full.ts';

/** A run that has not been accepted has no plan and no ledger. */
export interface FullRun {
  job: DagJob;
  /** Never truncated. */
  status: DagJobStatus;
  plan?: Plan;
  ledger?: Ledger;
}

/** Pages never change, so whoever follows a run keeps them here, by name. */
export type PageCache = Map<string, string>;

export class NoSuchRun extends Error {}

export async function getRun(kube: Kube, namespace: string, name: string): Promise<DagJob> {
  const job = await kube.get<DagJob>(DAG_JOBS, namespace, name);
  if (job) return job;
  await requireInstalled(kube, namespace);
  throw new NoSuchRun(
    `there is no run ${JSON.stringify(name)} in the namespace ${namespace}: \`dagjob list -A\` shows all`,
  );
}

/** A missing kind looks just like a missing object. A list tells them apart, by failing. */
export async function requireInstalled(kube: Kube, namespace: string): Promise<void> {
  await kube.list(DAG_JOBS, namespace, { fieldSelector: 'metadata.name=-' }).catch((error: { status?: number }) => {
    if (error.status === 404) throw error;
  });
}

export async function loadRun(kube: Kube, namespace: string, name: string): Promise<FullRun> {
  return expandRun(kube, await getRun(kube, namespace, name));
}

/** Adds what is kept outside the DagJob. It may answer for a newer version, if the operator has dropped a page since. */
export async function expandRun(kube: Kube, job: DagJob, cache: PageCache = new Map()): Promise<FullRun> {
  const { status = {}, metadata } = job;
  if (!status.ledger || status.reason === 'StateLost') return { job, status };
  const names = status.ledger.pages ?? [];
  for (const name of cache.keys()) if (!names.includes(name)) cache.delete(name);
  const pages = await Promise.all(
    names.map(async (name) => cache.get(name) ?? (await readPage(kube, metadata.namespace, name))),
  );
  for (const [at, page] of pages.entries()) if (page !== undefined) cache.set(names[at]!, page);
  if (pages.every((page) => page !== undefined)) return { job, ...openRun(job, pages) };

  const newer = await getRun(kube, metadata.namespace, metadata.name);
  if (newer.metadata.resourceVersion !== metadata.resourceVersion) return expandRun(kube, newer, cache);
  const missing = names[pages.indexOf(undefined)];
  throw new Error(`the ConfigMap ${missing}, which holds part of the status of ${metadata.name}, is gone`);
}

async function readPage(kube: Kube, namespace: string, name: string): Promise<string | undefined> {
  return (await kube.get<{ binaryData?: Record<string, string> }>(CONFIG_MAPS, namespace, name))?.binaryData?.[
    PAGE_KEY
  ];
}

export function taskStatusOf({ job, status }: FullRun, task: string): TaskStatus {
  const { tasks = {} } = status;
  if (Object.hasOwn(tasks, task)) return tasks[task]!;
  const names = Object.keys(tasks);
  const hint =
    names.length === 0
      ? `it has not started, and \`dagjob why ${job.metadata.name}\` says why`
      : `it has ${names.slice(0, 12).join(', ')}${names.length > 12 ? ' and more' : ''}`;
  throw new Error(`${job.metadata.name} has no task ${JSON.stringify(task)}: ${hint}`);
}

export function checkPartition(run: FullRun, task: string, partition: number): void {
  const total = taskStatusOf(run, task).partitions?.total;
  if (total === undefined ? partition > 0 : partition >= total) {
    throw new Error(`${task} has no partition ${partition}: it has ${total ? `0 to ${total - 1}` : 'none'}`);
  }
}
