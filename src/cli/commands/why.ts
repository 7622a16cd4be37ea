import type { Command } from 'commander';
import { loadRun } from '../../client/load.ts';
import { reportPartition } from '../../client/report.ts';
import { remedyFor, whyRun, whyTask } from '../../client/why.ts';
import { withCluster } from '../cluster.ts';
import { runName } from '../names.ts';
import { type ClusterOptions, wholeNumber } from '../options.ts';
import { print } from '../output.ts';
import { faint } from '../style.ts';
import { oneLine } from '../../client/text.ts';

export function declare(command: Command): void {
  command
    .argument('<name>', 'the run', runName)
    .argument('[task]', 'one of its tasks')
    .option('--partition <index>', "one of the task's partitions, from 0", wholeNumber)
    .action((name: string, task: string | undefined, options: ClusterOptions & { partition?: number }) =>
      withCluster(options, async ({ kube, namespace }) => {
        const { partition } = options;
        if (task === undefined && partition !== undefined) throw new Error('--partition needs a task');
        const run = await loadRun(kube, namespace, name);
        print(oneLine(task === undefined ? whyRun(run) : whyTask(run, task, partition)));
        const subject =
          task === undefined
            ? run.status
            : partition === undefined
              ? run.status.tasks?.[task]
              : reportPartition(run, task, partition);
        const remedy = remedyFor(subject?.reason);
        if (remedy) print(faint(`What to do: ${remedy}`));
      }),
    );
}
