/** Runs one run's attempts in the pods of Kubernetes Jobs. */
import type { AttemptSpec, Command, ExecutorEvent, UnitRef } from '../../engine/attempts.ts';
import type { Cause } from '../../ledger/records.ts';
import { containerDigest } from '../../plan/cuts.ts';
import type { PlanTask } from '../../plan/plan.ts';
import type { Executor, ExecutorHost } from '../executor.ts';
import { type ActionContext, perform } from './actions.ts';
import type { JobCache } from './cache.ts';
import { type Action, followJob, type JobReport } from './follow.ts';
import { asHeld, heldUnits, unitsByPod, withStop } from './held.ts';
import { Jobs } from './jobs.ts';
import { probeJob, taskJob } from './manifests/job.ts';
import { agentOf } from './manifests/task-pod.ts';
import { intoJobs } from './placement.ts';
import { SharedPods } from './shared-pods.ts';
import type { SeenPod } from './status/observed.ts';
import { Sweeper } from './sweeper.ts';

export interface JobExecutorOptions extends Pick<ActionContext, 'cache' | 'listeners'> {
  agentImage: string;
  /** The latest refusal of a Job's pods, or failure of a pod's volumes, by the object's name. */
  warning: (name: string) => string | undefined;
  /** Told how long it took from seeing a container's exit to having the next Job to send. */
  onSchedulingDelay: (ms: number) => void;
}

/** Waits that an idle pod of the same run may be the cause of. */
const FOR_ROOM = new Set<Cause['reason'] | undefined>(['QuotaExceeded', 'Unschedulable', 'Queued']);

function exits(pod: SeenPod | undefined): number {
  return pod?.containers.filter(({ state }) => state === 'ended').length ?? 0;
}

export class JobExecutor implements Executor {
  readonly #host: ExecutorHost;
  readonly #options: JobExecutorOptions;
  readonly #cache: JobCache;
  readonly #jobs: Jobs;
  readonly #shared: SharedPods;
  readonly #sweeper: Sweeper;
  /** What the latest look at each Job found, if that was a wait or a time to look again. */
  readonly #pending = new Map<string, Pick<JobReport, 'wait' | 'recallable' | 'wakeAt'>>();
  #events: ExecutorEvent[] = [];
  /** From the latest look at each Job that has been looked at since the last flush. */
  readonly #actions = new Map<string, Action[]>();
  #exitSeenAt: number | undefined;

  constructor(host: ExecutorHost, options: JobExecutorOptions) {
    const { cache } = options;
    this.#host = host;
    this.#options = options;
    this.#cache = cache;
    this.#jobs = new Jobs(host, cache, options.agentImage);
    this.#shared = new SharedPods(host, cache, this.#jobs);
    this.#sweeper = new Sweeper(host, cache);
    cache.onChange = (job, pod, before) => {
      if (exits(pod) > exits(before)) this.#exitSeenAt ??= host.clock.now();
      this.#jobs.seen(job, pod !== undefined);
      host.requeue();
    };
    host.tasks.onEnd(() => (cache.onChange = undefined));
  }

  get idle(): boolean {
    return this.#jobs.size === 0 && this.#jobs.changed.size === 0 && this.#sweeper.idle;
  }

