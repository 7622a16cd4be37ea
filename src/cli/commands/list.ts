import { type Command, Option } from 'commander';
import { API_VERSION, GROUP } from '../../api/names.ts';
import type { DagJob } from '../../api/objects.ts';
import { RUN_PHASES } from '../../api/status.ts';
import { DAG_JOBS } from '../../kube/resources.ts';
import { withoutBookkeeping } from '../../client/report.ts';
import { withCluster } from '../cluster.ts';
import { type ClusterOptions, outputOption } from '../options.ts';
import { print, printObject } from '../output.ts';
import { elapsed, inPhase } from '../style.ts';
import { table } from '../table.ts';
import { clip, firstLine } from '../../client/text.ts';

interface Options extends ClusterOptions {
  allNamespaces?: boolean;
  selector?: string;
  phase?: string;
  output?: 'json' | 'yaml' | 'name';
}

export function declare(command: Command): void {
  command
    .option('-A, --all-namespaces', 'in every namespace')
    .option('-l, --selector <labels>', 'a label selector')
    .addOption(new Option('--phase <phase>', 'only runs in this phase').choices(RUN_PHASES))
    .addOption(outputOption('json', 'yaml', 'name'))
    .action((options: Options) =>
      withCluster(options, async ({ kube, namespace }) => {
        const scope = options.allNamespaces ? undefined : namespace;
        const items: DagJob[] = [];
        const whole = options.output === 'json' || options.output === 'yaml';
        for await (const page of kube.pages<DagJob>(DAG_JOBS, scope, { labelSelector: options.selector })) {
          const wanted = page.items.filter(
            (job) => !options.phase || (job.status?.phase ?? 'Pending') === options.phase,
          );
          items.push(...wanted.map(whole ? withoutBookkeeping : brief));
        }
        items.sort((a, b) => a.metadata.creationTimestamp.localeCompare(b.metadata.creationTimestamp));
        if (options.output === 'name') print(...items.map((job) => `dagjob.${GROUP}/${job.metadata.name}`));
        else if (options.output) printObject({ apiVersion: API_VERSION, kind: 'DagJobList', items }, options.output);
        else if (items.length === 0) console.error(`No runs found${scope ? ` in the namespace ${scope}` : ''}.`);
        else print(...table(rows(items, Date.now()).map((row) => row.slice(scope ? 1 : 0))));
      }),
    );
}

/** A spec and a status can each be a megabyte, and the table needs neither. */
function brief({ metadata, status }: DagJob): DagJob {
  const { phase, progress, stageProgress, startedAt, finishedAt, message } = status ?? {};
  const { name, namespace, uid, resourceVersion, creationTimestamp } = metadata;
  return {
    metadata: { name, namespace, uid, resourceVersion, creationTimestamp },
    spec: {},
    status: { phase, progress, stageProgress, startedAt, finishedAt, message },
  };
}

function rows(jobs: DagJob[], now: number): string[][] {
  return [
    ['NAMESPACE', 'NAME', 'PHASE', 'TASKS', 'STAGES', 'DURATION', 'AGE', 'MESSAGE'],
    ...jobs.map(({ metadata, status = {} }) => [
      metadata.namespace,
      metadata.name,
      inPhase(status.phase ?? 'Pending'),
      status.progress ?? '-',
      status.stageProgress ?? '-',
      elapsed(status, now) || '-',
      elapsed({ startedAt: metadata.creationTimestamp }, now),
      clip(firstLine(status.message ?? ''), 120),
    ]),
  ];
}
