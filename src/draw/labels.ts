/** The words that every drawing of a plan uses. */
import type { PlanTask, Stage } from '../plan/plan.ts';

export function taskLabel(task: PlanTask): string {
  return (task.spec.displayName || task.name).replaceAll(/[\p{Cc}\p{Cs}\u2028\u2029\uFFFE\uFFFF]+/gu, ' ');
}

/** What sets the stage apart, such as `3 partitions, one container`. */
export function stageNote(stage: Stage): string {
  const { shape, sharing, finally: last } = stage.tasks[0]!;
  const notes = [
    shape.kind === 'fixed' && `${shape.count} ${shape.count === 1 ? 'partition' : 'partitions'}`,
    shape.kind === 'dynamic' && 'for each item',
    sharing === 'run' && 'one container',
    last && 'finally',
  ];
  return notes.filter(Boolean).join(', ');
}

export function stageLabel(stage: Stage): string {
  const note = stageNote(stage);
  return `stage ${stage.index + 1}${note && ` (${note})`}`;
}
