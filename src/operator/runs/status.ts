/** The status that a run should have, from what the reconciler knows. It writes nothing. */
import { digest } from '../../api/digest.ts';
import { requestsDigest } from '../../api/requests.ts';
import type { Condition, DagJobStatus, StoredLedger } from '../../api/status.ts';
import { expiresAt } from '../../engine/policies/lifecycle.ts';
import type { Cause } from '../../ledger/records.ts';
import { conditionsFor } from '../../status/conditions.ts';
import { type Headline, headline, healthOf } from '../../status/headline.ts';
import { isoTime, taskWaits } from '../../status/tasks.ts';
import { view, viewBudget } from '../../status/view.ts';
import type { LedgerHeader } from './ledger-store.ts';
import type { RunSnapshot } from './snapshot.ts';
import type { SpecResolver } from './spec-resolver.ts';

export interface StatusInput extends Pick<SpecResolver, 'run' | 'standing' | 'errors' | 'generation' | 'specBytes'> {
  /** The one that the latest decision saw, which is the one that status may answer to. */
  snapshot: RunSnapshot;
  executorWaits: Iterable<[string, Cause]>;
  /** Kept as it is if it gives no run. */
  stored: StoredLedger | undefined;
}

export interface NextStatus {
  line: Headline;
  generation: number;
  /** These change when status must be written although the ledger has not changed. */
  signature: string;
  waitsSignature: string;
  /** The costly part. */
  build: (conditions: Condition[] | undefined, now: number) => { status: DagJobStatus; header?: LedgerHeader };
}

export function signatureOf(
  { phase, reason, message, errors }: Partial<Record<keyof Headline, unknown>>,
  generation: unknown,
  requests: unknown,
): string {
  return digest([phase, reason, message, errors, generation, requests], 16);
}

/** Undefined for a finished run whose status must not seem to answer an edit or retry that has yet to take effect. */
export function nextStatus(input: StatusInput): NextStatus | undefined {
  const { run, standing, errors, generation, specBytes, snapshot, stored } = input;
  if (run?.hold && run.ledger.run.state === 'Finished') return undefined;
  const waits = run ? taskWaits(run, input.executorWaits) : new Map<string, Cause>();
  const line = run ? headline(run, waits, errors) : standing!;
  // A request that the run has not yet acted on is not answered by this status.
  const answered = run?.hold?.reason === 'Draining' ? '' : requestsDigest(snapshot.request.annotations);
  return {
    line,
    generation,
    signature: signatureOf(line, generation, run ? answered : stored?.requests),
    waitsSignature: digest([...waits], 16),
    build(before, now) {
      const conditions = conditionsFor(healthOf(line), generation, before, now);
      const shown = run ? view(run, waits, viewBudget(specBytes + snapshot.annotationBytes)) : { ledger: stored };
      const header = run && {
        requests: answered,
        runId: run.plan.spec.runId,
        stores: run.ledger.run.stores,
        expiresAt: isoTime(expiresAt(run)),
      };
      return { status: { ...shown, ...line, conditions, observedGeneration: generation }, header };
    },
  };
}
