import { asText } from '../../expression/expression.ts';
import { LIMITS } from '../../api/limits.ts';
import type { Cause, RunOutcome, RunRecord } from '../../ledger/records.ts';
import type { DecisionContext } from '../decision.ts';
import { scopeOf } from './scope.ts';
import { evaluate } from './values.ts';

/** The outputs that can be evaluated, and what is wrong with the first that cannot. One that is null is left out. */
function evaluateOutputs(context: DecisionContext): { outputs?: Record<string, string>; problem?: Cause } {
  if (context.run.plan.outputs.size === 0) return {};
  const scope = scopeOf(context);
  const outputs: [string, string][] = [];
  let problem: Cause | undefined;
  let size = 0;
  for (const [name, expression] of context.run.plan.outputs) {
    const { value = null, problem: failed } = evaluate(expression, scope);
    problem ??= failed;
    if (value === null) continue;
    const text = asText(value);
    size += text.length;
    if (size <= LIMITS.runResultBytes) outputs.push([name, text]);
    else
      problem ??= {
        reason: 'ResultTooLarge',
        message: `${expression.field}: the outputs are over ${LIMITS.runResultBytes} bytes together`,
      };
  }
  return { outputs: Object.fromEntries(outputs), problem };
}

/** The reasons for which only its outputs fail a run. */
export const OUTPUT_FAULTS: ReadonlySet<Cause['reason']> = new Set(['ExpressionFailed', 'ResultTooLarge']);

export function withOutputs(
  context: DecisionContext,
  outcome: RunOutcome,
): Pick<RunRecord, 'outputs'> & { outcome: RunOutcome } {
  const { outputs, problem } = evaluateOutputs(context);
  return { outputs, outcome: outcome.phase === 'Succeeded' && problem ? { phase: 'Failed', ...problem } : outcome };
}
