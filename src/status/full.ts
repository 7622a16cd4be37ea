import type { DagJob } from '../api/objects.ts';
import type { DagJobStatus } from '../api/status.ts';
import type { Ledger } from '../ledger/ledger.ts';
import { decodeLedger } from '../ledger/stored.ts';
import type { Plan } from '../plan/plan.ts';
import { resumeRun } from '../engine/resume.ts';
import { planOf } from '../engine/source.ts';
import { view } from './view.ts';

export interface OpenedRun {
  /** Nothing is left out of it. */
  status: DagJobStatus;
  /** Absent until the operator has accepted the run. */
  plan?: Plan;
  ledger?: Ledger;
}

/** `pages` are the base64 contents (`binaryData[PAGE_KEY]`) of the ConfigMaps in `status.ledger.pages`, in order. */
export function openRun({ status = {} }: DagJob, pages: string[]): OpenedRun {
  if (!status.ledger) return { status };
  const { ledger } = decodeLedger(status.ledger, pages);
  const plan = planOf(ledger);
  if (!plan || !status.truncated) return { status, plan, ledger };

  const whole = view(resumeRun(plan, ledger), new Map(), Infinity);
  // Only the operator knows what a task waits for.
  for (const [name, { reason, message, approvalToken }] of Object.entries(status.tasks ?? {})) {
    Object.assign(whole.tasks![name] ?? {}, { reason, message, approvalToken });
  }
  return {
    status: { ...status, stages: whole.stages, tasks: whole.tasks, outputs: whole.outputs, truncated: undefined },
    plan,
    ledger,
  };
}
