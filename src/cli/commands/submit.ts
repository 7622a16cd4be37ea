import type { Command } from 'commander';
import type { CronDagJob } from '../../api/cron.ts';
import { ANNOTATIONS, GROUP, LABELS } from '../../api/names.ts';
import type { DagJob, DagTemplate, Metadata } from '../../api/objects.ts';
import type { DagJobSpec } from '../../api/spec.ts';
import { CRON_DAG_JOBS, DAG_JOBS, DAG_TEMPLATES, type Resource } from '../../kube/resources.ts';
import { compile } from '../../plan/compile.ts';
import { resolveTemplate } from '../../plan/template.ts';
import { getRun, requireInstalled } from '../../client/load.ts';
import { type Cluster, withCluster } from '../cluster.ts';
import { type FollowOptions, follow } from '../follow.ts';
import { type ClusterOptions, addParameterOptions, timeoutOption } from '../options.ts';
import { print } from '../output.ts';
import { type ParameterOptions, setParameters } from '../parameters.ts';

type Options = ClusterOptions & ParameterOptions & FollowOptions & { from: string; name?: string; watch?: boolean };
type Original = Pick<Metadata, 'name' | 'labels' | 'annotations'> & { spec: DagJobSpec };

export function declare(command: Command): void {
  addParameterOptions(command)
    .requiredOption('--from <source>', 'a DagTemplate by name, or dagtemplate/NAME, crondagjob/NAME or dagjob/NAME')
    .option('--name <name>', "the new run's name (default: the source's, with a suffix)")
    .option('-w, --watch', 'show its progress, and exit with its outcome')
    .addOption(timeoutOption())
    .action((options: Options) =>
      withCluster(options, async (cluster) => {
        const { name, spec: copied, ...marks } = await original(cluster, options.from);
        const template =
          copied.templateRef && (await find<DagTemplate>(cluster, DAG_TEMPLATES, copied.templateRef.name)).spec;
        const spec = setParameters(copied, template, options);
        const resolved = template ? resolveTemplate(spec, template) : { spec };
        const errors = resolved.errors ?? compile(resolved.spec).errors;
        if (errors) throw new Error(errors.map(({ field, message }) => `${field}: ${message}`).join('; '));

        const metadata = { ...marks, ...(options.name ? { name: options.name } : { generateName: `${name}-` }) };
        const job = await cluster.kube.create<DagJob>(
          DAG_JOBS,
          cluster.namespace,
          { metadata, spec },
          { strict: true },
        );
        print(`dagjob.${GROUP}/${job.metadata.name}`);
        if (options.watch) await follow(cluster.kube, job.metadata, options);
      }),
    );
}

async function original(cluster: Cluster, source: string): Promise<Original> {
  const [, kind = 'dagtemplate', name = ''] = /^(?:([^/.]+?)s?(?:\.[^/]*)?\/)?(.*)$/s.exec(source)!;
  switch (kind.toLowerCase()) {
    case 'dagtemplate':
    case 'template':
      return { name, spec: { templateRef: { name } } };
    case 'crondagjob':
    case 'cron': {
      const { metadata, spec } = await find<CronDagJob>(cluster, CRON_DAG_JOBS, name);
      const labels = { ...spec.jobTemplate.metadata?.labels, ...only(metadata.labels, LABELS.shard) };
      const annotations = { ...spec.jobTemplate.metadata?.annotations, [ANNOTATIONS.timeZone]: spec.timeZone ?? 'UTC' };
      return { name, labels, annotations, spec: spec.jobTemplate.spec };
    }
    case 'dagjob':
    case 'run': {
      const { metadata, spec } = await getRun(cluster.kube, cluster.namespace, name);
      // Other labels and annotations may say who owns the original, or what was done to it.
      return {
        name,
        labels: only(metadata.labels, LABELS.shard, LABELS.kueueQueue),
        annotations: only(metadata.annotations, ANNOTATIONS.scheduledAt, ANNOTATIONS.timeZone),
        spec: { ...spec, cancel: undefined, suspend: undefined },
      };
    }
    default:
      throw new Error(`cannot start a run from a ${kind}: give dagtemplate/NAME, crondagjob/NAME or dagjob/NAME`);
  }
}

async function find<T>({ kube, namespace }: Cluster, resource: Resource, name: string): Promise<T> {
  const found = await kube.get<T>(resource, namespace, name);
  if (found) return found;
  await requireInstalled(kube, namespace);
  throw new Error(
    `there is no ${resource.kind} ${JSON.stringify(name)} in the namespace ${namespace}: \`kubectl get ${resource.plural}\` lists them`,
  );
}

function only(entries: Record<string, string> = {}, ...keys: string[]): Record<string, string> {
  return Object.fromEntries(Object.entries(entries).filter(([key]) => keys.includes(key)));
}
