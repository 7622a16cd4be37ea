import type { Command } from 'commander';
import type { DagJob } from '../../api/objects.ts';
import { DAG_JOBS, DAG_TEMPLATES } from '../../kube/resources.ts';
import type { Manifest } from '../../manifest/parse.ts';
import { hasEnded } from '../../client/outcome.ts';
import { type Applied, apply, targetsOf } from '../apply.ts';
import { checkManifests, findTemplate, metadataOf, passes, templateNameOf } from '../check.ts';
import { type Cluster, withCluster } from '../cluster.ts';
import { type FollowOptions, follow } from '../follow.ts';
import { type InputOptions, readInputs } from '../inputs.ts';
import { type ClusterOptions, addFileInputs, addParameterOptions, timeoutOption } from '../options.ts';
import { print } from '../output.ts';
import { type ParameterOptions, withParameters } from '../parameters.ts';
import { elapsed } from '../style.ts';

type Options = ClusterOptions & InputOptions & ParameterOptions & FollowOptions & { wait: boolean };

export function declare(command: Command): void {
  addParameterOptions(addFileInputs(command))
    .option('--no-wait', 'return once it is applied')
    .addOption(timeoutOption())
    .action(async (files: string[], options: Options) => {
      const written = await readInputs(files, options);
      if (!written.some(({ value }) => value.kind === 'DagJob')) {
        if (!passes(await checkManifests(written))) return;
        throw new Error(
          'found no DagJob: apply a template or a schedule with kubectl, and start it with `dagjob submit`',
        );
      }
      await withCluster(options, (cluster) => run(cluster, written, options));
    });
}

async function run(cluster: Cluster, written: Manifest[], options: Options): Promise<void> {
  const templates = await templatesInCluster(cluster, written);
  const manifests = written.map((manifest) => withParameters(manifest, [...templates, ...written], options));
  if (!passes((await checkManifests([...templates, ...manifests])).slice(templates.length))) return;

  const runs: Applied[] = [];
  for (const target of targetsOf(manifests, options.namespace, cluster.namespace)) {
    const applied = await apply(cluster.kube, target);
    print(`${target.resource.kind.toLowerCase()}/${applied.after.metadata.name} ${changeOf(applied)}`);
    if (target.resource === DAG_JOBS) runs.push(applied);
  }
  const deadline = options.timeout === undefined ? undefined : Date.now() + options.timeout;
  for (const applied of runs) {
    if (!options.wait && changeOf(applied) !== 'unchanged') continue;
    const timeout = deadline && Math.max(0, deadline - Date.now());
    const job = options.wait ? await follow(cluster.kube, applied.after.metadata, { timeout }) : applied.after;
    if (!job) return;
    const { before } = applied;
    if (before && hasEnded(before) && job.status?.finishedAt && job.status.finishedAt === before.status?.finishedAt) {
      print('', nothingRan(job, changeOf(applied) === 'unchanged'));
    }
  }
}

/** The templates that the runs name and the files lack, so that parameters are typed and checked against them. */
async function templatesInCluster({ kube, namespace }: Cluster, manifests: Manifest[]): Promise<Manifest[]> {
  const found: Manifest[] = [];
  for (const manifest of manifests) {
    const name = templateNameOf(manifest.value.spec);
    if (name === undefined || findTemplate(name, manifest, [...found, ...manifests])) continue;
    const value = await kube.get<Manifest['value']>(DAG_TEMPLATES, metadataOf(manifest).namespace || namespace, name);
    if (value) found.push({ ...manifest, value, warnings: [], locate: () => manifest.locate('spec.templateRef') });
  }
  return found;
}

function changeOf({ before, after }: Applied): 'created' | 'configured' | 'unchanged' {
  if (!before) return 'created';
  const version = ({ metadata }: DagJob): number | string => metadata.generation ?? metadata.resourceVersion;
  return version(before) === version(after) ? 'unchanged' : 'configured';
}

function nothingRan({ metadata: { name }, spec, status }: DagJob, unchanged: boolean): string {
  const edit = spec.onEdit === 'ignore' ? 'it has `onEdit: ignore`' : 'the edit leaves its work as it was';
  const again =
    status?.phase === 'Succeeded' ? 'Change spec.runId to run it again' : `\`dagjob retry ${name}\` runs the rest`;
  return (
    `Nothing ran: ${name} ended ${elapsed({ startedAt: status?.finishedAt }, Date.now())} ago, and ${unchanged ? 'is unchanged' : edit}.\n` +
    `${again}; \`dagjob submit --from dagjob/${name}\` starts a copy.`
  );
}
