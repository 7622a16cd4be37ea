import { parseQuantity } from '../api/units.ts';
import type { PlanTask } from './plan.ts';

type Amounts = Record<string, string>;

/** The task's resources, with its memory multiplied after OOM kills. */
export function resourcesOf(
  { spec: { resources } }: PlanTask,
  memoryFactor = 1,
): { requests: Amounts; limits: Amounts } | undefined {
  const scaled = (amounts: Record<string, string | number> = {}): Amounts =>
    Object.fromEntries(
      Object.entries(amounts).map(([name, amount]) => [
        name,
        name === 'memory' && memoryFactor > 1
          ? `${Math.ceil((parseQuantity(amount) * memoryFactor) / 2 ** 20)}Mi`
          : `${amount}`,
      ]),
    );
  return resources && { ...resources, requests: scaled(resources.requests), limits: scaled(resources.limits) };
}
