/** Carries one live run: loads it, and passes events and commands between the engine and the executor. */
import type { DagJob } from '../../api/objects.ts';
import type { DagTemplateSpec } from '../../api/spec.ts';
import type { DagJobStatus } from '../../api/status.ts';
import { decide } from '../../engine/decide.ts';
import type { Decision, DecisionInput, Notice, RunEvent } from '../../engine/decision.ts';
import { type Claim, RUN_KEY } from '../../engine/policies/concurrency.ts';
import type { Run } from '../../engine/run.ts';
import type { Executor, ExecutorHost } from '../../executors/executor.ts';
import type { ReconcileResult } from '../../kube/queue.ts';
import { DAG_JOBS } from '../../kube/resources.ts';
import { TaskGroup } from '../../kube/task-group.ts';
import { NewerFormatError } from '../../ledger/stored.ts';
import type { Dependencies } from '../dependencies.ts';
import type { RunContext } from './context.ts';
import { lookUpCache, perform } from './effects.ts';
import { DamagedError, LedgerStore } from './ledger-store.ts';
import { type RunSnapshot, snapshotOf } from './snapshot.ts';
import { type Damage, SpecResolver } from './spec-resolver.ts';
import { StatusWriter, type WriterHost } from './status-writer.ts';
import { nextStatus } from './status.ts';

/** What a reconciler gets from, and tells, the controller of all runs. */
export interface RunHost extends Pick<DecisionInput, 'queuePosition'>, Pick<WriterHost, 'backlog' | 'onSuperseded'> {
  template: (name: string) => DagTemplateSpec | undefined;
  claim: (claims: Map<string, Claim>) => void;
  executorFor: (host: ExecutorHost) => Executor;
  /** Asks for `reconcile` to be called. */
  enqueue: () => void;
}

interface Loaded {
  store: LedgerStore;
  resolver: SpecResolver;
  writer: StatusWriter;
  /** From when the run has a plan. */
  executor?: Executor;
}

export class RunReconciler {
  readonly #context: RunContext;
  readonly #host: RunHost;
  #snapshot: RunSnapshot;
  /** The snapshot that the latest decision saw. */
  #decided: RunSnapshot;
  #loaded: Loaded | undefined;
  #events: RunEvent[] = [];
  #claims = new Map<string, Claim>();
  /** When the next decision is due. */
  #dueAt = Infinity;

