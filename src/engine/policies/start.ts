/** Records that a unit has an attempt, and says all that its executor needs to know. */
import { runPrefix } from '../../api/object-names.ts';
import type { PlanTask } from '../../plan/plan.ts';
import type { Destination } from '../../protocol/files.ts';
import type { AttemptSpec } from '../attempts.ts';
import type { DecisionContext } from '../decision.ts';
import { variableBytes } from '../graph/ready.ts';
import { moveUnit } from '../record.ts';
import type { ReadyUnit } from '../run-index.ts';
import { inputsOf } from './lineage.ts';
import { memoryNeeds } from './retries.ts';

/** The load of an attempt that takes a pod. One that shares a container counts 1, and more for its inputs and result. */
export const POD_LOAD = 8;
const BYTES_PER_LOAD = 8 * 1024;

function loadOf(task: PlanTask, unit: ReadyUnit, alone: boolean): number {
  if (task.sharing !== 'run' || alone) return POD_LOAD;
  const bytes = variableBytes(unit) + (task.resultRead ? task.resultLimit : 0);
  return Math.max(unit.nodes.length > 0 ? POD_LOAD : 1, Math.ceil(bytes / BYTES_PER_LOAD));
}

function destinationOf(
  { request }: DecisionContext,
  task: PlanTask,
  { fills }: ReadyUnit,
  tag: string,
): Destination | undefined {
  if (!task.spec.files) return undefined;
  const takers = task.children.filter(({ files }) => files);
  const digest = fills !== undefined || takers.some(({ to }) => to.cache) || task.comparesFiles || undefined;
  if (!task.commitsFiles) return { kind: 'local', digest };
  const folder = fills ? `cache/${request.namespace}/${fills}/${request.uid}-` : `${runPrefix(request)}${task.name}/`;
  return {
    kind: 'store',
    key: `${folder}${tag}/{}`,
    buckets: task.buckets,
    onlyBuckets: (task.buckets !== undefined && takers.every(({ type }) => type === 'shuffle')) || undefined,
    digest,
  };
}

export function startAttempt(context: DecisionContext, task: PlanTask, partition: number, ready: ReadyUnit): void {
  const { run, decision, now } = context;
  const { round, count } = run.ledger.task(task.name);
  const { attempts, launches, reason, message } = run.ledger.unit(task.name, partition);
  const tag = `${run.ledger.epoch}-${round}-${launches + 1}`;
  const attempt: AttemptSpec = {
    task,
    partition,
    partitions: count!,
    number: attempts + 1,
    tag,
    variables: ready.variables,
    ...inputsOf(run, task, partition),
    output: destinationOf(context, task, ready, tag),
    preferredNodes: ready.nodes,
    ...memoryNeeds(run, task, partition),
  };
  const launch = {
    tag,
    at: now,
    load: loadOf(task, ready, attempt.alone),
    key: ready.key,
    commitKey: attempt.output?.kind === 'store' ? attempt.output.key : undefined,
    cacheKey: ready.fills,
  };
  moveUnit(run, task, partition, { phase: 'Pending', launch, reason, message }, { launches: launches + 1 });
  decision.commands.push({ kind: 'start', attempt });
}
