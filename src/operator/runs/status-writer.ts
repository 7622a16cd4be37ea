/** Keeps a run's status true with as few writes as it can, and holds back what must wait for one. */
import { digest } from '../../api/digest.ts';
import { requestsDigest } from '../../api/requests.ts';
import type { Condition, DagJobStatus, StoredLedger } from '../../api/status.ts';
import type { Notice } from '../../engine/observed.ts';
import { expiresAt } from '../../engine/policies/lifecycle.ts';
import { conditionsFor } from '../../status/conditions.ts';
import { type Headline, headline, healthOf } from '../../status/headline.ts';
import { isoTime, taskWaits } from '../../status/tasks.ts';
import { view, viewBudget } from '../../status/view.ts';
import { type LedgerStore, SupersededError } from './ledger-store.ts';
import { announce } from './effects.ts';
import { retryDelay } from '../../kube/task-group.ts';
import type { RunSnapshot } from './snapshot.ts';
import type { SpecResolver } from './spec-resolver.ts';
import type { RunContext } from './context.ts';

/** Changes that nothing waits for are gathered this long. */
const GATHER_MS = 150;
/** And this much longer for each other run that has a status to save, since the API server is then the bottleneck. */
const GATHER_PER_RUN_MS = 25;
/** Failed saves in a row after which status is told of them. */
const EXPLAIN_AFTER = 3;
/** A write costs everyone time in proportion to the run's size, so a large run writes less often. */
const PAUSE_MS = { task: 0.15, unit: 0.005, most: 3000 };

function signatureOf(
  { phase, reason, message, errors }: Partial<Record<keyof Headline, unknown>>,
  generation: unknown,
  requests: unknown,
): string {
  return digest([phase, reason, message, errors, generation, requests], 16);
}

export class StatusWriter {
  readonly #context: RunContext;
  readonly #store: LedgerStore;
  readonly #resolver: SpecResolver;
  readonly #snapshot: () => RunSnapshot;
  readonly #onSuperseded: () => void;
  /** Kept as it is if it gives no run. */
  readonly #stored: StoredLedger | undefined;
  #conditions: Condition[] | undefined;
  #signature: string;
  #waits: string | undefined;
  #afterSave: (() => void)[] = [];
  #notices: Notice[] = [];
  /** When status was first in doubt since the last look; undefined if it is known to be true. */
  #staleSince: number | undefined;
  #lastSave = { endedAt: -Infinity, tookMs: 0, pause: 0 };
  #wake: (() => void) | undefined;
  #saving = false;
  /** Tells this writer's tasks apart. */
  #rounds = 0;

  constructor(
    context: RunContext,
    store: LedgerStore,
    resolver: SpecResolver,
    status: DagJobStatus,
    snapshot: () => RunSnapshot,
    onSuperseded: () => void,
  ) {
    this.#context = context;
    this.#store = store;
    this.#resolver = resolver;
    this.#snapshot = snapshot;
    this.#onSuperseded = onSuperseded;
    this.#conditions = status.conditions;
    this.#stored = status.ledger;
    this.#signature = signatureOf(status, status.observedGeneration, status.ledger?.requests);
  }

