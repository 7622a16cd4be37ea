/** `pure`: running a unit again unasked, and what follows if it then gives other output. */
import type { Cause, UnitHistory } from '../../ledger/records.ts';
import type { PlanTask } from '../../plan/plan.ts';
import { type DecisionContext, notify } from '../decision.ts';
import { emptyQueues } from '../graph/ready.ts';
import { moveUnit, partitionsOf, reopenTask, unitName } from '../record.ts';
import { isNarrow } from '../run-index.ts';
import type { Run } from '../run.ts';

type Fingerprint = NonNullable<UnitHistory['repeats']>;

interface Consumer {
  task: PlanTask;
  partition: number;
}

/** For a unit that has succeeded. */
export function repeatUnit(
  context: DecisionContext,
  task: PlanTask,
  partition: number,
  message: string,
  history?: Partial<UnitHistory>,
): void {
  const { run } = context;
  const { result, output } = run.ledger.unit(task.name, partition);
  const cause: Cause = { reason: 'FilesNeeded', message };
  reopenTask(run, task);
  run.ledger.updateTask(task.name, { rerun: cause });
  const repeats = { result, digest: output?.digest };
  moveUnit(run, task, partition, { phase: 'Pending', ...cause }, { ...history, repeats });
  for (const { to } of task.children) emptyQueues(run.index, to);
  for (const reader of run.index.tasks[task.index]!.readBy) emptyQueues(run.index, reader);
  notify(context, 'Normal', cause.reason, `${task.name} runs again: ${message}`);
}

/** The units that take the files, or read the result, that have changed. */
function consumersOf(run: Run, task: PlanTask, partition: number, files: boolean, result: boolean): Consumer[] {
  const unitsOf = (other: PlanTask, aligned: boolean): Consumer[] =>
    (aligned ? [partition] : partitionsOf(run, other)).map((at) => ({ task: other, partition: at }));
  const takers = files ? task.children.filter((edge) => edge.files) : [];
  const readers = result ? run.index.tasks[task.index]!.readBy : [];
  return [
    ...takers.flatMap((edge) => unitsOf(edge.to, isNarrow(edge))),
    ...readers.flatMap((other) =>
      unitsOf(other, other.readsAligned.includes(task) && !other.readsWhole.includes(task)),
    ),
  ];
}

/** Whether a condition or a list of items may have come of what the task read. Neither can be taken back. */
function wasShaped({ ledger }: Run, { name, when, shape }: PlanTask): boolean {
  const { count, end } = ledger.task(name);
  const shapes = when !== undefined || (shape.kind === 'dynamic' && shape.source === name);
  return shapes && (count !== undefined || end !== undefined);
}

export function outputChanged(subject: string, user: string): Cause {
  return {
    reason: 'OutputChanged',
    message: `${subject} ran again and gave other output, and ${user}, which cannot be repeated, has used the first`,
  };
}

/** Sets back whatever used the first output of a unit that has run again. Gives the cause if one cannot be. */
export function followRepeat(
  context: DecisionContext,
  task: PlanTask,
  partition: number,
  before: Fingerprint,
  after: Fingerprint,
): Cause | undefined {
  const { run } = context;
  const files = after.digest === undefined || before.digest !== after.digest;
  const result = before.result !== after.result;
  const consumers = consumersOf(run, task, partition, files, result);
  const hasSucceeded = (other: Consumer): boolean =>
    run.ledger.unit(other.task.name, other.partition).phase === 'Succeeded';
  const final =
    consumers.find((other) => !other.task.pure && hasSucceeded(other))?.task ??
    (result ? run.index.tasks[task.index]!.readBy.find((reader) => wasShaped(run, reader)) : undefined);
  const name = unitName(task, partition);
  if (final) return outputChanged(name, final.name);

  for (const other of consumers) {
    const unit = run.ledger.unit(other.task.name, other.partition);
    if (hasSucceeded(other))
      repeatUnit(context, other.task, other.partition, `${name} ran again and gave other output`);
    // It may yet find the first output gone, and so never use it.
    else if (unit.launch)
      run.ledger.setUnit(other.task.name, other.partition, { ...unit, launch: { ...unit.launch, staleFrom: name } });
  }
  return undefined;
}