  events(): ExecutorEvent[] {
    const now = this.#host.clock.now();
    const { changed } = this.#jobs;
    for (const [name, { wakeAt = Infinity }] of this.#pending) if (wakeAt <= now) changed.add(name);
    for (const name of changed) {
      changed.delete(name);
      if (this.#jobs.get(name)) this.#lookAt(name, now);
      else this.#sweeper.note(name, undefined);
    }
    return this.#events.splice(0);
  }

  apply(commands: Command[], imageLookups: PlanTask[]): void {
    let starts: AttemptSpec[] = [];
    for (const command of commands) {
      if (command.kind === 'start') {
        starts.push(command.attempt);
        continue;
      }
      if (command.kind === 'discard') {
        this.#jobs.get(command.holder)?.dispatcher?.discard(command.key);
        continue;
      }
      this.#start(starts);
      starts = [];
      for (const name of this.#host.run.ledger.jobs.keys()) {
        if (command.kind === 'stopAll') this.#stop(name, command.cause);
        else this.#recall(name, command.tasks, command.cause);
      }
    }
    this.#start(starts);
    this.#lookUpImages(imageLookups);
  }

  flush(): number | undefined {
    const context = { host: this.#host, cache: this.#cache, jobs: this.#jobs, listeners: this.#options.listeners };
    const idle = this.#shared.overdue(() => this.#pending.values().some(({ wait }) => FOR_ROOM.has(wait?.reason)));
    for (const name of idle.names) {
      const told = this.#jobs.get(name)!.dispatcher!.linked;
      this.#drop(name, told ? [...(this.#cache.jobs.get(name)?.pods.values() ?? [])] : []);
    }
    for (const [name, actions] of this.#actions) {
      for (const action of actions) perform(context, name, action);
      this.#jobs.get(name)?.dispatcher?.flush();
    }
    this.#actions.clear();
    if (this.#jobs.send() && this.#exitSeenAt !== undefined)
      this.#options.onSchedulingDelay(this.#host.clock.now() - this.#exitSeenAt);
    this.#exitSeenAt = undefined;
    let wakeAt = Math.min(idle.wakeAt, this.#sweeper.flush());
    for (const pending of this.#pending.values()) wakeAt = Math.min(wakeAt, pending.wakeAt ?? Infinity);
    return wakeAt === Infinity ? undefined : wakeAt;
  }

  *waits(): Iterable<[string, Cause]> {
    for (const [name, { wait }] of this.#pending) {
      const { held, task } = this.#jobs.record(name);
      for (const waiter of wait ? (task === undefined ? Object.keys(held) : [task]) : []) yield [waiter, wait!];
    }
  }

  #lookAt(name: string, now: number): void {
    const tracked = this.#jobs.get(name)!;
    const { dispatcher } = tracked;
    const { job, pods = new Map() } = this.#cache.jobs.get(name) ?? {};
    const { warning } = this.#options;
    const report = followJob({
      run: this.#host.run,
      record: this.#jobs.record(name),
      tracked,
      job,
      pods,
      warning,
      now,
    });
    const { record, wait, recallable, wakeAt } = report;
    for (const event of report.events) this.#events.push(event);
    tracked.liveRead = undefined;
    tracked.brokenSince = report.brokenSince;
    for (const { name: pod } of report.done) tracked.heard.delete(pod);
    dispatcher?.forgetHeard();
    // An agent that was never reached leaves after a minute, and the next would fare no better.
    if (dispatcher?.trouble && (dispatcher.refused || (!record && !dispatcher.linked && report.agentLeft)))
      this.#events.push({ kind: 'fusionRefused', message: dispatcher.trouble });
    if (!record) return this.#drop(name, report.done);

    this.#jobs.rewrite(name, record);
    this.#actions.set(name, report.actions);
    this.#sweeper.note(name, report.inUse, report.done);
    if (wait ?? wakeAt) this.#pending.set(name, { wait, recallable, wakeAt });
    else this.#pending.delete(name);
    if (record.kind === 'shared') this.#shared.note(name, record);
    if (wait?.reason === 'QuotaExceeded' && /count\/(jobs|pods)|configmaps/.test(wait.message))
      this.#sweeper.makeRoom();
  }

  #drop(name: string, done: SeenPod[]): void {
    const record = this.#jobs.record(name);
    if (record.kind === 'shared') this.#shared.forget(name, record);
    this.#jobs.drop(name);
    this.#pending.delete(name);
    this.#sweeper.note(name, undefined, done);
  }

  #start(attempts: AttemptSpec[]): void {
    if (attempts.length === 0) return;
    const { unshared, events } = this.#shared.place(attempts);
    for (const event of events) this.#events.push(event);
    for (const together of intoJobs(unshared)) {
      const { task } = together[0]!;
      const held = asHeld(together.map(({ partition }) => ({ task: task.name, partition })));
      const record = {
        kind: 'task',
        held,
        indexed: together.length > 1 || undefined,
        agent: agentOf(together[0]!),
      } as const;
      this.#jobs.add(task.stage.name, record, (name, settings) => taskJob(name, together, settings));
    }
  }

  #giveBack(units: UnitRef[]): void {
    for (const unit of units) this.#events.push({ kind: 'ended', ...unit, end: { kind: 'withdrawn' } });
  }

  /** Notes that pods are to be stopped. They are once that is saved, and are judged when they have ended. */
  #stop(name: string, cause: Cause, indexes?: number[]): void {
    const record = this.#jobs.record(name);
    const units = heldUnits(record);
    if (units.length === 0) return;
    if (this.#jobs.get(name)!.creation.state === 'unsent') {
      this.#giveBack(units);
      return this.#drop(name, []);
    }
    const stopped = withStop(record, indexes ?? unitsByPod(record).keys(), { ...cause, at: this.#host.clock.now() });
    if (stopped === record) return;
    this.#jobs.rewrite(name, stopped);
    this.#jobs.changed.add(name);
  }

  /** A pod that has been let through its gate may be running by now, so it is left unless it cannot start. */
  #recall(name: string, tasks: Set<string>, cause: Cause): void {
    const { kind, held } = this.#jobs.record(name);
    if (!Object.keys(held).some((task) => tasks.has(task))) return;
    if (kind === 'shared') this.#giveBack(this.#shared.recall(name, tasks));
    this.#stop(name, cause, this.#pending.get(name)?.recallable ?? []);
  }

  #lookUpImages(wanted: PlanTask[]): void {
    const missing = new Map(wanted.map((task) => [task.name, task]));
    for (const [name, record] of this.#host.run.ledger.jobs) {
      if (record.kind !== 'probe') continue;
      const task = missing.get(record.task);
      if (task && containerDigest(task) === record.settings) missing.delete(record.task);
      else this.#drop(name, []);
    }
    for (const task of missing.values()) {
      const record = { kind: 'probe', held: {}, task: task.name, settings: containerDigest(task) } as const;
      this.#jobs.add(task.stage.name, record, (name, settings) => probeJob(name, task, settings));
    }
  }
}
