/** Carries one live run: loads it, decides whenever something changes, and acts on the decision. */
import type { DagJob } from '../../api/objects.ts';
import type { DagTemplateSpec } from '../../api/spec.ts';
import type { DagJobStatus } from '../../api/status.ts';
import { DAG_JOBS } from '../../kube/resources.ts';
import { NewerFormatError } from '../../ledger/stored.ts';
import { decide } from '../../engine/decide.ts';
import { type Decision, type Observed, type ObservedJob, noJobFacts } from '../../engine/observed.ts';
import { type Claim, RUN_KEY } from '../../engine/policies/concurrency.ts';
import { withJournal } from '../../executors/job/manifests/job.ts';
import { answer } from './answers.ts';
import { LedgerStore, DamagedError } from './ledger-store.ts';
import { JobCreator } from '../../executors/job/creator.ts';
import { perform } from './effects.ts';
import { TaskGroup } from '../../kube/task-group.ts';
import { liftGate } from '../../executors/job/gates.ts';
import { type RunSnapshot, snapshotOf } from './snapshot.ts';
import { type Damage, SpecResolver } from './spec-resolver.ts';
import { StatusWriter } from './status-writer.ts';
import type { RunContext } from './context.ts';
import type { Dependencies } from '../dependencies.ts';

/** What a driver gets from, and tells, the keeper of all runs. */
export interface RunHost extends Pick<Observed, 'jobs' | 'warning' | 'line'>, Pick<RunContext, 'backlog'> {
  template: (name: string) => DagTemplateSpec | undefined;
  claim: (claims: Map<string, Claim>) => void;
  /** Nothing is under way. */
  onIdle: () => void;
  /** What it has in memory cannot be trusted: it must be ended, and the run loaded again. */
  onBroken: (error?: unknown) => void;
}

interface Loaded {
  store: LedgerStore;
  resolver: SpecResolver;
  writer: StatusWriter;
}

function forgetReads(seen: ObservedJob): void {
  Object.assign(seen, {
    creating: undefined,
    confirmed: undefined,
    knownAt: undefined,
    deleted: undefined,
    reports: [],
    reportsEnded: undefined,
  });
}

export class Driver {
  readonly #context: RunContext;
  readonly #host: RunHost;
  readonly #creator: JobCreator;
  #snapshot: RunSnapshot;
  /** The snapshot that the latest decision saw, which is the one that status may answer to. */
  #decided: RunSnapshot;
  #loaded: Loaded | undefined;
  #alarm: { at: number; cancel: () => void } | undefined;
  #claims = new Map<string, Claim>();
  #poked = false;
  #exitSeenAt: number | undefined;

  /** `fresh` says that the snapshot can be taken at its word that the run has no status yet. */
  constructor(deps: Dependencies, snapshot: RunSnapshot, host: RunHost, fresh: boolean) {
    const { name, namespace, uid } = snapshot.request;
    const { jobs, warning, line } = host;
    for (const seen of jobs.values()) forgetReads(seen);
    this.#snapshot = this.#decided = snapshot;
    this.#host = host;
    this.#context = {
      deps,
      run: { name, namespace, uid },
      facts: { jobs, warning, line, changed: new Set(jobs.keys()), cache: new Map() },
      tasks: new TaskGroup(deps, { namespace, run: name }, host.onIdle),
      backlog: host.backlog,
      requeue: (job) => this.requeue(job),
    };
    this.#creator = new JobCreator(this.#context);
    const { tasks, run } = this.#context;
    if (fresh) this.#begin(new LedgerStore(deps.api, run, undefined), {}, undefined);
    else tasks.start('load', () => tasks.retryForever('load the run', () => this.#load()));
  }

  /** Whether the cluster has all that it knows, as far as `snapshot` shows, and it has no pod to see to. */
  isDone(snapshot: RunSnapshot): boolean {
    if (!this.#loaded || this.#poked || !this.#context.tasks.idle) return false;
    const { store, resolver } = this.#loaded;
    return !store.dirty && snapshot.revision === store.saved && resolver.run?.agenda.alarms.size === 0;
  }

  /** An older snapshot than the one at hand would bring back requests that were acted on. */
  see(snapshot: RunSnapshot): void {
    if (snapshot.version <= this.#snapshot.version) return;
    const before = this.#snapshot;
    this.#snapshot =
      snapshot.spec || snapshot.generation !== before.generation ? snapshot : { ...snapshot, spec: before.spec };
    if (
      snapshot.generation !== before.generation ||
      JSON.stringify(snapshot.request) !== JSON.stringify(before.request)
    )
      this.requeue();
  }

  seePod(job: string, exited: boolean): void {
    if (exited) this.#exitSeenAt ??= this.#context.deps.clock.now();
    this.#creator.born(job);
    this.requeue(job);
  }

  requeue(job?: string): void {
    if (job !== undefined) this.#context.facts.changed.add(job);
    if (this.#poked || !this.#loaded || this.#context.tasks.ended) return;
    this.#poked = true;
    this.#context.deps.clock.after(0, () => {
      this.#poked = false;
      try {
        if (!this.#context.tasks.ended) this.#step(this.#loaded!);
      } catch (error) {
        this.#host.onBroken(error);
      }
    });
  }

  /** Resolves once no request is in flight. */
  async end({ flush }: { flush: boolean }): Promise<void> {
    this.#alarm?.cancel();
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
      this.#begin(await LedgerStore.load(deps.api, run, status), status, undefined);
    } catch (error) {
      if (error instanceof DamagedError)
        return this.#begin(new LedgerStore(deps.api, run, status), status, {
          message: error.message,
          stored: status.ledger!,
        });
      if (!(error instanceof NewerFormatError)) throw error;
      deps.log.error({ namespace: run.namespace, run: run.name }, `the run is left alone: ${error.message}`);
      this.#host.claim(new Map());
    }
  }

