/** A task's expressions, evaluated and checked. Each gives a value, or the reason that the task fails. */
import { LIMITS } from '../../api/limits.ts';
import { asText, type Expression, type Scope } from '../../expression/expression.ts';
import type { Cause } from '../../ledger/records.ts';
import type { PlanTask } from '../../plan/plan.ts';
import type { DecisionContext } from '../decision.ts';
import { itemsOf, scopeOf } from './scope.ts';

export type Value<T> = { value: T; problem?: undefined } | { value?: undefined; problem: Cause };

export interface UnitValues {
  /** Its inputs and its item. */
  variables: Record<string, string>;
  nodes: string[];
  key?: string;
  cacheKey?: string;
}

const MOST_PREFERRED_NODES = 32;
/** A name that no node can have is left out, since Kubernetes would refuse the pod for it. */
const NODE_NAME = /^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$/;

function wrong({ field }: Expression, message: string): Value<never> {
  return { problem: { reason: 'ExpressionFailed', message: `${field}: ${message.slice(0, 512).toWellFormed()}` } };
}

function kindOf(value: unknown): string {
  if (value === null) return 'null';
  if (typeof value === 'object') return Array.isArray(value) ? 'a list' : 'a map';
  return typeof value === 'string' ? 'text' : `a ${typeof value}`;
}

export function evaluate(expression: Expression, scope: Scope): Value<unknown> {
  try {
    return { value: expression.evaluate(scope) };
  } catch (error) {
    return wrong(expression, (error as Error).message);
  }
}

export function condition(when: Expression, scope: Scope): Value<boolean> {
  const { value, problem } = evaluate(when, scope);
  if (problem) return { problem };
  return typeof value === 'boolean' ? { value } : wrong(when, `gave ${kindOf(value)}, not true or false`);
}

export function expand(forEach: Expression, scope: Scope): Value<unknown[]> {
  const { value, problem } = evaluate(forEach, scope);
  if (problem) return { problem };
  if (!Array.isArray(value)) return wrong(forEach, `gave ${kindOf(value)}, not a list`);
  if (value.length <= LIMITS.partitions) return { value };
  return {
    problem: {
      reason: 'TooManyPartitions',
      message: `forEach gave ${value.length} items, and the limit is ${LIMITS.partitions}`,
    },
  };
}

function variablesProblem(variables: Record<string, string>): string | undefined {
  let total = 0;
  for (const [name, text] of Object.entries(variables)) {
    const bytes = Buffer.byteLength(text) + name.length + 2;
    total += bytes;
    if (text.includes('\0')) return `${name} holds a zero byte, which a variable cannot`;
    if (!text.isWellFormed()) return `${name} is not valid Unicode`;
    if (bytes > LIMITS.variableBytes)
      return `${name} is ${bytes} bytes with its name, and a variable holds ${LIMITS.variableBytes}`;
  }
  return total > LIMITS.taskBytes
    ? `the inputs are ${total} bytes together, and the limit is ${LIMITS.taskBytes}`
    : undefined;
}

export function unitValues(
  context: DecisionContext,
  task: PlanTask,
  partition: number,
  items = itemsOf(context.run, task),
): Value<UnitValues> {
  const values: UnitValues = { variables: items ? { DAGJOB_ITEM: asText(items[partition]) } : {}, nodes: [] };
  const { inputs, preferNodes, concurrency, cache } = task;
  const scope =
    inputs.size > 0 || preferNodes || concurrency || cache ? scopeOf(context, task, partition, items) : undefined;
  for (const [name, expression] of inputs) {
    const { value, problem } = evaluate(expression, scope!);
    if (problem) return { problem };
    if (value === null)
      return { problem: { reason: 'InputInvalid', message: `${name} is null: ${expression.source.slice(0, 256)}` } };
    values.variables[name] = asText(value);
  }
  const message = variablesProblem(values.variables);
  if (message) return { problem: { reason: 'InputInvalid', message } };

  for (const [field, expression] of [
    ['key', concurrency?.key],
    ['cacheKey', cache?.key],
  ] as const) {
    if (!expression) continue;
    const { value, problem } = evaluate(expression, scope!);
    if (problem) return { problem };
    if (value === null) return wrong(expression, 'gave null, not a key');
    values[field] = asText(value);
  }
  if (values.key !== undefined && (values.key === '' || values.key.length > 253)) {
    return wrong(concurrency!.key, `gave a key of ${values.key.length} characters, not 1 to 253`);
  }
  if (preferNodes) {
    const { value, problem } = evaluate(preferNodes, scope!);
    if (problem) return { problem };
    const nodes: unknown[] = [value ?? []].flat();
    if (!nodes.every((node) => typeof node === 'string'))
      return wrong(preferNodes, 'gave something other than names of nodes');
    values.nodes = nodes.filter((node) => node.length <= 253 && NODE_NAME.test(node)).slice(0, MOST_PREFERRED_NODES);
  }
  return { value: values };
}
