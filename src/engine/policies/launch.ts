/** Starts ready lanes, as far as `parallelism` and concurrency keys let it, and groups them into Jobs. */
import { LIMITS } from '../../api/limits.ts';
import type { Cause } from '../../ledger/records.ts';
import type { PlanTask, Stage } from '../../plan/plan.ts';
import { keyWait, TASK_KEY } from './concurrency.ts';
import { inspectLane } from '../graph/units.ts';
import { imageIdOf } from './cache.ts';
import { overtime, type Run, type DecisionContext } from '../run.ts';
import { type Lane, submit, submitProbe } from '../../executors/job/submit.ts';

/** Pods that one run has at once unless `parallelism` allows more. */
const MOST_PODS = 500;

/** Lanes whose expressions are slow go into smaller Jobs, rather than hold up other runs. */
const GATHERING_MS = 1000;

const RUNNER = {
  /** Units side by side in one pod, and pods of one stage unless `parallelism` asks for more. */
  slots: 32,
  pods: 8,
  /** A pod's reports must fit in a log that is not yet rotated, and its order in a ConfigMap. */
  units: LIMITS.runnerStageTasks,
  resultBytes: LIMITS.runnerStageResultBytes,
  variableBytes: 200 * 1024,
};

const NO_SLOT: Cause = { reason: 'WaitingForSlot', message: 'waiting for a free slot' };

/** How many more units the user's limits allow; Infinity if none is set. */
function slotsFree({ plan, agenda: { usage } }: Run, tasks: PlanTask[]): number {
  let free = (plan.spec.parallelism ?? Infinity) - usage.slots;
  for (const { name, spec, shape } of tasks) {
    if (spec.parallelism !== undefined && shape.kind !== 'single')
      free = Math.min(free, spec.parallelism - (usage.slotsByTask.get(name) ?? 0));
  }
  return free;
}

function podsFree({ plan, agenda }: Run): number {
  return Math.max(MOST_PODS, plan.spec.parallelism ?? 0) - agenda.usage.pods;
}

/** What makes one lane's pod differ from another's, but for its partition. */
function podSignature({ ledger }: Run, { partition, units }: Lane): string {
  return JSON.stringify(
    units.map(({ task, ...values }) => {
      const { attempts, launches, oomKills } = ledger.unit(task.name, partition);
      return [task.name, values, attempts, launches, oomKills];
    }),
  );
}

/** Takes lanes off the queue for as long as `fits` agrees. One that is no longer ready is dropped. */
function take(
  context: DecisionContext,
  stage: Stage,
  queue: Set<number>,
  fits: (lane: Lane, taken: Lane[]) => boolean,
): Lane[] {
  const taken: Lane[] = [];
  for (const partition of queue) {
    const lane = { partition, units: inspectLane(context, stage, partition) };
    if (lane.units.length > 0 && !fits(lane, taken) && taken.length > 0) break;
    queue.delete(partition);
    if (lane.units.length > 0) taken.push(lane);
    if (context.elapsed() > GATHERING_MS) break;
  }
  return taken.sort((a, b) => a.partition - b.partition);
}

function launchPods(context: DecisionContext, stage: Stage, queue: Set<number>, most: number): void {
  let first = '';
  const lanes = take(context, stage, queue, (lane, taken) => {
    if (lane.partition !== taken.length || taken.length >= most || (taken.length > 0 && taken[0]!.partition !== 0))
      return false;
    const signature = podSignature(context.run, lane);
    first ||= signature;
    return signature === first;
  });
  if (lanes.length > 0) submit(context, stage, lanes, 1);
}

/** At most how many of a lane's units can run side by side. */
function widthOf({ units }: Lane): number {
  const depths = new Map<PlanTask, number>();
  for (const { task } of units)
    depths.set(task, 1 + Math.max(0, ...task.parents.map(({ from }) => depths.get(from) ?? 0)));
  return units.length - Math.max(...depths.values()) + 1;
}