  /** Runs `action` once all that is now recorded is saved. */
  afterSave(action: () => void): void {
    if (this.#store.dirty) this.#afterSave.push(action);
    else action();
  }

  /** After each decision. */
  note(notices: Notice[]): void {
    for (const notice of notices) this.#notices.push(notice);
    this.#staleSince ??= this.#context.deps.clock.now();
    if (this.#urgent) this.#wake?.();
    if (this.#saving) return;
    const { tasks, backlog } = this.#context;
    tasks.start(`save status ${this.#rounds++}`, () => {
      backlog.size++;
      return this.#keepTrue().finally(() => backlog.size--);
    });
  }

  /** Before the operator stops: saves what is recorded, if the API server takes it at the first try. */
  async flush(): Promise<void> {
    if (this.#store.dirty) await this.#save().catch(() => {});
  }

  get #urgent(): boolean {
    const { run } = this.#resolver;
    return this.#afterSave.length > 0 || !run || (this.#store.dirty && run.ledger.run.finishedAt !== undefined);
  }

  #dueAt(): number {
    const { run } = this.#resolver;
    const { endedAt, tookMs, pause } = this.#lastSave;
    if (this.#urgent) return run?.ledger.run.finishedAt === undefined ? endedAt + pause : 0;
    const gather = Math.min(PAUSE_MS.most, GATHER_MS + (this.#context.backlog.size - 1) * GATHER_PER_RUN_MS);
    // An API server that is slow is busy, and is given more time between writes.
    return Math.max(this.#staleSince! + gather, endedAt + Math.max(pause, Math.min(PAUSE_MS.most, 4 * tookMs)));
  }

  async #keepTrue(): Promise<void> {
    const {
      deps: { clock, log },
      tasks,
      run,
    } = this.#context;
    this.#saving = true;
    for (let failures = 0; this.#staleSince !== undefined && !tasks.ended;) {
      const wait = this.#dueAt() - clock.now();
      if (wait >= 1) {
        await tasks.sleep(wait, (wake) => (this.#wake = wake));
        continue;
      }
      this.#staleSince = this.#wake = undefined;
      try {
        await this.#save();
        failures = 0;
      } catch (error) {
        if (error instanceof SupersededError) return this.#onSuperseded();
        log.warn(
          { namespace: run.namespace, run: run.name, cause: (error as Error).message },
          'cannot save the status yet',
        );
        this.#staleSince ??= clock.now();
        if (failures === EXPLAIN_AFTER)
          await this.#store.explain(`cannot save the run's state: ${(error as Error).message}`);
        await tasks.sleep(retryDelay(failures++));
      }
    }
    this.#saving = false;
  }

  async #save(): Promise<void> {
    const {
      deps: { clock },
      tasks,
    } = this.#context;
    const { run, standing, errors, generation, specBytes } = this.#resolver;
    const { request, annotationBytes } = this.#snapshot();
    // A finished run's status must not seem to answer an edit or retry that has yet to take effect.
    if (run?.hold && run.ledger.run.finishedAt !== undefined) return;
    const waits = run ? taskWaits(run) : new Map();
    const line = run ? headline(run, waits, errors) : standing!;
    // A request that the run has not yet acted on is not answered by this status.
    const requests = run
      ? run.hold?.reason === 'Draining'
        ? ''
        : requestsDigest(request.annotations)
      : this.#stored?.requests;
    const signature = signatureOf(line, generation, requests);
    const waitsSignature = digest([...waits], 16);
    const [actions, notices] = [this.#afterSave.length, this.#notices.length];

    if (this.#store.dirty || signature !== this.#signature || waitsSignature !== (this.#waits ?? waitsSignature)) {
      const now = clock.now();
      const conditions = conditionsFor(healthOf(line), generation, this.#conditions, now);
      const shown = run ? view(run, waits, viewBudget(specBytes + annotationBytes)) : { ledger: this.#stored };
      const header = run && {
        requests: requests!,
        runId: run.plan.spec.runId,
        stores: run.ledger.run.stores,
        expiresAt: isoTime(expiresAt(run)),
      };
      this.#signature = '';
      await this.#store.save({ ...shown, ...line, conditions, observedGeneration: generation }, header);
      if (
        line.errors &&
        !this.#conditions?.some(
          ({ reason, observedGeneration }) => reason === line.reason && observedGeneration === generation,
        )
      ) {
        this.#notices.push({ kind: 'event', type: 'Warning', reason: line.reason, message: line.message });
      }
      this.#conditions = conditions;
      const pause = Math.min(
        PAUSE_MS.most,
        (run?.plan.tasks.length ?? 0) * PAUSE_MS.task + this.#store.ledger.unitCount * PAUSE_MS.unit,
      );
      this.#lastSave = { endedAt: clock.now(), tookMs: clock.now() - now, pause };
    }
    this.#signature = signature;
    this.#waits = waitsSignature;
    for (const action of this.#afterSave.splice(0, actions)) action();
    const due = this.#notices.splice(0, line.errors ? Infinity : notices);
    if (due.length > 0) tasks.start(`announce ${this.#rounds++}`, () => announce(this.#context, due));
  }
}