  /** `fresh` says that the snapshot can be taken at its word that the run has no status yet. */
  constructor(deps: Dependencies, snapshot: RunSnapshot, host: RunHost, fresh: boolean) {
    const { name, namespace, uid } = snapshot.request;
    const run = { name, namespace, uid };
    const tasks = new TaskGroup(deps, { namespace, run: name }, host.enqueue);
    const report = (event: RunEvent): void => {
      this.#events.push(event);
      this.requeue();
    };
    this.#snapshot = this.#decided = snapshot;
    this.#host = host;
    this.#context = { deps, run, tasks, report };
    if (fresh) this.#begin(new LedgerStore(deps, run, undefined), {}, undefined);
    else tasks.start('load', () => tasks.retryForever('load the run', () => this.#load()));
  }

  /** Whether the cluster has all that it knows, as far as the snapshot shows, and it has nothing left to see to. */
  isDone(snapshot: RunSnapshot): boolean {
    if (!this.#loaded || this.#dueAt === 0 || !this.#context.tasks.idle) return false;
    const { store, executor } = this.#loaded;
    return !store.dirty && snapshot.revision === store.saved && executor?.idle === true;
  }

  /** An older snapshot than the one at hand would bring back requests that were acted on. */
  see(snapshot: RunSnapshot): void {
    const before = this.#snapshot;
    if (snapshot.version <= before.version) return;
    const edited = snapshot.generation !== before.generation;
    this.#snapshot = snapshot.spec || edited ? snapshot : { ...snapshot, spec: before.spec };
    if (edited || JSON.stringify(snapshot.request) !== JSON.stringify(before.request)) this.requeue();
  }

  /** Asks for a new decision. */
  requeue(): void {
    this.#dueAt = 0;
    this.#host.enqueue();
  }

  /** If it throws, what is in memory cannot be trusted: the reconciler must be ended, and the run loaded again. */
  reconcile(): ReconcileResult {
    if (this.#loaded && this.#dueAt <= this.#context.deps.clock.now()) {
      this.#dueAt = Infinity;
      const wakeAt = this.#step(this.#loaded);
      this.#dueAt = Math.min(this.#dueAt, wakeAt);
    }
    return { wakeAt: this.#loaded && this.#dueAt < Infinity ? this.#dueAt : undefined };
  }

  /** Resolves once no request is in flight. */
  async end({ flush }: { flush: boolean }): Promise<void> {
    await this.#context.tasks.end();
    if (flush) await this.#loaded?.writer.flush();
  }

  async #load(): Promise<void> {
    const { deps, run } = this.#context;
    const live = await deps.api.get<DagJob>(DAG_JOBS, run.namespace, run.name);
    if (live?.metadata.uid !== run.uid) return this.#host.claim(new Map());
    const snapshot = { ...snapshotOf(live), spec: live.spec ?? {} };
    if (snapshot.version >= this.#snapshot.version) this.#snapshot = snapshot;
    else if (snapshot.generation === this.#snapshot.generation)
      this.#snapshot = { ...this.#snapshot, spec: snapshot.spec };
    const { status = {} } = live;
    try {
      this.#begin(await LedgerStore.load(deps, run, status), status, undefined);
    } catch (error) {
      if (error instanceof DamagedError)
        return this.#begin(new LedgerStore(deps, run, status), status, {
          message: error.message,
          stored: status.ledger!,
        });
      if (!(error instanceof NewerFormatError)) throw error;
      deps.log.error({ namespace: run.namespace, run: run.name }, `the run is left alone: ${error.message}`);
      this.#host.claim(new Map());
    }
  }

  #begin(store: LedgerStore, status: DagJobStatus, damage: Damage | undefined): void {
    const { deps, tasks } = this.#context;
    if (tasks.ended) return;
    const resolver = new SpecResolver(deps, store.ledger, damage, this.#host.template);
    const writer = new StatusWriter(this.#context, store, status, {
      backlog: this.#host.backlog,
      onSuperseded: this.#host.onSuperseded,
      taskCount: () => resolver.run?.plan.tasks.length,
      next: () => {
        const { run, standing, errors, generation, specBytes } = resolver;
        const executorWaits = this.#loaded?.executor?.waits() ?? [];
        return nextStatus({
          run,
          standing,
          errors,
          generation,
          specBytes,
          executorWaits,
          snapshot: this.#decided,
          stored: status.ledger,
        });
      },
    });
    const key = resolver.run?.plan.spec.concurrency?.key;
    const { startedAt, state } = store.ledger.run;
    if (key !== undefined && startedAt !== undefined && state !== 'Finished')
      this.#claims.set(RUN_KEY + key, { held: 1, waiting: 0, since: 0 });
    this.#loaded = { store, resolver, writer };
    this.requeue();
  }

  /** Gives when to step again. */
  #step(loaded: Loaded): number {
    const { resolver, writer } = loaded;
    this.#decided = this.#snapshot;
    resolver.update(this.#snapshot);
    const { run } = resolver;
    if (!run) {
      this.#claim(loaded, new Map());
      writer.note([]);
      return Infinity;
    }
    const executor = (loaded.executor ??= this.#executorFor(run, writer));
    const decisions = this.#converge(run, executor);
    const { claims, cacheLookups, wakeAt = Infinity } = decisions.at(-1)!;
    const executorWakeAt = executor.flush() ?? Infinity;
    this.#claim(loaded, claims);
    for (const key of cacheLookups) lookUpCache(this.#context, key);
    for (const effect of decisions.flatMap(({ effects }) => effects))
      writer.afterSave(() => perform(this.#context, run.ledger, effect));
    writer.note(decisions.flatMap(({ notices }): Notice[] => notices));
    return Math.min(wakeAt, executorWakeAt);
  }

  /** Decides until the executor has nothing more to say. */
  #converge(run: Run, executor: Executor): Decision[] {
    const { clock } = this.#context.deps;
    const input = {
      run,
      request: this.#snapshot.request,
      queuePosition: this.#host.queuePosition,
      elapsed: clock.stopwatch(),
    };
    const decisions: Decision[] = [];
    let events: RunEvent[] = [...this.#events.splice(0), ...executor.events()];
    do {
      const decision = decide({ ...input, events, now: clock.now() });
      decisions.push(decision);
      executor.apply(decision.commands, decision.imageLookups);
      events = executor.events();
    } while (events.length > 0);
    return decisions;
  }

  #executorFor(run: Run, persistence: StatusWriter): Executor {
    const { deps, tasks } = this.#context;
    const { api, clock } = deps;
    return this.#host.executorFor({
      api,
      clock,
      tasks,
      run,
      persistence,
      request: () => this.#snapshot.request,
      requeue: () => this.requeue(),
    });
  }

  /** A run's own key is given up only once that is saved, or after a crash two runs would find that they hold it. */
  #claim({ store, writer }: Loaded, claims: Map<string, Claim>): void {
    for (const [key, claim] of store.dirty ? this.#claims : []) {
      if (!key.startsWith(RUN_KEY) || claim.held === 0 || claims.get(key)?.held) continue;
      claims.set(key, claim);
      writer.afterSave(() => this.requeue());
    }
    this.#claims = claims;
    this.#host.claim(claims);
  }
}
