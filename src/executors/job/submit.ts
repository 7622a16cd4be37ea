/** Records a submission, and builds its Job. */
import { formatRanges } from '../../api/ranges.ts';
import type { Submission } from '../../ledger/records.ts';
import type { PlanTask, Stage } from '../../plan/plan.ts';
import { buildProbe, buildWorkload, type Workload } from './manifests/job.ts';
import { containerName, jobName, runPrefix } from '../../api/object-names.ts';
import type { Setting, TaskOrder, UnitOrder } from './manifests/order.ts';
import type { Commit } from '../../protocol/work.ts';
import { noJobFacts } from '../../engine/observed.ts';
import type { ReadyUnit } from '../../engine/graph/units.ts';
import { sourceOf } from '../../engine/policies/lineage.ts';
import { setSubmission, updateUnit } from '../../engine/record.ts';
import { memoryFactor } from '../../engine/policies/retries.ts';
import type { DecisionContext } from '../../engine/run.ts';

export interface Lane {
  partition: number;
  units: ReadyUnit[];
}

type Draft = Omit<Submission, 'steps'>;

function settingOf({ run, request, facts, agentImage }: DecisionContext): Setting {
  const { storage } = run.ledger.source!;
  return { run: request, labels: request.labels, agentImage, storage, sharesNode: facts.storage?.sharesNode ?? false };
}

function draft(
  { run, request, now }: DecisionContext,
  stage: Stage,
  partitions: number[],
  rest: Pick<Submission, 'mode' | 'tasks' | 'slots'>,
): Draft {
  const id = run.ledger.run.submitted + 1;
  run.ledger.updateRun({ submitted: id });
  const ranges = formatRanges(partitions);
  return {
    id,
    job: jobName(request, stage.name, ranges, run.ledger.epoch, id),
    stage: stage.name,
    partitions: ranges,
    at: now,
    ...rest,
  };
}

function send({ run, facts, decision }: DecisionContext, submission: Submission, workload: Workload): void {
  setSubmission(run, submission.id, submission);
  facts.jobs.set(submission.job, { ...(facts.jobs.get(submission.job) ?? noJobFacts()), creating: {} });
  decision.create.push(workload);
}

function commitOf({ run, request }: DecisionContext, { task, fills }: ReadyUnit, launch: number): Commit | undefined {
  if (!task.commitsFiles) return undefined;
  const { round } = run.ledger.task(task.name);
  const folder = fills ? `cache/${request.namespace}/${fills}/${request.uid}-` : `${runPrefix(request)}${task.name}/`;
  const takers = task.children.filter(({ files }) => files);
  return {
    key: `${folder}${run.ledger.epoch}-${round}-${launch}/{}`,
    buckets: task.buckets,
    onlyBuckets: (task.buckets !== undefined && takers.every(({ type }) => type === 'shuffle')) || undefined,
    digest: fills !== undefined || takers.some(({ to }) => to.cache) || undefined,
  };
}

/** The lanes run in one runner pod, or in a pod each. They must then differ only in their partition, which counts from 0. */
export function submit(context: DecisionContext, stage: Stage, lanes: Lane[], slots: number): void {
  const { run } = context;
  const partitionsOf = new Map<PlanTask, number[]>();
  for (const { partition, units } of lanes) {
    for (const { task } of units) (partitionsOf.get(task) ?? partitionsOf.set(task, []).get(task)!).push(partition);
  }
  const members = stage.tasks.filter((task) => partitionsOf.has(task));
  const head: Draft = {
    ...draft(
      context,
      stage,
      lanes.map(({ partition }) => partition),
      { mode: stage.mode, tasks: members.map(({ name }) => name), slots },
    ),
    indexed: stage.mode === 'pod' && lanes.length > 1 ? lanes.length : undefined,
    key: lanes[0]!.units[0]!.key,
  };

  const tasks = members.map((task): TaskOrder => {
    const partitions = partitionsOf.get(task)!;
    const fetched = task.parents.filter(({ from, files }) => files && partitionsOf.get(from)?.length !== lanes.length);
    return {
      task,
      partitions: run.ledger.task(task.name).count!,
      sources: fetched.map((edge) => sourceOf(run, edge, partitions)),
    };
  });
  const memoryFactors = new Map<PlanTask, number>();
  const units = lanes.flatMap(({ partition, units }) =>
    units.map((ready): UnitOrder => {
      const { task, variables, fills } = ready;
      const unit = run.ledger.unit(task.name, partition);
      const commit = commitOf(context, ready, unit.launches + 1);
      memoryFactors.set(task, Math.max(memoryFactors.get(task) ?? 1, memoryFactor(task, unit)));
      updateUnit(run, task, partition, {
        submission: head.id,
        launches: unit.launches + 1,
        commitKey: commit?.key,
        cacheKey: fills,
        notBefore: undefined,
      });
      return { task, partition, attempt: unit.attempts + 1, variables, commit };
    }),
  );
  const { steps, ...workload } = buildWorkload(head, {
    ...settingOf(context),
    tasks,
    units: head.indexed ? units.slice(0, members.length) : units,
    memoryFactors,
    preferredNodes: lanes[0]!.units[0]!.nodes,
  });
  send(context, { ...head, steps }, workload);
}

export function submitProbe(context: DecisionContext, task: PlanTask): void {
  const head = draft(context, task.stage, [0], { mode: 'probe', tasks: [task.name], slots: 0 });
  const steps = [{ kind: 'task' as const, task: task.name, container: containerName(task.name) }];
  send(context, { ...head, steps }, buildProbe(head, task, settingOf(context)));
}
