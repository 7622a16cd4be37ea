import type { Command } from 'commander';
import { parseRanges } from '../../api/ranges.ts';
import { type FullRun, checkPartition, loadRun, taskStatusOf } from '../../client/load.ts';
import { whyTask } from '../../client/why.ts';
import { outputsOf } from '../../engine/policies/lineage.ts';
import { storeAddress } from '../../executors/job/manifests/agent.ts';
import type { ExportOrder, Output } from '../../protocol/files.ts';
import { agentCommand } from '../../protocol/pod.ts';
import { withCluster } from '../cluster.ts';
import { exec } from '../exec.ts';
import { extractInto, requireEmpty } from '../extract.ts';
import { runName } from '../names.ts';
import { type ClusterOptions, wholeNumber } from '../options.ts';
import { print } from '../output.ts';
import { withStorePod } from '../store-pod.ts';
import { counted } from '../style.ts';
import { oneLine } from '../../client/text.ts';

type Options = ClusterOptions & { to?: string; partition?: number; image?: string };

/** An order travels in a URL, which proxies bound at about 8 KiB. */
const OUTPUTS_PER_ORDER = 12;
const RANGES_PER_OUTPUT = 20;

export function declare(command: Command): void {
  command
    .argument('<name>', 'the run', runName)
    .argument('<task>', 'the task')
    .option('--to <folder>', "a new or empty folder (default: the task's name)")
    .option('--partition <index>', 'one partition, from 0 (default: each in a folder of its own)', wholeNumber)
    .option('--image <image>', "the operator's image (default: the one in the run's pods)")
    .action((name: string, task: string, options: Options) =>
      withCluster(options, async ({ kube, namespace }) => {
        const { to = task, partition, image } = options;
        const run = await loadRun(kube, namespace, name);
        const { outputs, count } = committed(run, task, partition);
        const total = partition === undefined ? taskStatusOf(run, task).partitions?.total : undefined;
        const { storage } = run.ledger!.source!;
        await requireEmpty(to);
        await withStorePod(kube, { job: run.job, plan: run.plan!, storage, image }, async (pod) => {
          const archives = batches(outputs, OUTPUTS_PER_ORDER).map((some) => {
            const input = { parent: task, layout: total === undefined ? 'one' : 'each', outputs: some } as const;
            const order: ExportOrder = { store: storeAddress(storage), inputs: [input] };
            return exec(options, namespace, pod, agentCommand('export', JSON.stringify(order)));
          });
          const { files, bytes, refused } = await extractInto(to, archives);
          const part =
            total !== undefined && count < total ? `, from the ${count} of ${total} partitions that have files` : '';
          print(`${counted(files, 'file')} (${counted(bytes, 'byte')}) in ${to}${part}`);
          for (const line of refused) console.error(oneLine(`error: left out ${line}`));
          if (refused.length > 0) process.exitCode = 1;
        });
      }),
    );
}

function committed(run: FullRun, name: string, partition: number | undefined): { outputs: Output[]; count: number } {
  const { partitions } = taskStatusOf(run, name);
  if (partition !== undefined) checkPartition(run, name, partition);
  const task = run.plan?.byName.get(name);
  if (!task?.spec.files) throw new Error(`${name} makes no files: it would need \`files: true\``);
  if (run.ledger?.run.expired)
    throw new Error(`the files of ${run.job.metadata.name} were deleted when its ttl passed`);
  const all = Array.from({ length: partitions?.total ?? 1 }, (_, index) => index);
  const found = outputsOf({ ledger: run.ledger! }, name, partition === undefined ? all : [partition]);
  if (found.length === 0 && !task.commitsFiles) {
    throw new Error(
      `the files of ${name} stayed in its pod, since it is \`pure\` and only narrow children take them: \`fusion: none\` on it keeps them`,
    );
  }
  if (found.length === 0) throw new Error(`there are no files. ${whyTask(run, name, partition)}`);
  const outputs = found.flatMap(({ key, partitions: ranges }) =>
    batches(ranges.split(','), RANGES_PER_OUTPUT).map((some) => ({ key, partitions: some.join(',') })),
  );
  return { outputs, count: found.reduce((sum, output) => sum + parseRanges(output.partitions).length, 0) };
}

function batches<T>(items: T[], size: number): T[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, at) => items.slice(at * size, (at + 1) * size));
}
