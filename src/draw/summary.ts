import type { Plan, Shape } from '../plan/plan.ts';

/** A plan as JSON, for `dagjob plan -o json`. */
export function summarizePlan(plan: Plan, name: string): object {
  const partitions = (shape: Shape): number | 'dynamic' | undefined =>
    shape.kind === 'single' ? undefined : shape.kind === 'fixed' ? shape.count : 'dynamic';
  return {
    name,
    stages: plan.stages.map((stage) => ({
      name: stage.name,
      tasks: stage.tasks.map((task) => task.name),
      parents: stage.parents.map((parent) => parent.name),
      mode: stage.tasks[0]!.sharing === 'run' ? 'container' : 'pod',
      partitions: partitions(stage.tasks[0]!.shape),
      finally: stage.tasks[0]!.finally || undefined,
    })),
    edges: plan.tasks.flatMap((task) =>
      task.parents.map(({ from, type, files, cut }) => ({ from: from.name, to: task.name, type, files, cut })),
    ),
    needsStorage: plan.needsStorage,
  };
}
