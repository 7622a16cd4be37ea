/** One run's shared pods: gives each attempt that shares to one of them, and closes those that have nothing left to do. */
import type { AttemptSpec, ExecutorEvent, UnitRef } from '../../engine/attempts.ts';
import type { Plan } from '../../plan/plan.ts';
import { AGENT_CONTAINER } from '../../protocol/pod.ts';
import type { ExecutorHost } from '../executor.ts';
import type { JobCache } from './cache.ts';
import { asHeld, heldId, heldUnits } from './held.ts';
import type { Jobs } from './jobs.ts';
import { sharedJob } from './manifests/job.ts';
import {
  choosePod,
  type Groups,
  groupTasks,
  lingerMs,
  type OpenPod,
  podKind,
  sharedPodFor,
  type SharedRecord,
  SLOTS,
} from './placement.ts';
import { containerIn, isAtWork } from './status/observed.ts';

type Filling = OpenPod & { units: UnitRef[] };

export class SharedPods {
  readonly #host: ExecutorHost;
  readonly #cache: JobCache;
  readonly #jobs: Jobs;
  /** Their names by `podKind`, oldest first. */
  readonly #byKind = new Map<string, Set<string>>();
  readonly #idleSince = new Map<string, number>();
  #grouped: { plan: Plan; groups: Groups } | undefined;

  constructor(host: ExecutorHost, cache: JobCache, jobs: Jobs) {
    this.#host = host;
    this.#cache = cache;
    this.#jobs = jobs;
    for (const [name, record] of host.run.ledger.jobs) if (record.kind === 'shared') this.#list(name, record);
  }

