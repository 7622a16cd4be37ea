import type { Logger } from 'pino';
import type { CronDagJob } from '../../api/cron.ts';
import type { RunSummary } from '../../api/run-summary.ts';
import { type Schedule, readSchedule } from '../../cron/schedule.ts';
import type { Kube } from '../../kube/client.ts';
import { Informer } from '../../kube/informer.ts';
import { type ReconcileResult, WorkQueue } from '../../kube/queue.ts';
import { CRON_DAG_JOBS } from '../../kube/resources.ts';
import { CronReconciler } from './reconciler.ts';
import type { Metrics, ScheduleFacts } from '../metrics.ts';

export interface CronControllerOptions {
  kube: Kube;
  /** Empty means all. */
  namespaces: string[];
  labelSelector?: string | undefined;
  log: Logger;
  metrics: Metrics;
  /** A cache of each schedule's runs. It must hold a complete list before this controller starts. */
  runs: { of: (cronUid: string) => RunSummary[]; subscribe: (listener: (cronUid: string) => void) => void };
}

/** Resolves once every CronDagJob has been listed. */
export async function startCronController(options: CronControllerOptions): Promise<{ stop: () => void }> {
  const { kube, namespaces, labelSelector, log, metrics, runs } = options;
  const schedules = new Map<string, { schedule: Schedule; reconciler: CronReconciler }>();

  async function work(uid: string): Promise<ReconcileResult> {
    metrics.setQueueDepth('schedules', queue.depth);
    const known = schedules.get(uid);
    return known?.reconciler.reconcile(known.schedule);
  }

  const queue = new WorkQueue({
    // Half of the client's connections, so that runs keep moving when many schedules are due at midnight.
    concurrency: 8,
    work,
    onError(error, uid) {
      const { namespace, name } = schedules.get(uid)?.schedule ?? {};
      log.warn({ err: error, namespace, schedule: name }, 'cannot reconcile the schedule');
    },
  });

  const informers = (namespaces.length > 0 ? namespaces : [undefined]).map(
    (namespace) =>
      new Informer<CronDagJob, Schedule>(kube, CRON_DAG_JOBS, {
        namespace,
        labelSelector,
        trim: readSchedule,
        onChange(schedule) {
          const { uid } = schedule;
          const reconciler = schedules.get(uid)?.reconciler ?? new CronReconciler(kube, log, () => runs.of(uid));
          schedules.set(uid, { schedule, reconciler });
          metrics.setSchedule(schedule, factsOf(schedule));
          queue.add(uid);
        },
        onDelete(schedule) {
          schedules.delete(schedule.uid);
          metrics.setSchedule(schedule, undefined);
          queue.add(schedule.uid);
        },
        onError: (error) => log.warn({ err: error, namespace }, 'cannot watch CronDagJobs'),
      }),
  );
  runs.subscribe((uid) => queue.add(uid));
  queue.start();
  await Promise.all(informers.map((informer) => informer.start()));

  return {
    stop() {
      for (const informer of informers) informer.stop();
      void queue.stop();
    },
  };
}

function factsOf({ status }: Schedule): ScheduleFacts {
  const seconds = (time: string | undefined): number | undefined => (time ? Date.parse(time) / 1000 : undefined);
  return {
    lastSuccess: seconds(status.lastSuccessAt),
    nextRun: seconds(status.nextRunAt),
    lastRunFailed: status.lastResult !== undefined && status.lastResult !== 'Succeeded',
  };
}
