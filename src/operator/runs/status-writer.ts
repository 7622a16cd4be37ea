/** Keeps a run's status true with as few writes as it can, and holds back what must wait for one. */
import type { Condition, DagJobStatus } from '../../api/status.ts';
import type { Notice } from '../../engine/decision.ts';
import type { Persistence } from '../../executors/executor.ts';
import { retryDelay } from '../../kube/task-group.ts';
import type { Journal } from '../../ledger/stored.ts';
import type { RunContext } from './context.ts';
import { announce } from './events.ts';
import { type LedgerStore, SupersededError } from './ledger-store.ts';
import { type NextStatus, signatureOf } from './status.ts';

/** Changes that nothing waits for are gathered this long. */
const GATHER_MS = 150;
/** And this much longer for each other run that has a status to save, since the API server is then the bottleneck. */
const GATHER_PER_RUN_MS = 25;
/** Failed saves in a row after which status is told of them. */
const EXPLAIN_AFTER = 3;
/** A write costs everyone time in proportion to the run's size, so a large run writes less often. */
const PAUSE_MS = { task: 0.15, unit: 0.005, most: 3000 };
/** A run whose pause is longer than this commits its dispatches to a journal. */
const JOURNAL_FROM_MS = 4;

export interface WriterHost {
  next: () => NextStatus | undefined;
  /** How many tasks the run has. Undefined if it has no plan, so that its status is all that anyone waits for. */
  taskCount: () => number | undefined;
  /** Shared by all runs: how many have a status to save. */
  backlog: { size: number };
  onSuperseded: () => void;
}

export class StatusWriter implements Persistence {
  readonly #context: RunContext;
  readonly #store: LedgerStore;
  readonly #host: WriterHost;
  #conditions: Condition[] | undefined;
  #signature: string;
  #waits: string | undefined;
  #afterSave: { action: () => void; urgent: boolean }[] = [];
  #afterCommit: (() => void)[] = [];
  #notices: Notice[] = [];
  /** When status was first in doubt since the last look; undefined if it is known to be true. */
  #staleSince: number | undefined;
  #lastSave = { endedAt: -Infinity, tookMs: 0 };
  #wake: (() => void) | undefined;
  #saving = false;
  #committing = false;
  /** Tells this writer's pieces of work apart. */
  #rounds = 0;

  constructor(context: RunContext, store: LedgerStore, status: DagJobStatus, host: WriterHost) {
    this.#context = context;
    this.#store = store;
    this.#host = host;
    this.#conditions = status.conditions;
    this.#signature = signatureOf(status, status.observedGeneration, status.ledger?.requests);
  }

  get term(): number | undefined {
    return this.#store.term;
  }

  journal(): Journal | undefined {
    return this.#store.journal();
  }

  afterSave(action: () => void, urgency?: 'no hurry'): void {
    if (this.#store.dirty) this.#afterSave.push({ action, urgent: urgency === undefined });
    else action();
  }

  afterCommit(action: () => void): void {
    if (!this.#store.dirty || this.#pauseMs < JOURNAL_FROM_MS) return this.afterSave(action);
    this.#afterCommit.push(action);
    if (!this.#committing) this.#context.tasks.start(`commit ${this.#rounds++}`, () => this.#commit());
  }

  /** After each decision. */
  note(notices: Notice[]): void {
    const { deps, tasks } = this.#context;
    const { backlog } = this.#host;
    for (const notice of notices) this.#notices.push(notice);
    this.#staleSince ??= deps.clock.now();
    if (this.#urgent) this.#wake?.();
    if (this.#saving) return;
    tasks.start(`save status ${this.#rounds++}`, () => {
      backlog.size++;
      return this.#keepTrue().finally(() => backlog.size--);
    });
  }

  /** Before the operator stops: saves what is recorded, if the API server takes it at the first try. */
  async flush(): Promise<void> {
    if (this.#store.dirty) await this.#save().catch(() => {});
  }

  get #pauseMs(): number {
    return Math.min(
      PAUSE_MS.most,
      (this.#host.taskCount() ?? 0) * PAUSE_MS.task + this.#store.ledger.unitCount * PAUSE_MS.unit,
    );
  }

  get #finished(): boolean {
    return this.#store.ledger.run.state === 'Finished';
  }

  get #urgent(): boolean {
    return (
      this.#afterSave.some(({ urgent }) => urgent) ||
      this.#host.taskCount() === undefined ||
      (this.#store.dirty && this.#finished)
    );
  }

  #dueAt(): number {
    const { endedAt, tookMs } = this.#lastSave;
    if (this.#urgent) return this.#finished ? 0 : endedAt + this.#pauseMs;
    const gather = Math.min(PAUSE_MS.most, GATHER_MS + (this.#host.backlog.size - 1) * GATHER_PER_RUN_MS);
    // An API server that is slow is busy, and is given more time between writes.
    return Math.max(this.#staleSince! + gather, endedAt + Math.max(this.#pauseMs, Math.min(PAUSE_MS.most, 4 * tookMs)));
  }

  async #commit(): Promise<void> {
    this.#committing = true;
    // The rest of the step that asked for it may record more.
    await Promise.resolve();
    while (this.#afterCommit.length > 0 && !this.#context.tasks.ended) {
      const actions = this.#afterCommit.splice(0);
      const committed = await this.#store.commit();
      for (const action of actions) {
        if (committed) action();
        else this.afterSave(action);
      }
      if (!committed) this.note([]);
    }
    this.#committing = false;
  }

  async #keepTrue(): Promise<void> {
    const { deps, tasks, run } = this.#context;
    const { clock, log } = deps;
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
        if (error instanceof SupersededError) return this.#host.onSuperseded();
        const cause = (error as Error).message;
        log.warn({ namespace: run.namespace, run: run.name, cause }, 'cannot save the status yet');
        this.#staleSince ??= clock.now();
        if (failures === EXPLAIN_AFTER) await this.#store.explain(`cannot save the run's state: ${cause}`);
        await tasks.sleep(retryDelay(failures++));
      }
    }
    this.#saving = false;
  }

  async #save(): Promise<void> {
    const next = this.#host.next();
    if (!next) return;
    const { line, signature, waitsSignature } = next;
    const [actions, notices] = [this.#afterSave.length, this.#notices.length];
    if (this.#store.dirty || signature !== this.#signature || waitsSignature !== (this.#waits ?? waitsSignature))
      await this.#write(next);
    this.#signature = signature;
    this.#waits = waitsSignature;
    for (const { action } of this.#afterSave.splice(0, actions)) action();
    const due = this.#notices.splice(0, line.errors ? Infinity : notices);
    if (due.length > 0) this.#context.tasks.start(`announce ${this.#rounds++}`, () => announce(this.#context, due));
  }

  async #write({ line, generation, build }: NextStatus): Promise<void> {
    const { clock } = this.#context.deps;
    const now = clock.now();
    const { status, header } = build(this.#conditions, now);
    this.#signature = '';
    await this.#store.save(status, header);
    const known = this.#conditions?.some(
      ({ reason, observedGeneration }) => reason === line.reason && observedGeneration === generation,
    );
    if (line.errors && !known)
      this.#notices.push({ kind: 'event', type: 'Warning', reason: line.reason, message: line.message });
    this.#conditions = status.conditions;
    this.#lastSave = { endedAt: clock.now(), tookMs: clock.now() - now };
  }
}
