import { randomBytes } from 'node:crypto';
import type { Command } from 'commander';
import { BACKFILL_ANNOTATION, type BackfillRequest, type BackfillStatus, type CronDagJob } from '../../api/cron.ts';
import { parseRequest, requestDigest } from '../../cron/backfill.ts';
import { periodAt, readCoverage } from '../../cron/coverage.ts';
import { resolveRange, timesIn } from '../../cron/range.ts';
import { readSchedule } from '../../cron/schedule.ts';
import { stamp } from '../../cron/zone.ts';
import { ApiError } from '../../kube/errors.ts';
import { Informer } from '../../kube/informer.ts';
import { CRON_DAG_JOBS } from '../../kube/resources.ts';
import { type Cluster, withCluster } from '../cluster.ts';
import { type ClusterOptions, wholeNumber } from '../options.ts';
import { print } from '../output.ts';
import { oneLine } from '../../client/text.ts';

interface Options extends ClusterOptions, Partial<Omit<BackfillRequest, 'id'>> {
  dryRun?: boolean;
  wait?: boolean;
  cancel?: boolean;
}

export function declare(command: Command): void {
  command
    .argument('<name>', 'a CronDagJob')
    .option('--from <time>', "the first day (2027-01-31) or time (2027-01-31T06:00), in the schedule's time zone")
    .option('--to <time>', 'the last day or time, included')
    .option(
      '--parallelism <n>',
      "most runs at once under Allow (default: the runs' concurrency limit, or 1)",
      wholeNumber,
    )
    .option('--rerun', 'also run the times that have run before')
    .option('--dry-run', 'print the times that would run')
    .option('--wait', 'wait for the last run, and exit with 1 if any failed')
    .addOption(command.createOption('--cancel', 'start no more runs').conflicts(['from', 'to', 'dryRun', 'wait']))
    .action((name: string, options: Options) => withCluster(options, (cluster) => backfill(cluster, name, options)));
}

async function backfill(cluster: Cluster, name: string, options: Options): Promise<void> {
  const cron = await cluster.kube.get<CronDagJob>(CRON_DAG_JOBS, cluster.namespace, name);
  if (!cron) throw new Error(`there is no CronDagJob ${name} in the namespace ${cluster.namespace}`);
  const going = unfinishedRequest(cron);
  if (options.cancel) {
    if (!going) return print(`${name} has no backfill going.`);
    await annotate(cluster, cron, null);
    return print(`Cancelled the backfill of ${name}. Runs that have started go on.`);
  }

  const { from, to, parallelism, rerun } = options;
  if (!from || !to) throw new Error('give both --from and --to');
  const request = parseRequest(JSON.stringify({ id: randomBytes(4).toString('hex'), from, to, parallelism, rerun }));
  const { all, wanted } = timesFor(cron, request);
  if (options.dryRun) return print(...wanted.map(stamp));

  let annotation = cron.metadata.annotations?.[BACKFILL_ANNOTATION] ?? '';
  if (going) {
    if (JSON.stringify({ ...going, id: request.id }) !== JSON.stringify(request)) {
      throw new Error(`${name} is still backfilling ${going.from} to ${going.to}: wait, or stop that with --cancel`);
    }
    print(`${name} is already backfilling ${from} to ${to}.`);
  } else if (wanted.length === 0) {
    return print(`Nothing to do: every time of ${name} from ${from} to ${to} has run. --rerun runs them again.`);
  } else {
    annotation = JSON.stringify(request);
    await annotate(cluster, cron, annotation);
    const skipped = all.length > wanted.length ? `; ${all.length - wanted.length} more ran before` : '';
    print(
      `Backfilling ${name}: ${wanted.length} to run, from ${stamp(wanted[0]!)} to ${stamp(wanted.at(-1)!)}${skipped}.`,
    );
  }
  if (cron.spec.suspend) print(`${name} is suspended: no run starts until it is resumed.`);
  if (!options.wait) return;
  const { phase, message, failed, failedRuns } = await follow(cluster, name, annotation);
  if (phase === 'Invalid') throw new Error(message);
  if (failed > 0) throw new Error(`these runs did not succeed: ${failedRuns.join(', ')}`);
}

function timesFor(cron: CronDagJob, request: BackfillRequest): { all: number[]; wanted: number[] } {
  const { rules, errors } = readSchedule(cron).checked;
  if (!rules) throw new Error(`${cron.metadata.name} is invalid: ${errors[0]?.field}: ${errors[0]?.message}`);
  const all = timesIn(resolveRange(request, rules.calendar, Date.now()), rules.calendar);
  if (all.length === 0) throw new Error(`the schedule has no past times from ${request.from} to ${request.to}`);
  const coverage = readCoverage(cron.status?.covered);
  return { all, wanted: all.filter((time) => request.rerun || !periodAt(coverage, time)) };
}

function statusOf({ status }: CronDagJob, annotation: string): BackfillStatus | undefined {
  return status?.backfill?.request === requestDigest(annotation) ? status.backfill : undefined;
}

function unfinishedRequest(cron: CronDagJob): BackfillRequest | undefined {
  const annotation = cron.metadata.annotations?.[BACKFILL_ANNOTATION];
  if (annotation === undefined) return undefined;
  return (statusOf(cron, annotation)?.phase ?? 'Running') === 'Running' ? parseRequest(annotation) : undefined;
}

/** Fails if someone else has changed the request since it was read; a change of status alone is no conflict. */
async function annotate({ kube, namespace }: Cluster, { metadata }: CronDagJob, value: string | null): Promise<void> {
  const path = `/metadata/annotations/${BACKFILL_ANNOTATION.replace('/', '~1')}`;
  const patch = [
    ...(metadata.annotations
      ? [{ op: 'test', path, value: metadata.annotations[BACKFILL_ANNOTATION] ?? null }]
      : [
          { op: 'test', path: '/metadata/annotations', value: null },
          { op: 'add', path: '/metadata/annotations', value: {} },
        ]),
    value === null ? { op: 'remove', path } : { op: 'add', path, value },
  ];
  await kube
    .patch(CRON_DAG_JOBS, namespace, metadata.name, patch, { type: 'json', metadataOnly: true })
    .catch((cause: unknown) => {
      const raced = cause instanceof ApiError && cause.status === 422;
      throw raced ? new Error(`the backfill of ${metadata.name} was changed just now: try again`, { cause }) : cause;
    });
}

/** Prints each step, and resolves to the last. */
function follow({ kube, namespace }: Cluster, name: string, annotation: string): Promise<BackfillStatus> {
  let shown = '';
  return new Promise((resolve, reject) => {
    void new Informer<CronDagJob, CronDagJob>(kube, CRON_DAG_JOBS, {
      namespace,
      fieldSelector: `metadata.name=${name}`,
      trim: (cron) => cron,
      onChange(cron) {
        if (cron.metadata.annotations?.[BACKFILL_ANNOTATION] !== annotation) {
          return reject(new Error('the backfill was cancelled or replaced'));
        }
        const status = statusOf(cron, annotation);
        const stalled = cron.status?.conditions?.find((each) => each.type === 'Stalled' && each.status === 'True');
        const message = stalled?.message ?? status?.message ?? shown;
        if (message !== shown) print(oneLine((shown = message)));
        if (status && status.phase !== 'Running') resolve(status);
      },
      onDelete: () => reject(new Error(`${name} was deleted`)),
      onError: (error) => error instanceof ApiError && [401, 403].includes(error.status) && reject(error),
    }).start();
  });
}
