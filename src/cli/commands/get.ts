import type { Command } from 'commander';
import { startAdvice } from '../../client/advice.ts';
import { type FullRun, checkPartition, loadRun } from '../../client/load.ts';
import { type PartitionReport, reportAttempts, reportPartition, reportRun, reportTask } from '../../client/report.ts';
import { whyRun, whyTask } from '../../client/why.ts';
import { withCluster } from '../cluster.ts';
import { runName } from '../names.ts';
import { type ClusterOptions, outputOption, wholeNumber } from '../options.ts';
import { printLines, printObject } from '../output.ts';
import { closingLines, headline, indent, taskLines, taskNote } from '../progress.ts';
import { elapsed, inPhase, strong } from '../style.ts';
import { table } from '../table.ts';
import { clip, firstLine, oneLine } from '../../client/text.ts';

type Options = ClusterOptions & { output?: 'json' | 'yaml'; partition?: number };

export function declare(command: Command): void {
  command
    .argument('<name>', 'the run', runName)
    .argument('[task]', 'one of its tasks')
    .option('--partition <index>', "one of the task's partitions, from 0", wholeNumber)
    .addOption(outputOption('json', 'yaml'))
    .action((name: string, task: string | undefined, options: Options) =>
      withCluster(options, async ({ kube, namespace }) => {
        const { output, partition } = options;
        if (task === undefined && partition !== undefined) throw new Error('--partition needs a task');
        const run = await loadRun(kube, namespace, name);
        if (task === undefined) return output ? printObject(reportRun(run), output) : printLines(runLines(run));
        if (partition !== undefined) checkPartition(run, task, partition);
        const report = partition === undefined ? reportTask(run, task) : reportPartition(run, task, partition);
        if (output) return printObject(report, output);
        const parts = 'byPartition' in report ? report.byPartition : undefined;
        const details = parts ? partitionLines(parts) : attemptLines(run, task, partition ?? 0);
        printLines([oneLine(whyTask(run, task, partition)), ...details]);
      }),
    );
}

function runLines(run: FullRun): string[] {
  const { job, status, plan, ledger } = run;
  const advice = plan && ledger ? startAdvice(plan, ledger) : [];
  const message = status.phase ? firstLine(status.message ?? '') : whyRun(run);
  return [
    headline(job.metadata.name, status, Date.now()),
    ...taskLines(status, Date.now()),
    message,
    ...closingLines(status),
    ...(advice.length > 0 ? ['', ...advice] : []),
  ];
}

function partitionLines(partitions: PartitionReport[]): string[] {
  const rows = partitions.map(({ item, ...unit }) => [
    String(unit.partition),
    item === undefined ? '-' : clip(oneLine(typeof item === 'string' ? item : JSON.stringify(item)), 40),
    inPhase(unit.phase),
    elapsed(unit, Date.now()) || '-',
    taskNote(unit),
  ]);
  return rows.length === 0 ? [] : ['', ...table([['PARTITION', 'ITEM', 'PHASE', 'DURATION', ''], ...rows])];
}

function attemptLines(run: FullRun, task: string, partition: number): string[] {
  const unit = reportPartition(run, task, partition);
  const rows = reportAttempts(run, task, partition).map((attempt) => [
    String(attempt.attempt),
    attempt.reason ?? attempt.phase,
    String(attempt.exitCode ?? '-'),
    elapsed(attempt, Date.now()) || '-',
    attempt.pod ?? '-',
  ]);
  return [
    ...(rows.length > 0 ? ['', ...table([['ATTEMPT', 'OUTCOME', 'EXIT CODE', 'DURATION', 'POD'], ...rows])] : []),
    ...(unit.message?.includes('\n') ? ['', strong('Message'), indent(unit.message)] : []),
    ...(unit.result === undefined ? [] : ['', strong(unit.resultCut ? 'Result (cut)' : 'Result'), indent(unit.result)]),
  ];
}
