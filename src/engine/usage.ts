/** What a run's live submissions take of its limits. */
import { parseRanges } from '../api/ranges.ts';
import type { Submission } from '../ledger/records.ts';
import type { Plan } from '../plan/plan.ts';

export interface Usage {
  slots: number;
  pods: number;
  slotsByTask: Map<string, number>;
  podsByStage: Map<string, number>;
  byKey: Map<string, number>;
}

/** The pods that it still has a use for. */
export function podIndexes({ indexed, partitions }: Submission): number[] {
  return indexed ? parseRanges(partitions) : [0];
}

function add(totals: Map<string, number>, name: string, amount: number): void {
  const total = (totals.get(name) ?? 0) + amount;
  if (total === 0) totals.delete(name);
  else totals.set(name, total);
}

export function countSubmission(usage: Usage, plan: Plan, submission: Submission, sign: 1 | -1): void {
  const pods = sign * podIndexes(submission).length;
  usage.pods += pods;
  usage.slots += pods * submission.slots;
  if (submission.mode === 'runner') add(usage.podsByStage, submission.stage, pods);
  if (submission.key !== undefined) add(usage.byKey, submission.key, pods);
  for (const name of submission.tasks) {
    const limit = plan.byName.get(name)?.spec.parallelism;
    if (limit !== undefined) add(usage.slotsByTask, name, pods * Math.min(limit, submission.slots));
  }
}

export function usageOf(plan: Plan, submissions: Iterable<Submission>): Usage {
  const usage: Usage = { slots: 0, pods: 0, slotsByTask: new Map(), podsByStage: new Map(), byKey: new Map() };
  for (const submission of submissions) countSubmission(usage, plan, submission, 1);
  return usage;
}
