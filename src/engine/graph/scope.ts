/** What expressions see of a run. */
import { ANNOTATIONS } from '../../api/names.ts';
import type { RunView, Scope, TaskView } from '../../expression/expression.ts';
import type { PlanTask } from '../../plan/plan.ts';
import { fixedCount, unitEnding } from '../record.ts';
import type { DecisionContext } from '../decision.ts';
import type { RunRequest, Run } from '../run.ts';

function dateIn(time: string, timeZone: string | undefined): string {
  return timeZone
    ? new Date(time).toLocaleDateString('sv-SE', { timeZone })
    : new Date(time).toISOString().slice(0, 10);
}

function runView({ plan, ledger, index }: Run, { name, namespace, uid, annotations, createdAt }: RunRequest): RunView {
  const scheduledAt = annotations[ANNOTATIONS.scheduledAt] ?? new Date(createdAt).toISOString().replace('.000', '');
  return {
    name,
    namespace,
    uid,
    id: plan.spec.runId ?? '',
    scheduledAt,
    phase: ledger.run.verdict?.phase ?? 'Running',
    get date() {
      return dateIn(scheduledAt, annotations[ANNOTATIONS.timeZone]);
    },
    get failures() {
      const failed = ledger.run.verdict ? [...index.failed].filter((task) => !task.finally) : [];
      return failed
        .sort((a, b) => a.index - b.index)
        .map(({ name: task }) => ({
          task,
          reason: ledger.task(task).end?.reason ?? '',
          message: ledger.task(task).end?.message ?? '',
        }));
    },
  };
}

function resultOf({ ledger }: Run, task: PlanTask, partition: number): string | null {
  return ledger.unit(task.name, partition).result ?? null;
}

function wholeView(run: Run, task: PlanTask): TaskView {
  const state = run.index.tasks[task.index]!;
  if (state.view) return state.view;
  const { count, end } = run.ledger.task(task.name);
  const length = count ?? fixedCount(task) ?? 0;
  let phases: string[] | undefined;
  let results: (string | null)[] | undefined;
  const view = {
    phase: end?.phase ?? 'Running',
    result: task.shape.kind === 'single' ? resultOf(run, task, 0) : null,
    get phases() {
      return (phases ??= Array.from({ length }, (_, at) => unitEnding(run, task, at)?.phase ?? 'Pending'));
    },
    get results() {
      return (results ??= Array.from({ length }, (_, at) => resultOf(run, task, at)));
    },
  };
  if (end) state.view = view;
  return view;
}

/** A narrow ancestor as one partition sees it. */
function alignedView(run: Run, task: PlanTask, partition: number): TaskView {
  return {
    phase: unitEnding(run, task, partition)?.phase ?? 'Pending',
    result: resultOf(run, task, partition),
    get phases() {
      return wholeView(run, task).phases;
    },
    get results() {
      return wholeView(run, task).results;
    },
  };
}

export function itemsOf({ ledger }: Run, { shape }: PlanTask): unknown[] | undefined {
  if (shape.kind === 'dynamic') return ledger.items(shape.source);
  return shape.kind === 'fixed' ? shape.items : undefined;
}

/** With no `reader`, the scope of `outputs`. */
export function scopeOf(
  { run, request }: DecisionContext,
  reader?: PlanTask,
  partition = 0,
  items = reader && itemsOf(run, reader),
): Scope {
  return {
    params: run.plan.spec.parameters ?? {},
    run: runView(run, request),
    item: items?.[partition] ?? null,
    partition,
    task: (name) => {
      const task = run.plan.byName.get(name)!;
      return reader?.readsAligned.includes(task) ? alignedView(run, task, partition) : wholeView(run, task);
    },
  };
}