  #begin(store: LedgerStore, status: DagJobStatus, damage: Damage | undefined): void {
    const { deps, facts, tasks } = this.#context;
    if (tasks.ended) return;
    const resolver = new SpecResolver(deps, store.ledger, damage, this.#host.template);
    const writer = new StatusWriter(this.#context, store, resolver, status, () => this.#decided, this.#host.onBroken);
    for (const { job } of store.ledger.submissions.values()) {
      if (!facts.jobs.has(job)) facts.jobs.set(job, noJobFacts());
      facts.changed.add(job);
    }
    const key = resolver.run?.plan.spec.concurrency?.key;
    const { startedAt, finishedAt } = store.ledger.run;
    if (key !== undefined && startedAt !== undefined && finishedAt === undefined)
      this.#claims.set(RUN_KEY + key, { held: 1, waiting: 0, since: 0 });
    this.#loaded = { store, resolver, writer };
    this.requeue();
  }

  #step(loaded: Loaded): void {
    const { deps, facts } = this.#context;
    const { resolver, writer } = loaded;
    this.#decided = this.#snapshot;
    resolver.update(this.#snapshot);
    const { run } = resolver;
    const decision =
      run &&
      decide({
        run,
        request: this.#snapshot.request,
        facts,
        agentImage: deps.agentImage,
        now: deps.clock.now(),
        elapsed: deps.clock.stopwatch(),
      });
    this.#claim(loaded, decision?.claims ?? new Map());
    if (decision) this.#act(loaded, decision);
    writer.note(decision?.notices ?? []);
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

  #act({ store, writer }: Loaded, { create, admit, ask, effects, wakeAt }: Decision): void {
    const { clock } = this.#context.deps;
    const exitSeenAt = this.#exitSeenAt;
    this.#exitSeenAt = undefined;
    const journal = create.length > 0 ? store.journal() : undefined;
    for (const workload of create) {
      if (journal)
        this.#creator.add({ ...workload, job: withJournal(workload.job, journal.revision, journal.text) }, exitSeenAt);
      else writer.afterSave(() => this.#creator.add(workload, exitSeenAt));
    }
    for (const pod of admit) liftGate(this.#context, pod);
    for (const question of ask) answer(this.#context, question);
    for (const effect of effects) writer.afterSave(() => perform(this.#context, this.#creator, store.ledger, effect));

    if (wakeAt === this.#alarm?.at) return;
    this.#alarm?.cancel();
    const ring = (): void => {
      this.#alarm = undefined;
      this.requeue();
    };
    this.#alarm = wakeAt === undefined ? undefined : { at: wakeAt, cancel: clock.after(wakeAt - clock.now(), ring) };
  }
}