function launchRunner(context: DecisionContext, stage: Stage, queue: Set<number>, free: number): void {
  const pods = Number.isFinite(free) ? Math.ceil(Math.min(free, queue.size) / RUNNER.slots) : 1;
  const share = Math.ceil(queue.size / pods);
  const load = { units: 0, resultBytes: 0, variableBytes: 0 };
  const lanes = take(context, stage, queue, ({ units }, taken) => {
    for (const { task, variables } of units) {
      load.units++;
      load.resultBytes += task.resultRead ? task.resultLimit : 0;
      load.variableBytes += JSON.stringify(variables).length;
    }
    const samePlace = taken.length === 0 || `${units[0]!.nodes.join()}` === `${taken[0]!.units[0]!.nodes.join()}`;
    return (
      samePlace &&
      taken.length < share &&
      load.units <= RUNNER.units &&
      load.resultBytes <= RUNNER.resultBytes &&
      load.variableBytes <= RUNNER.variableBytes
    );
  });
  if (lanes.length > 0)
    submit(
      context,
      stage,
      lanes,
      Math.min(
        free,
        RUNNER.slots,
        lanes.reduce((sum, lane) => sum + widthOf(lane), 0),
      ),
    );
}

/** Starts what it can of one queue, and says why the rest waits. */
function launchQueue(context: DecisionContext, stage: Stage, key: string, queue: Set<number>): Cause | undefined {
  const { run, facts, decision } = context;
  const { usage } = run.agenda;
  const { concurrency, name } = stage.tasks[0]!;
  while (queue.size > 0) {
    const free = slotsFree(run, stage.tasks);
    const crowded = !Number.isFinite(free) && (usage.podsByStage.get(stage.name) ?? 0) >= RUNNER.pods;
    let most = Math.min(free, podsFree(run));
    if (most <= 0 || crowded) return undefined;
    if (concurrency) {
      const since = run.ledger.task(name).readyAt ?? 0;
      const line = facts.line(TASK_KEY + key, since);
      const own = decision.claims.get(TASK_KEY + key) ?? { held: 0, waiting: 0, since };
      const turns = line ? concurrency.limit - line.held - line.ahead - (usage.byKey.get(key) ?? 0) : 0;
      if (turns <= 0) {
        decision.claims.set(TASK_KEY + key, {
          held: 0,
          waiting: own.waiting + Math.min(most, queue.size),
          since: Math.min(own.since, since),
        });
        return keyWait(key, concurrency.limit, line);
      }
      most = Math.min(most, turns);
    }
    if (stage.mode === 'runner') launchRunner(context, stage, queue, free);
    else launchPods(context, stage, queue, most);
    if (!concurrency && overtime(context)) break;
  }
  return undefined;
}

export function launch(context: DecisionContext): void {
  const { run, decision } = context;
  const { agenda, ledger } = run;
  agenda.stageWaits.clear();
  if (!run.hold && !ledger.run.stop) {
    for (const task of agenda.probes) {
      if (podsFree(run) <= 0) break;
      agenda.probes.delete(task);
      const probing = [...ledger.submissions.values()].some(
        ({ mode, tasks }) => mode === 'probe' && tasks[0] === task.name,
      );
      if (!probing && imageIdOf(run, task) === undefined && !ledger.task(task.name).end) submitProbe(context, task);
    }
    for (const [stage, queues] of agenda.ready) {
      if (slotsFree(run, []) <= 0 || podsFree(run) <= 0) break;
      for (const [key, queue] of queues) {
        const wait = launchQueue(context, stage, key, queue);
        if (wait) agenda.stageWaits.set(stage, wait);
        if (queue.size === 0) queues.delete(key);
      }
      if (queues.size === 0) agenda.ready.delete(stage);
    }
  }
  for (const [key, held] of agenda.usage.byKey)
    decision.claims.set(TASK_KEY + key, { waiting: 0, since: 0, ...decision.claims.get(TASK_KEY + key), held });
}

export function stageWait({ agenda, hold }: Run, stage: Stage): Cause | undefined {
  return agenda.stageWaits.get(stage) ?? (agenda.ready.has(stage) ? (hold ?? NO_SLOT) : undefined);
}
