/** Where a unit's input files are, and what follows when they are gone. */
import { digest } from '../../api/digest.ts';
import { formatRanges, parseRanges } from '../../api/ranges.ts';
import type { PlanEdge, PlanTask } from '../../plan/plan.ts';
import type { MissingFiles, Output, StoredInput } from '../../protocol/files.ts';
import type { AttemptSpec } from '../attempts.ts';
import type { DecisionContext } from '../decision.ts';
import { type Shortfall, moveUnit, partitionsOf, reopenTask, unitEnding, unitName } from '../record.ts';
import { isNarrow } from '../run-index.ts';
import type { Run } from '../run.ts';
import { repeatUnit } from './pure.ts';

/** How often a partition runs again because the store lost its files. */
const MOST_FILE_LOSSES = 3;

interface Loss {
  task: PlanTask;
  partition: number;
}

export function outputsOf({ ledger }: Pick<Run, 'ledger'>, task: string, partitions: number[]): Output[] {
  const stored = partitions.filter((partition) => ledger.unit(task, partition).output?.kind === 'store');
  const byKey = Map.groupBy(stored, (partition) => ledger.unit(task, partition).output!.key);
  return [...byKey].map(([key, found]) => ({ key, partitions: formatRanges(found) }));
}

/** What every partition of a child takes across an edge that is not narrow. */
function wholeInput(run: Run, edge: PlanEdge): StoredInput {
  const { from, type } = edge;
  const inputs = (run.index.tasks[from.index]!.inputs ??= new Map());
  if (!inputs.has(edge)) {
    const layout = type === 'shuffle' ? 'bucket' : from.shape.kind === 'single' ? 'one' : 'each';
    inputs.set(edge, { parent: from.name, layout, outputs: outputsOf(run, from.name, partitionsOf(run, from)) });
  }
  return inputs.get(edge)!;
}

export function inputsOf(run: Run, task: PlanTask, partition: number): Pick<AttemptSpec, 'inputs' | 'localInputs'> {
  const found: Pick<AttemptSpec, 'inputs' | 'localInputs'> = { inputs: [], localInputs: [] };
  for (const edge of task.parents) {
    if (!edge.files) continue;
    const { name: parent, children } = edge.from;
    const { output } = run.ledger.unit(parent, partition);
    if (!isNarrow(edge)) found.inputs.push(wholeInput(run, edge));
    else if (output?.kind !== 'local')
      found.inputs.push({ parent, layout: 'same', outputs: outputsOf(run, parent, [partition]) });
    else {
      const move = children.every((other) => other === edge || !other.files);
      found.localInputs.push({ parent, key: output.key, holder: output.holder, move });
    }
  }
  return found;
}

/** Runs again the parents that may be. Gives the child's failure if one may not. */
function remake(context: DecisionContext, child: PlanTask, losses: Loss[]): Shortfall | 'wait' {
  const { run, request, now } = context;
  // A task that was found in the cache has not run, so running it repeats nothing.
  const final = losses.find(
    ({ task, partition }) => !task.pure && run.ledger.unit(task.name, partition).reason !== 'CacheHit',
  );
  if (final) {
    const remedy = `\`dagjob retry ${request.name} --from ${final.task.name}\` makes them again`;
    const message = `the files of ${unitName(final.task, final.partition)} are gone, and it is not pure: ${remedy}`;
    return { phase: 'Failed', reason: 'FilesLost', message };
  }
  for (const { task, partition } of losses) {
    const { output, spent } = run.ledger.unit(task.name, partition);
    const files = task.shape.kind === 'single' ? 'its files' : `the files of partition ${partition}`;
    if (output?.kind !== 'store') {
      const how = output?.kind === 'expired' ? 'were deleted when ttl passed' : 'went with their pod';
      repeatUnit(context, task, partition, `${files} ${how}, and ${child.name} needs them`);
      continue;
    }
    const filesLost = (spent?.filesLost ?? 0) + 1;
    const history = { spent: { ...spent, filesLost } };
    repeatUnit(context, task, partition, `${files} were gone from the store`, history);
    if (filesLost <= MOST_FILE_LOSSES) continue;
    reopenTask(run, task);
    const message = `the files of ${unitName(task, partition)} were gone from the store ${filesLost} times`;
    moveUnit(run, task, partition, { phase: 'Failed', reason: 'FilesLost', message, finishedAt: now });
  }
  return 'wait';
}

/** Undefined if, as far as the ledger knows, the unit can get all its files. */
export function requireFiles(
  context: DecisionContext,
  task: PlanTask,
  partition: number,
): Shortfall | 'wait' | undefined {
  const { run } = context;
  const losses: Loss[] = [];
  for (const edge of task.parents) {
    const { from } = edge;
    if (!edge.files || run.index.tasks[from.index]!.inputs?.has(edge)) continue;
    const gone = (isNarrow(edge) ? [partition] : partitionsOf(run, from)).filter((at) => {
      const { phase, output } = run.ledger.unit(from.name, at);
      return (
        phase === 'Succeeded' && output?.kind !== 'store' && !(output?.kind === 'local' && isNarrow(edge) && !edge.cut)
      );
    });
    for (const at of gone) losses.push({ task: from, partition: at });
    if (gone.length === 0 && !isNarrow(edge)) wholeInput(run, edge);
  }
  return losses.length > 0 ? remake(context, task, losses) : undefined;
}

/** After an attempt found its files gone. */
export function recoverFiles(context: DecisionContext, child: PlanTask, missing: MissingFiles[]): Shortfall | 'wait' {
  const { plan, ledger } = context.run;
  const losses = missing.flatMap(({ parent, key, partitions }) =>
    parseRanges(partitions)
      // Another child may have found the loss first.
      .filter((partition) => ledger.unit(parent, partition).output?.key === key)
      .map((partition) => ({ task: plan.byName.get(parent)!, partition })),
  );
  return remake(context, child, losses);
}

/** Once a unit has ended: frees the files on its pod's disk that only it was still to take. */
export function releaseFiles({ run, decision }: DecisionContext, task: PlanTask, partition: number): void {
  for (const { from, files } of task.stage.keepsFiles ? task.parents : []) {
    const { output } = run.ledger.unit(from.name, partition);
    if (!files || output?.kind !== 'local') continue;
    if (from.children.every((edge) => !edge.files || unitEnding(run, edge.to, partition)))
      decision.commands.push({ kind: 'discard', holder: output.holder, key: output.key });
  }
}

/** What identifies the files that a partition would get, for a cache key. */
export function inputDigests(run: Run, task: PlanTask, partition: number): unknown[] {
  const digestOf = (parent: PlanTask, at: number): string | undefined => {
    const { output } = run.ledger.unit(parent.name, at);
    return output?.digest ?? output?.key;
  };
  return task.parents
    .filter(({ files }) => files)
    .map((edge) => {
      const { from } = edge;
      if (isNarrow(edge)) return digestOf(from, partition);
      return (run.index.tasks[from.index]!.digest ??= digest(
        partitionsOf(run, from).map((at) => digestOf(from, at)),
        40,
      ));
    });
}
