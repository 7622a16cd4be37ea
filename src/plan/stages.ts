/** Divides tasks into stages, backward from the targets, and says which share pods and whose files stay in them. */
import { createLikeness, keepsToItself, type Likeness } from './cuts.ts';
import type { PlanEdge, PlanTask, Stage } from './plan.ts';

/** A stage that is still taking in parents. */
interface Growing {
  stage: Stage;
  /** Each partitioned task that this stage's expressions read all of, with one that reads it. */
  readers?: Map<PlanTask, PlanTask>;
}

/** `tasks` has parents first, and each task's `index` is its place there. */
export function divide(tasks: PlanTask[]): Stage[] {
  const likeness = createLikeness();
  const growing: Growing[] = [];
  // Under `container` the sinks have an edge to a virtual tail, which has a stage for each kind of container.
  const tails = new Map<string, Growing>();

  for (const task of tasks.toReversed()) {
    const tail = joinsTail(task) ? `${task.finally} ${likeness.containerKind(task)}` : undefined;
    let home = tail === undefined ? childrensStage(task, growing, likeness) : tails.get(tail);
    const reader = home?.readers?.get(task);
    if (reader) for (const edge of task.children) edge.cut = `${reader.name} reads all partitions of ${task.name}`;
    if (!home || reader) {
      home = { stage: { index: growing.length, name: task.name, tasks: [], parents: [], keepsFiles: false } };
      growing.push(home);
      if (tail !== undefined) tails.set(tail, home);
    }
    task.stage = home.stage;
    home.stage.tasks.push(task);
    for (const read of task.readsWhole) if (read.shape.kind !== 'single') (home.readers ??= new Map()).set(read, task);
  }
  // Edges leave a stage only from the task that began it, so this order has parents first.
  const stages = growing.map(({ stage }) => stage).reverse();
  stages.forEach(finish);
  shareContainers(tasks, likeness);
  return stages;
}

function sharesContainer(task: PlanTask): boolean {
  return task.fusion === 'container' && !keepsToItself(task);
}

function joinsTail(task: PlanTask): boolean {
  return task.children.length === 0 && sharesContainer(task) && task.shape.kind === 'single' && !task.approval;
}

/** The one stage of all its children, if every edge to them can fuse. Otherwise says on each edge why it is cut. */
function childrensStage({ name, children }: PlanTask, growing: Growing[], likeness: Likeness): Growing | undefined {
  const stage = children[0]?.to.stage;
  let reason: string | undefined;
  for (const edge of children) {
    edge.cut = likeness.cutReason(edge);
    if (edge.cut) reason ??= `the edge from ${name} to ${edge.to.name} is cut`;
  }
  if (!reason && children.some(({ to }) => to.stage !== stage))
    reason = `the children of ${name} are in different stages`;
  if (!reason) return stage && growing[stage.index];
  for (const edge of children) edge.cut ??= reason;
  return undefined;
}

function finish(stage: Stage, index: number): void {
  stage.index = index;
  stage.tasks.reverse();
  for (const { to, cut } of stage.tasks.at(-1)!.children)
    if (cut && to.stage.parents.at(-1) !== stage) to.stage.parents.push(stage);
  // A pod does not wait long for another stage, and would take its files with it.
  const waitsMidway = stage.tasks.some(
    ({ parents }) => parents.some(({ cut }) => cut) && parents.some(({ cut }) => !cut),
  );
  for (const task of stage.tasks) {
    const takers = task.children.filter(({ files }) => files);
    const stay =
      task.pure && !waitsMidway && takers.length > 0 && takers.every(({ type, cut }) => type === 'narrow' && !cut);
    task.commitsFiles = task.spec.files === true && !stay;
    task.comparesFiles = task.pure && mayRepeatOnceUsed(task, takers);
    stage.keepsFiles ||= stay;
    if (stage.tasks.length > 1) task.sharing = 'stage';
  }
}

/** For the sake of another taker, or because what it took or read has changed. */
function mayRepeatOnceUsed({ parents, reads }: PlanTask, takers: PlanEdge[]): boolean {
  if (takers.length > 1 || takers.some(({ type, to }) => type !== 'narrow' && to.shape.kind !== 'single')) return true;
  return (
    parents.some(({ from, files }) => files && from.comparesFiles) || reads.some(({ pure, spec }) => pure && spec.files)
  );
}

/** A task that has nobody to share with gets a plain pod. */
function shareContainers(tasks: PlanTask[], likeness: Likeness): void {
  for (const alike of Map.groupBy(tasks.filter(sharesContainer), likeness.containerKind).values()) {
    if (alike.length > 1 || alike[0]!.shape.kind !== 'single') for (const task of alike) task.sharing = 'run';
  }
}
