import { once } from 'node:events';
import type { Command } from 'commander';
import { type FullRun, checkPartition, loadRun, taskStatusOf } from '../../client/load.ts';
import { type LogSelection, logSources } from '../../client/log-sources.ts';
import { LogGone, type LogSink, followLogs, readSource } from '../../client/logs.ts';
import { whyRun, whyTask } from '../../client/why.ts';
import { withCluster } from '../cluster.ts';
import { runName } from '../names.ts';
import { type ClusterOptions, wholeNumber } from '../options.ts';
import { faint } from '../style.ts';
import { oneLine, printable } from '../../client/text.ts';

interface Options extends ClusterOptions {
  partition?: number;
  attempt?: number;
  follow?: boolean;
  tail?: number;
}

/** A large run has lost most of its pods, and a line for each would bury the logs that are left. */
const MOST_GONE_SHOWN = 5;

export function declare(command: Command): void {
  command
    .argument('<name>', 'the run', runName)
    .argument('[task]', 'the task (default: all)')
    .option('--partition <index>', 'one partition, from 0', wholeNumber)
    .option('--attempt <number>', 'one attempt, from 1 (default: the latest)', wholeNumber)
    .option('-f, --follow', 'go on until the task, or the run, ends')
    .option('--tail <lines>', "only each container's last lines", wholeNumber)
    .action((name: string, task: string | undefined, options: Options) =>
      withCluster(options, async ({ kube, namespace }) => {
        const run = await loadRun(kube, namespace, name);
        const selection = { task, partition: options.partition, attempt: options.attempt };
        if (task !== undefined && (run.plan || !options.follow)) taskStatusOf(run, task);
        const sink = terminalSink(run, selection);
        if (options.follow) {
          await followLogs(kube, run, selection, sink, options.tail);
          sink.close();
          requireSources(await loadRun(kube, namespace, name), selection);
          return;
        }
        for (const source of requireSources(run, selection)) {
          try {
            for await (const line of readSource(kube, namespace, source, options)) await sink.line(line);
          } catch (error) {
            if (!(error instanceof LogGone)) throw error;
            sink.gone(error);
          }
        }
        sink.close();
      }),
    );
}

function requireSources(run: FullRun, selection: LogSelection): ReturnType<typeof logSources> {
  const { task, partition, attempt } = selection;
  if (task !== undefined && partition !== undefined) checkPartition(run, task, partition);
  const sources = logSources(run, selection);
  if (sources.length > 0) return sources;
  const known = new Set(
    logSources(run, { task, partition }, true).flatMap(({ origins }) => origins.map((origin) => origin.attempt)),
  );
  if (attempt !== undefined && known.size > 0) {
    throw new Error(`attempt ${attempt} is not on record: try ${[...known].sort((a, b) => a - b).join(', ')}`);
  }
  throw new Error(`there is no log. ${task === undefined ? whyRun(run) : whyTask(run, task, partition)}`);
}

/** A pipe gets a log as it was written. A terminal gets no control sequences. */
function terminalSink({ plan }: FullRun, selection: LogSelection): LogSink & { close(): void } {
  let gone = 0;
  return {
    async line({ task, partition, text }) {
      const divided = plan ? plan.byName.get(task)?.shape.kind !== 'single' : partition > 0;
      const needed = selection.task === undefined || (divided && selection.partition === undefined);
      const prefix = needed ? faint(`[${task}${divided ? `/${partition}` : ''}] `) : '';
      // A progress meter draws over itself with carriage returns; its last state is what a terminal would show.
      const shown = process.stdout.isTTY ? printable(text.trimEnd().split('\r').at(-1)!) : text;
      if (!process.stdout.write(`${prefix}${shown}\n`)) await once(process.stdout, 'drain');
    },
    gone(error) {
      if (++gone <= MOST_GONE_SHOWN) console.error(`error: ${oneLine(error.message)}`);
      process.exitCode = 1;
    },
    close() {
      if (gone > MOST_GONE_SHOWN) console.error(`error: in all, the logs of ${gone} containers could not be read`);
    },
  };
}
