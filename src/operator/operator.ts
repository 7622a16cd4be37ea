/** The operator's life: wait for the Lease, watch, drive runs and schedules, and stop cleanly. */
import { once } from 'node:events';
import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Logger, pino } from 'pino';
import { digest } from '../api/digest.ts';
import { LABELS } from '../api/names.ts';
import { Kube } from '../kube/client.ts';
import { systemClock } from '../kube/clock.ts';
import { Leadership } from '../kube/leader.ts';
import { startCronController } from './schedules/controller.ts';
import { Metrics } from './metrics.ts';
import type { OperatorOptions } from './options.ts';
import { serveProbes } from './probes.ts';
import { RunController } from './runs/controller.ts';
import { ScheduledRuns, startWatches } from './watches.ts';

/** How long requests in flight are given when the operator is told to stop. */
const STOP_PATIENCE_MS = 5000;
const COUNT_INTERVAL_MS = 5000;

/** Operators that have the same runs have the same Lease. */
function leaseName({ shard, namespaces }: OperatorOptions): string {
  return ['dagjob', shard, namespaces.length > 0 && digest(namespaces.toSorted(), 8)].filter(Boolean).join('-');
}

/** Resolves, with what stops it, once the operator is at work. */
async function lead(kube: Kube, options: OperatorOptions, log: Logger, metrics: Metrics): Promise<() => Promise<void>> {
  const { namespaces, shard, agentImage, storage } = options;
  const reach = { namespaces, labelSelector: shard === undefined ? `!${LABELS.shard}` : `${LABELS.shard}=${shard}` };
  const runs = new RunController({ api: kube, clock: systemClock, log, metrics, agentImage, defaultStorage: storage });
  const scheduled = new ScheduledRuns();
  const stopWatches = await startWatches(kube, reach, runs, scheduled, log);
  runs.start();
  const schedules = await startCronController({ kube, ...reach, log, metrics, runs: scheduled });
  const counting = setInterval(() => {
    const counts: Record<string, number> = {};
    for (const { phase = 'Pending' } of runs.summaries()) counts[phase] = (counts[phase] ?? 0) + 1;
    metrics.setRuns(counts);
    metrics.setQueueDepth('runs', runs.backlog.size);
  }, COUNT_INTERVAL_MS);
  log.info('watching');
  return async () => {
    clearInterval(counting);
    schedules.stop();
    stopWatches();
    await runs.stop();
  };
}

/** Runs until SIGTERM or SIGINT. If the Lease is lost, it ends with exit code 1, since a new process is the surest way to forget. */
export async function runOperator(options: OperatorOptions): Promise<void> {
  const log = pino({ level: options.logLevel, base: undefined });
  const metrics = new Metrics();
  const kube = Kube.connect({ ...options, onResponse: (...response) => metrics.apiResponse(...response) });
  const stopping = new AbortController();
  for (const signal of ['SIGTERM', 'SIGINT']) process.once(signal, () => stopping.abort());
  const stopped = once(stopping.signal, 'abort');
  const probes = await serveProbes({ port: options.port, metrics, ready: () => !stopping.signal.aborted });

  // In a pod, a restarted container is the only one that can have its name, and so may lead again at once.
  const identity = process.env['KUBERNETES_SERVICE_HOST'] ? hostname() : `${hostname()}-${process.pid}`;
  const leadership = new Leadership(kube, {
    namespace: options.leaseNamespace ?? kube.namespace,
    name: options.leaseName ?? leaseName(options),
    identity,
    log,
  });
  kube.guardWrites(() => leadership.isLeader());
  log.info({ server: kube.server, identity, port: probes.port }, 'waiting for the Lease');
  const leading = await leadership.acquire(stopping.signal).then(
    () => true,
    (error: unknown) => (stopping.signal.aborted ? false : Promise.reject(error as Error)),
  );

  if (leading) {
    metrics.setLeader(true);
    const working = lead(kube, options, log, metrics);
    const lost = await Promise.race([
      stopped.then(() => false),
      leadership.lost.then(() => true),
      working.then(() => new Promise<never>(() => {})),
    ]);
    const ended = working.then((stop) => stop()).then(() => true);
    // The Lease is given up only when no write is in flight. Otherwise it is left to run out.
    if (!lost && (await Promise.race([ended, sleep(STOP_PATIENCE_MS, false, { ref: false })])))
      await leadership.release();
    if (lost) process.exitCode = 1;
    log.info(lost ? 'stopped, as the Lease was lost' : 'stopped');
  }
  kube.close();
  await probes.close();
}
