import * as z from 'zod';
import { dagJobSpec } from '../api/spec.ts';
import type { Expression } from '../expression/expression.ts';
import type { Draft } from './draft.ts';
import { addEdges, chooseTasks, orderTasks, parentsOf } from './edges.ts';
import { addExpressions } from './expressions.ts';
import { checkRunFields } from './field-checks.ts';
import { parse } from './parse.ts';
import type { Compiled, Plan, PlanTask } from './plan.ts';
import { createProblems, type Problems } from './problems.ts';
import { addShapes } from './shapes.ts';
import { divide } from './stages.ts';
import { addTasks, milliseconds } from './tasks.ts';

/** Several times faster on a large spec. */
const SCHEMA = z.compile(dagJobSpec);
const FINALLY_TIMEOUT_MS = 3_600_000;

export interface CompileOptions {
  /** The spec is one that a run was accepted with, perhaps by a release that checked less. It is planned if it can be. */
  accepted?: boolean;
  /** Plan as if every task had `fusion: none`. */
  unfused?: boolean;
}

/** A spec's plan, or every error in it. It neither throws nor changes the spec, parts of which the plan shares. */
export function compile(input: unknown, options: CompileOptions = {}): Compiled {
  const problems = createProblems();
  try {
    const plan = tryToPlan(input, problems, options);
    if (plan) return { plan };
  } catch (error) {
    // A fault of ours must cost one run, not the operator.
    problems.add('spec', `could not be planned: ${String(error)}`);
  }
  return { errors: problems.list() };
}

function tryToPlan(input: unknown, problems: Problems, options: CompileOptions): Plan | undefined {
  const { spec, dropped } = parse(SCHEMA, input, problems);
  if (!spec) return undefined;
  checkRunFields(spec, problems);
  if (spec.templateRef) {
    problems.add(
      'spec.templateRef',
      spec.tasks ? 'a run has `tasks` or `templateRef`, not both' : 'the template is needed to plan this run',
    );
    return undefined;
  }
  if (!spec.tasks?.length && !dropped.has('templateRef')) problems.add('spec.tasks', 'needs at least one task');

  const draft: Draft = {
    spec,
    problems,
    dropped,
    tasks: [],
    byName: new Map(),
    layers: [],
    edgeFields: new Map(),
    outputReads: new Set(),
    shapeless: new Set(),
  };
  if (!addTasks(draft) || !addEdges(draft)) return undefined;
  const parents = parentsOf(draft.tasks);
  const ordering = orderTasks(draft, parents);
  if (ordering.cycles.length === 0) addShapes(draft, ordering.order);
  const tasks = chooseTasks(draft, parents, ordering.order);
  const outputs = addExpressions(draft, parents, ordering, tasks);
  const sound = options.accepted ? ordering.cycles.length === 0 : problems.list().length === 0;
  if (options.unfused) for (const task of tasks) task.fusion = 'none';
  return sound ? assemble(draft, tasks, outputs) : undefined;
}

function assemble(draft: Draft, tasks: PlanTask[], outputs: Map<string, Expression>): Plan {
  const { spec, byName: written } = draft;
  let byName = written;
  if (tasks.length < written.size) {
    byName = new Map(tasks.map((task) => [task.name, task]));
    for (const task of tasks) task.children = task.children.filter(({ to }) => byName.has(to.name));
  }
  tasks.forEach((task, index) => (task.index = index));
  const stages = divide(tasks);
  return {
    spec,
    tasks,
    byName,
    stages,
    outputs,
    outputReads: [...draft.outputReads],
    needsStorage: tasks.some(({ commitsFiles }) => commitsFiles),
    timeoutMs: milliseconds(spec.timeout),
    finallyTimeoutMs: milliseconds(spec.finallyTimeout) ?? FINALLY_TIMEOUT_MS,
    ttlMs: milliseconds(spec.ttl),
  };
}
