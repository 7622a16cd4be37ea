import { digest } from '../../api/digest.ts';
import { APPROVAL_PREFIX } from '../../api/names.ts';
import type { ApprovalDecision } from '../../api/objects.ts';
import { parseAnnotation } from '../../api/requests.ts';
import { formatDuration } from '../../api/units.ts';
import type { PlanTask } from '../../plan/plan.ts';
import type { Shortfall } from '../record.ts';
import { notify, type DecisionContext } from '../decision.ts';
import { type Run } from '../run.ts';

/** Changes whenever a parent runs again, so that a decision holds only for what it saw. */
function tokenOf({ ledger, index }: Run, uid: string, task: PlanTask): string {
  const parents = task.parents.map(({ from }) => [ledger.task(from.name).round, index.tasks[from.index]!.attempts]);
  return digest([uid, task.name, ledger.task(task.name).round, parents], 12);
}

export function decisionOn({ run, request }: DecisionContext, task: PlanTask): Partial<ApprovalDecision> {
  const decision = parseAnnotation<ApprovalDecision>(request.annotations[APPROVAL_PREFIX + task.name]);
  return decision.token === run.ledger.task(task.name).approval?.token ? decision : {};
}

/** Undefined once the task is approved. */
export function judgeApproval(context: DecisionContext, task: PlanTask): Shortfall | 'wait' | undefined {
  const { run, request, now } = context;
  const token = tokenOf(run, request.uid, task);
  let { approval } = run.ledger.task(task.name);
  if (approval?.token !== token) {
    approval = { token, since: now };
    run.ledger.updateTask(task.name, { approval });
    notify(context, 'Normal', 'WaitingForApproval', `${task.name} waits for approval`);
  }
  if (approval.approved) return undefined;

  const { decision, note } = decisionOn(context, task);
  run.index.approvals.delete(task);
  run.index.alarms.delete(`approval/${task.name}`);
  if (decision === 'approve') {
    run.ledger.updateTask(task.name, { approval: { ...approval, approved: true } });
    return undefined;
  }
  if (decision === 'reject') {
    return {
      phase: 'Failed',
      reason: 'Rejected',
      message: typeof note === 'string' ? `rejected: ${note.slice(0, 512).toWellFormed()}` : 'rejected',
    };
  }
  const timeoutMs = task.approval?.timeoutMs;
  if (timeoutMs !== undefined) {
    if (now >= approval.since + timeoutMs) {
      return {
        phase: 'Failed',
        reason: 'ApprovalTimeout',
        message: `nobody decided within ${formatDuration(timeoutMs)}`,
      };
    }
    run.index.alarms.set(`approval/${task.name}`, { at: approval.since + timeoutMs, task });
  }
  run.index.approvals.add(task);
  return 'wait';
}
