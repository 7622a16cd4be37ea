/** The deadlines of the main tasks together, and of `finally`. An attempt's own is kept by whoever can see its process. */
import { formatDuration } from '../../api/units.ts';
import type { Cause } from '../../ledger/records.ts';
import { type DecisionContext, wakeAt } from '../decision.ts';

/** Keeps the clock of the current section, and gives the cause once it has run out. */
export function runOverdue(context: DecisionContext, ticking: boolean): Cause | undefined {
  const { run, now } = context;
  const record = run.ledger.run;
  if (!record.clock) return undefined;
  const used = record.clock.used + now - (record.clock.since ?? now);
  if (ticking !== (record.clock.since !== undefined))
    run.ledger.moveRun({ ...record, clock: { used, since: ticking ? now : undefined } });
  const [section, limit] =
    record.state === 'Main' ? ['the run', run.plan.timeoutMs] : ['finally', run.plan.finallyTimeoutMs];
  if (limit === undefined) return undefined;
  if (used >= limit) return { reason: 'Timeout', message: `${section} timed out after ${formatDuration(limit)}` };
  if (ticking) wakeAt(context, now + limit - used);
  return undefined;
}
