/** The reads that a decision asks for. Each answer goes into the facts, and brings a new decision. */
import { text } from 'node:stream/consumers';
import { isNotFound } from '../../kube/errors.ts';
import { lines } from '../../kube/lines.ts';
import { JOBS, PODS } from '../../kube/resources.ts';
import type { ObservedJob, Question } from '../../engine/observed.ts';
import { JOB_LABEL, type RawJob, type RawPod, seeJob, seePod } from '../../executors/job/status/observed.ts';
import { AGENT_CONTAINER, type RunnerReport } from '../../protocol/work.ts';
import { readCacheEntry } from './cache.ts';
import { retryDelay } from '../../kube/task-group.ts';
import type { RunContext } from './context.ts';

/** A log's last lines only explain a failure, so they are not waited for long. A report holds an outcome. */
const TAIL_PATIENCE_MS = 3000;
const REPORT_PATIENCE_MS = 60_000;
const REPORT_BYTES = 4 * 1024 * 1024;
const FOLLOW_CHECK_MS = 2000;

/** Gives `read` a signal that aborts when the run's tasks end, or when `enough` says so at one of its checks. */
async function abortable<T>(
  { deps, tasks }: RunContext,
  checkMs: number,
  enough: () => boolean,
  read: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const controller = new AbortController();
  const check = (): void => {
    if (enough()) controller.abort();
    else cancel = deps.clock.after(checkMs, check);
  };
  let cancel = deps.clock.after(checkMs, check);
  const forget = tasks.onEnd(() => controller.abort());
  try {
    return await read(controller.signal);
  } finally {
    cancel();
    forget();
  }
}

async function readLog(
  context: RunContext,
  seen: ObservedJob,
  { pod, container, lines: tailLines }: Question & { kind: 'log' },
): Promise<void> {
  const { deps, run, tasks } = context;
  const deadline = deps.clock.now() + (tailLines === undefined ? REPORT_PATIENCE_MS : TAIL_PATIENCE_MS);
  let log: string | undefined;
  for (let failures = 0; log === undefined && !tasks.ended; failures++) {
    const read = async (signal: AbortSignal): Promise<string> =>
      text(await deps.api.logs(run.namespace, pod, { container, tailLines, limitBytes: REPORT_BYTES, signal }));
    log = await abortable(context, TAIL_PATIENCE_MS, () => deps.clock.now() >= deadline, read).catch((error: unknown) =>
      isNotFound(error) || deps.clock.now() >= deadline ? '' : undefined,
    );
    if (log === undefined) await tasks.sleep(retryDelay(failures));
  }
  if (!tasks.ended) seen.logs.set(`${pod}/${container}`, log ?? '');
}

/** Reading a report twice does no harm, so a broken stream is simply opened again from its start. */
async function followReports(
  context: RunContext,
  seen: ObservedJob,
  { job, pod }: Question & { kind: 'reports' },
): Promise<void> {
  const { deps, run, tasks, requeue } = context;
  const agentEnded = (): boolean => {
    const now = seen.pods.get(pod);
    return (
      !now ||
      now.ended ||
      now.gone === true ||
      now.containers.some(({ name, state }) => name === AGENT_CONTAINER && state === 'ended')
    );
  };
  let deadline = Infinity;
  for (let tries = 0; !tasks.ended; tries++) {
    // Only a read that began after the agent ended is known to be whole.
    const last = agentEnded();
    if (last) deadline = Math.min(deadline, deps.clock.now() + REPORT_PATIENCE_MS);
    const read = async (signal: AbortSignal): Promise<boolean> => {
      for await (const line of lines(
        await deps.api.logs(run.namespace, pod, { container: AGENT_CONTAINER, follow: !last, signal }),
      )) {
        if (tasks.ended || !line.startsWith('{"')) continue;
        const report = JSON.parse(line) as RunnerReport;
        seen.reports.push(report);
        requeue(job);
        if (report.event === 'done') return true;
      }
      return last;
    };
    // A stream from a node that has lost power never ends by itself.
    const enough = (): boolean => (last ? deps.clock.now() >= deadline : agentEnded());
    const whole = await abortable(context, FOLLOW_CHECK_MS, enough, read).catch(
      (error: unknown) => isNotFound(error) || deps.clock.now() >= deadline,
    );
    if (whole && !tasks.ended) return void (seen.reportsEnded = true);
    await tasks.sleep(Math.min(FOLLOW_CHECK_MS, retryDelay(tries)));
  }
}

async function confirm({ deps, run, tasks }: RunContext, seen: ObservedJob, name: string): Promise<void> {
  await tasks.retryForever(`read Job ${name}`, async () => {
    // In this order, a Job that will make no more pods is known to have none.
    const job = await deps.api.get<RawJob>(JOBS, run.namespace, name);
    const labelSelector = `${JOB_LABEL}=${name}`;
    const pods = (await deps.api.list<RawPod>(PODS, run.namespace, { labelSelector })).map((pod) => seePod(pod));
    if (tasks.ended) return;
    // A pod that has ended cannot change, so it is safe to take it ahead of the watch.
    for (const pod of pods) if (pod.ended && !seen.pods.has(pod.name)) seen.pods.set(pod.name, pod);
    seen.confirmed = { job: job && seeJob(job), podIndexes: pods.map(({ index }) => index) };
    seen.knownAt = deps.clock.now();
  });
}

export function answer(context: RunContext, question: Question): void {
  const { deps, run, facts, tasks, requeue } = context;
  if (question.kind === 'cache') {
    return tasks.start(`read cache ${question.key}`, async () => {
      const entry = await tasks.retryForever('read the cache', () =>
        readCacheEntry(deps.api, run.namespace, question.key),
      );
      facts.cache.set(question.key, entry ?? null);
      requeue();
    });
  }
  const { job } = question;
  const seen = facts.jobs.get(job);
  if (!seen) return;
  const about = question.kind === 'log' ? `${question.pod}/${question.container}` : job;
  tasks.start(`read ${question.kind} ${about}`, async () => {
    if (question.kind === 'log') await readLog(context, seen, question);
    else if (question.kind === 'reports') await followReports(context, seen, question);
    else await confirm(context, seen, job);
    requeue(job);
  });
}
