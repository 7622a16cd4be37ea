/** Where a unit's input files are, and running again just the partitions that made any that are gone. */
import { digest } from '../../api/digest.ts';
import { formatRanges, parseRanges } from '../../api/ranges.ts';
import type { Submission } from '../../ledger/records.ts';
import type { PlanEdge, PlanTask } from '../../plan/plan.ts';
import type { Failure, Output, Source } from '../../protocol/work.ts';
import { isAligned } from '../run-index.ts';
import { reopenTask, unitName, updateUnit } from '../record.ts';
import { notify, type Run, type DecisionContext } from '../run.ts';

/** How often a partition runs again because the store lost its files. */
const MOST_FILE_LOSSES = 3;

function allPartitions({ ledger }: Run, task: PlanTask): number[] {
  return Array.from({ length: ledger.task(task.name).count ?? 0 }, (_, partition) => partition);
}

function runAgain(context: DecisionContext, task: PlanTask, partition: number, why: string): void {
  const { run } = context;
  const message = `${task.shape.kind === 'single' ? 'its files' : `the files of partition ${partition}`} ${why}`;
  reopenTask(run, task);
  run.ledger.updateTask(task.name, { rerun: { reason: 'FilesNeeded', message } });
  updateUnit(run, task, partition, {
    phase: 'Pending',
    reason: 'FilesNeeded',
    message,
    output: undefined,
    result: undefined,
  });
  notify(context, 'Normal', 'FilesNeeded', `${task.name} runs again: ${message}`);
}

/** Sets back any parent whose files the unit needs, and which never left their pod. True if there was one. */
export function reclaimFiles(
  context: DecisionContext,
  task: PlanTask,
  partition: number,
  inPod: Set<PlanTask>,
): boolean {
  const { ledger, agenda } = context.run;
  let any = false;
  for (const edge of task.parents) {
    const { from } = edge;
    if (!edge.files || inPod.has(from) || agenda.tasks[from.index]!.sources?.has(edge)) continue;
    if (ledger.task(from.name).count === undefined) continue;
    for (const at of isAligned(edge) ? [partition] : allPartitions(context.run, from)) {
      const unit = ledger.unit(from.name, at);
      if (unit.phase !== 'Succeeded' || unit.output) continue;
      runAgain(context, from, at, `went with their pod, and ${task.name} needs them`);
      any = true;
    }
    if (!any && !isAligned(edge)) sourceOf(context.run, edge, []);
  }
  return any;
}

/** After a fetch found committed files gone. False if that names nothing which can run again. */
export function recoverFiles(context: DecisionContext, submission: Submission, { missing = [] }: Failure): boolean {
  const { run, now } = context;
  let known = false;
  for (const { parent, partitions } of missing) {
    const task = run.plan.byName.get(parent);
    for (const partition of task ? parseRanges(partitions) : []) {
      known = true;
      const unit = run.ledger.unit(parent, partition);
      // Another child may have found the loss first.
      if (unit.phase !== 'Succeeded' || !unit.output || unit.output.after >= submission.id) continue;
      const filesLost = (unit.filesLost ?? 0) + 1;
      updateUnit(run, task!, partition, { filesLost });
      if (filesLost <= MOST_FILE_LOSSES) {
        runAgain(context, task!, partition, 'were gone from the store');
        continue;
      }
      reopenTask(run, task!);
      const message = `the files of ${unitName(task!, partition)} were gone from the store ${filesLost} times`;
      updateUnit(run, task!, partition, {
        phase: 'Failed',
        reason: 'FilesLost',
        message,
        output: undefined,
        finishedAt: now,
      });
    }
  }
  return known;
}

export function outputsOf({ ledger }: Pick<Run, 'ledger'>, task: string, partitions: number[]): Output[] {
  const byKey = new Map<string, number[]>();
  for (const partition of partitions) {
    const { phase, output } = ledger.unit(task, partition);
    if (phase !== 'Succeeded' || !output) continue;
    if (!byKey.has(output.key)) byKey.set(output.key, []);
    byKey.get(output.key)!.push(partition);
  }
  return [...byKey].map(([key, found]) => ({ key, partitions: formatRanges(found) }));
}

/** What these partitions of a child fetch across an edge. */
export function sourceOf(run: Run, edge: PlanEdge, partitions: number[]): Source {
  const { from, type } = edge;
  if (isAligned(edge)) return { parent: from.name, layout: 'same', outputs: outputsOf(run, from.name, partitions) };
  const sources = (run.agenda.tasks[from.index]!.sources ??= new Map());
  if (!sources.has(edge)) {
    const layout = type === 'shuffle' ? 'bucket' : from.shape.kind === 'single' ? 'one' : 'each';
    sources.set(edge, { parent: from.name, layout, outputs: outputsOf(run, from.name, allPartitions(run, from)) });
  }
  return sources.get(edge)!;
}

/** What identifies the files that a partition would get, for a cache key. */
export function inputDigests(run: Run, task: PlanTask, partition: number): unknown[] {
  const digestOf = (parent: PlanTask, at: number): string | undefined => {
    const { phase, output } = run.ledger.unit(parent.name, at);
    return phase === 'Succeeded' ? (output?.digest ?? output?.key) : undefined;
  };
  return task.parents
    .filter(({ files }) => files)
    .map((edge) => {
      const { from } = edge;
      if (isAligned(edge)) return digestOf(from, partition);
      return (run.agenda.tasks[from.index]!.digest ??= digest(
        allPartitions(run, from).map((at) => digestOf(from, at)),
        40,
      ));
    });
}
