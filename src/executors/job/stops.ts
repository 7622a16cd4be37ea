/** Records why pods are to be stopped. They are stopped once that is saved, and judged when they have ended. */
import type { Cause, Submission } from '../../ledger/records.ts';
import type { DecisionContext } from '../../engine/run.ts';
import { podIndexes } from '../../engine/usage.ts';

export function stopPod(
  { run, facts, now }: DecisionContext,
  id: number,
  index: number,
  cause: Cause & { task?: string },
): void {
  const submission = run.ledger.submissions.get(id)!;
  if (submission.stopping?.[index]) return;
  run.ledger.setSubmission(id, { ...submission, stopping: { ...submission.stopping, [index]: { ...cause, at: now } } });
  facts.changed.add(submission.job);
}

export function stopPods(context: DecisionContext, submission: Submission, cause: Cause): void {
  for (const index of podIndexes(submission)) stopPod(context, submission.id, index, cause);
}

/** Takes back the submissions whose Job has not been sent yet. */
export function withdrawUnsent(context: DecisionContext, cause: Cause): void {
  for (const submission of context.run.ledger.submissions.values()) {
    const creating = context.facts.jobs.get(submission.job)?.creating;
    if (creating && !creating.sent) stopPods(context, submission, cause);
  }
}