  /** Takes the attempts that share. Gives back the others, and ends those whose parents' files are in a pod that is gone. */
  place(attempts: AttemptSpec[]): { unshared: AttemptSpec[]; events: ExecutorEvent[] } {
    const unshared: AttemptSpec[] = [];
    const events: ExecutorEvent[] = [];
    const open = new Map<string, Filling[]>();
    const filled = new Set<Filling>();
    for (const attempt of attempts) {
      const unit = { task: attempt.task.name, partition: attempt.partition };
      const wanted = attempt.task.sharing === 'none' ? undefined : sharedPodFor(attempt, this.#groups);
      const kind = wanted && podKind(wanted);
      const pods = kind === undefined ? [] : (open.get(kind) ?? open.set(kind, this.#openPods(kind)).get(kind)!);
      const pinned = this.#podOfLane(attempt, pods);
      const missing = attempt.localInputs
        .filter(({ holder }) => holder !== pinned?.name)
        .map(({ parent, key }) => ({ parent, key, partitions: `${attempt.partition}` }));
      if (missing.length > 0) {
        const failure = { reason: 'FilesLost', message: 'its files went with their pod', missing } as const;
        events.push({ kind: 'ended', ...unit, end: { kind: 'failed', failure } });
      } else if (!wanted) unshared.push(attempt);
      else {
        const load = this.#loadOf(unit);
        const limited = (attempt.task.spec.parallelism ?? this.#host.run.plan.spec.parallelism) !== undefined;
        const pod =
          pinned ?? choosePod(pods, wanted, load, limited) ?? pods[pods.push(this.#create(attempt, wanted)) - 1]!;
        pod.units.push(unit);
        pod.attempts++;
        pod.load += load;
        filled.add(pod);
        this.#jobs.get(pod.name)!.dispatcher!.assign(attempt);
      }
    }
    for (const { name, record, units } of filled) {
      this.#jobs.rewrite(name, { ...record, held: asHeld(units) });
      this.#jobs.changed.add(name);
      this.#idleSince.delete(name);
    }
    return { unshared, events };
  }

  /** Gives the attempts of these tasks that are back at once. The agent is asked for the others. */
  recall(name: string, tasks: Set<string>): UnitRef[] {
    const { ledger } = this.#host.run;
    const record = this.#jobs.record(name);
    const idOf = (unit: UnitRef): string => heldId(ledger, unit);
    const units = heldUnits(record);
    const wanted = units.filter(
      ({ task, partition }) => tasks.has(task) && ledger.unit(task, partition).phase !== 'Running',
    );
    const ids = new Set(this.#jobs.get(name)!.dispatcher!.recall(wanted.map(idOf)));
    const { back = [], kept = [] } = Object.groupBy(units, (unit) => (ids.has(idOf(unit)) ? 'back' : 'kept'));
    this.#jobs.rewrite(name, { ...record, held: asHeld(kept) });
    if (back.length > 0) this.#jobs.changed.add(name);
    return back;
  }

  /** After a look at a shared pod. */
  note(name: string, { held }: SharedRecord): void {
    if (Object.keys(held).length > 0) this.#idleSince.delete(name);
    else if (!this.#idleSince.has(name)) this.#idleSince.set(name, this.#host.clock.now());
  }

  /** Gives the pods that have been idle for long enough, and when to ask again. `crowded` says that other pods wait for room. */
  overdue(crowded: () => boolean): { names: string[]; wakeAt: number } {
    const { run, clock } = this.#host;
    const found = { names: [] as string[], wakeAt: Infinity };
    const inTheWay = this.#idleSince.size > 0 && crowded();
    for (const [name, since] of this.#idleSince) {
      const record = this.#jobs.record(name) as SharedRecord;
      const spare = this.#namesOf(podKind(record))[0] !== name;
      const due = since + (inTheWay ? 0 : lingerMs(run, this.#groups, record, spare));
      if (due <= clock.now()) found.names.push(name);
      else found.wakeAt = Math.min(found.wakeAt, due);
    }
    return found;
  }

  get #groups(): Groups {
    const { plan, ledger } = this.#host.run;
    if (this.#grouped?.plan !== plan) this.#grouped = { plan, groups: groupTasks(plan, ledger.source!.storage) };
    return this.#grouped.groups;
  }

  #list(name: string, record: SharedRecord): void {
    const kind = podKind(record);
    this.#byKind.set(kind, (this.#byKind.get(kind) ?? new Set<string>()).add(name));
  }

  /** Before its record is dropped. */
  forget(name: string, record: SharedRecord): void {
    const names = this.#byKind.get(podKind(record));
    if (names?.delete(name) && names.size === 0) this.#byKind.delete(podKind(record));
    this.#idleSince.delete(name);
  }

  #namesOf(kind: string): string[] {
    return [...(this.#byKind.get(kind) ?? [])];
  }

  #loadOf({ task, partition }: UnitRef): number {
    return this.#host.run.ledger.unit(task, partition).launch!.load;
  }

  #takesWork(name: string): boolean {
    const pods = [...(this.#cache.jobs.get(name)?.pods.values() ?? [])];
    const ending = pods.some(
      (pod) => !isAtWork(pod) || pod.disturbance || containerIn(pod, AGENT_CONTAINER)?.state === 'ended',
    );
    return !ending && !this.#jobs.record(name).pods?.[0]?.stop && !this.#jobs.get(name)!.dispatcher!.exited;
  }

  #openPods(kind: string): Filling[] {
    return this.#namesOf(kind)
      .filter((name) => this.#takesWork(name))
      .map((name) => {
        const record = this.#jobs.record(name) as SharedRecord;
        const units = heldUnits(record);
        return {
          name,
          record,
          units,
          attempts: units.length,
          load: units.reduce((sum, unit) => sum + this.#loadOf(unit), 0),
        };
      });
  }

  /** Where a stage keeps files on a pod's disk, all of one partition's tasks go to the pod that has begun it. */
  #podOfLane({ task: { stage }, partition, localInputs }: AttemptSpec, pods: Filling[]): Filling | undefined {
    if (!stage.keepsFiles || pods.length === 0) return undefined;
    const holding = pods.find(({ name }) => localInputs.some(({ holder }) => holder === name));
    if (holding || localInputs.length > 0) return holding;
    const { ledger, plan } = this.#host.run;
    const holders = new Set(stage.tasks.map(({ name }) => ledger.unit(name, partition).output?.holder));
    const inLane = (unit: UnitRef): boolean =>
      unit.partition === partition && plan.byName.get(unit.task)?.stage === stage;
    return pods.find(({ name, units }) => holders.has(name) || units.some(inLane));
  }

  #create(first: AttemptSpec, record: SharedRecord): Filling {
    const spec = { first, slots: record.lane ? 1 : SLOTS, usesStore: this.#groups.of.get(first.task)!.usesStore };
    const { name } = this.#jobs.add(first.task.stage.name, record, (job, settings) => sharedJob(job, spec, settings));
    this.#list(name, record);
    return { name, record, units: [], attempts: 0, load: 0 };
  }
}
