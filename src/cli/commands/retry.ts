import type { Command } from 'commander';
import { formatRanges } from '../../api/ranges.ts';
import { annotate, retry } from '../../client/control.ts';
import { forecastRetry } from '../../client/forecast.ts';
import { type FullRun, loadRun } from '../../client/load.ts';
import { withCluster } from '../cluster.ts';
import { type FollowOptions, follow } from '../follow.ts';
import { runName } from '../names.ts';
import { type ClusterOptions, timeoutOption } from '../options.ts';
import { print, printLines } from '../output.ts';
import { counted } from '../style.ts';

type Options = ClusterOptions & FollowOptions & { from?: string; dryRun?: boolean; watch?: boolean };

export function declare(command: Command): void {
  command
    .argument('<name>', 'the run', runName)
    .option('--from <task>', 'run this task and its descendants too, even if they succeeded')
    .option('--dry-run', 'list what would run, and change nothing')
    .option('-w, --watch', 'show its progress, and exit with its outcome')
    .addOption(timeoutOption())
    .action((name: string, options: Options) =>
      withCluster(options, async ({ kube, namespace }) => {
        const run = await loadRun(kube, namespace, name);
        const request = retry(run, options.from);
        const tasks = scopeOf(run, options.from);
        const what = tasks ? counted(tasks.length, 'task') : 'everything';
        if (options.dryRun) return printLines([`${name} would run ${what} again`, ...(tasks ?? [])]);
        await annotate(kube, run.job, request);
        print(`${name} runs ${what} again`);
        if (options.watch) await follow(kube, run.job.metadata, options);
      }),
    );
}

/** Undefined if the run's record is lost, so that all of it runs. */
function scopeOf({ plan, ledger }: FullRun, from: string | undefined): string[] | undefined {
  if (!plan || !ledger) return undefined;
  return forecastRetry(plan, ledger, from).map(({ task, partitions, forFiles }) => {
    const which = partitions === undefined ? '' : `, partitions ${formatRanges(partitions)}`;
    return `  ${task}${which}${forFiles ? ' (its files are needed and gone)' : ''}`;
  });
}
