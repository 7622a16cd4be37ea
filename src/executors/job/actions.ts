/** Carries out what a look at a Job has asked for. Whatever a request finds brings another look. */
import type { AgentFrame } from '../../protocol/frames.ts';
import { retryDelay } from '../../kube/task-group.ts';
import type { ExecutorHost } from '../executor.ts';
import type { JobCache } from './cache.ts';
import type { Action } from './follow.ts';
import type { Jobs } from './jobs.ts';
import { listen } from './link/listener.ts';
import { liftGate, stopPod, tellExit } from './requests/pods.ts';
import { readLive, readLog } from './requests/reads.ts';
import { isAtWork, type SeenPod } from './status/observed.ts';
import { gather } from './status/reading.ts';

/** Time for the watch to show a lifted gate, or for the reason that it failed to pass, before it is asked for again. */
const SETTLE_MS = 1000;
const LOG_RETRY_MS = retryDelay(5);

export interface ActionContext {
  host: ExecutorHost;
  cache: JobCache;
  jobs: Jobs;
  /** How many more one-task pods the operator listens to at once, in all its runs. */
  listeners: { free: number };
}

async function admit({ host, cache, jobs }: ActionContext, pod: SeenPod): Promise<void> {
  const gated = (): boolean => cache.jobs.get(pod.job)?.pods.get(pod.name)?.gate !== undefined;
  const trouble = await liftGate(host.api, host.request().namespace, pod).then(
    () => undefined,
    (error: Error) => `cannot let pod ${pod.name} start: ${error.message}`,
  );
  // The answer can come before the watch shows it.
  if (trouble ?? gated()) await host.tasks.sleep(SETTLE_MS);
  if (gated()) jobs.update(pod.job, (job) => (job.gateTrouble = trouble));
}

function startListening({ host, cache, jobs, listeners }: ActionContext, pod: SeenPod): void {
  const frames: AgentFrame[] = [];
  const wanted = (): boolean => {
    const now = cache.jobs.get(pod.job)?.pods.get(pod.name);
    return now !== undefined && isAtWork(now) && jobs.get(pod.job) !== undefined;
  };
  const hear = (frame: AgentFrame): void => {
    frames.push(frame);
    jobs.update(pod.job, ({ heard }) => heard.set(pod.name, gather(frames)));
  };
  jobs.get(pod.job)!.heard.set(pod.name, gather(frames));
  if (listeners.free <= 0) return;
  host.tasks.start(`listen to ${pod.name}`, () => {
    listeners.free--;
    return listen(host, pod.name, wanted, hear).finally(() => listeners.free++);
  });
}

export function perform(context: ActionContext, name: string, action: Action): void {
  const { host, jobs } = context;
  const { api, clock, tasks, persistence } = host;
  const { namespace } = host.request();
  const insist = (what: string, request: () => Promise<unknown>): void =>
    tasks.start(what, () => tasks.retryForever(what, request));
  const job = jobs.get(name);
  if (!job) return;
  switch (action.kind) {
    case 'admit':
      // It can no longer be recalled, which the next look must find before any command is applied.
      if (!job.admitted.has(action.pod.name)) jobs.changed.add(name);
      job.admitted.add(action.pod.name);
      // This waits for no save: its record is stored, or it would have no Job.
      return tasks.start(`admit ${action.pod.name}`, () => admit(context, action.pod));
    case 'stopPod':
      return persistence.afterSave(() => insist(`stop ${action.pod.name}`, () => stopPod(api, namespace, action.pod)));
    case 'deleteJob':
      return persistence.afterSave(() => jobs.delete(name));
    case 'tellExit':
      return insist(`tell ${action.pod.name} of its task's exit`, () =>
        tellExit(api, namespace, action.pod, action.exitCode),
      );
    case 'listen':
      return job.heard.has(action.pod.name) ? undefined : startListening(context, action.pod);
    case 'link':
      if (persistence.term !== undefined) return job.dispatcher!.connect(action.pod.name, persistence.term);
      // Only a save shows that this is the leader, and gives it a term.
      host.run.ledger.setJob(name, jobs.record(name));
      return persistence.afterSave(() => jobs.update(name, () => {}));
    case 'readLog': {
      const { pod, container, lines } = action;
      const key = `${pod.name}/${container}`;
      return tasks.start(`read the log of ${key}`, async () => {
        if (job.logs.has(key)) await tasks.sleep(LOG_RETRY_MS);
        const log = await readLog(api, tasks, { namespace, pod: pod.name, container, lines });
        jobs.update(name, ({ logs }) => logs.set(key, log));
      });
    }
    case 'readLive':
      return insist(`read Job ${name}`, async () => {
        const liveRead = await readLive(api, namespace, name);
        jobs.update(name, (tracked) => Object.assign(tracked, { liveRead, knownAt: clock.now() }));
      });
  }
}
