import type { Command } from 'commander';
import { withCluster } from '../cluster.ts';
import { type FollowOptions, follow } from '../follow.ts';
import { runName } from '../names.ts';
import { type ClusterOptions, timeoutOption } from '../options.ts';
import { print } from '../output.ts';
import { firstLine } from '../../client/text.ts';

type Options = ClusterOptions & FollowOptions;

export function watch(command: Command): void {
  command
    .argument('<name>', 'the run', runName)
    .addOption(timeoutOption())
    .action((name: string, options: Options) =>
      withCluster(options, async ({ kube, namespace }) => {
        await follow(kube, { namespace, name }, options);
      }),
    );
}

export function wait(command: Command): void {
  command
    .argument('<name...>', 'the runs')
    .addOption(timeoutOption())
    .action((names: string[], options: Options) =>
      withCluster(options, async ({ kube, namespace }) => {
        const deadline = options.timeout === undefined ? undefined : Date.now() + options.timeout;
        for (const name of names.map(runName)) {
          const timeout = deadline && Math.max(0, deadline - Date.now());
          const job = await follow(kube, { namespace, name }, { timeout, quiet: true });
          if (!job) return;
          print(`${name} ${job.status?.phase}: ${firstLine(job.status?.message ?? '')}`);
        }
      }),
    );
}
