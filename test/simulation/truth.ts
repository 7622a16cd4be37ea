/** What really ran, kept apart from anything that the operator says. Each start is checked against the guarantees. */
import { alwaysFails, type Expectation, valueOf } from './interpreter.ts';
import { behaviourOf, KEY_LIMIT } from './scenario.ts';
import type { Timeline } from './timeline.ts';

export interface Execution {
  run: string;
  task: string;
  partition: number;
  pod: string;
  behaviour: string;
  value: string;
  /** How many times the user had asked for work to be done again. */
  asked: number;
  running: boolean;
  succeeded?: boolean;
  /** It succeeded, and its files and result have been handed over. */
  complete?: boolean;
  key?: string;
  /** A saved status says that it succeeded. */
  recorded?: boolean;
}

export interface RunTruth {
  /** One for each valid spec that it has had. */
  expectations: Expectation[];
  /** The tasks that the user's edits and retries may have reached, one set for each. */
  asks: Set<string>[];
  /** An ask is open until the run is seen to have acted on it, and then finished. */
  settledAsks: number;
  approved: Set<string>;
  /** The tasks that may fail through no fault of theirs: their files, or their pod with its outcome, were lost. */
  bereft: Set<string>;
}

export class Truth {
  readonly runs = new Map<string, RunTruth>();
  readonly executions: Execution[] = [];
  readonly store = new Map<string, string>();
  /** Pods that something other than their own work put an end to. */
  readonly disturbed = new Set<string>();
  readonly deleted = new Set<string>();
  storeIsDown = false;
  violation: string | undefined;
  readonly #time: Timeline;

  constructor(time: Timeline) {
    this.#time = time;
  }

  violate(message: string): void {
    this.violation ??= message;
  }

  of(run: string, task: string, partition: number): Execution[] {
    return this.executions.filter((one) => one.run === run && one.task === task && one.partition === partition);
  }

  start(pod: string, env: Record<string, string>, files: Record<string, string>): Execution {
    const { DAGJOB_RUN: run, DAGJOB_TASK: task, BEHAVIOUR: behaviour } = env;
    const partition = Number(env.DAGJOB_PARTITION);
    const value = valueOf(task, env.VERSION, partition, [env.DAGJOB_ITEM, env.READ], files);
    const execution = {
      run,
      task,
      partition,
      pod,
      behaviour,
      value,
      asked: this.runs.get(run)!.settledAsks,
      running: true,
    };
    this.#time.trace(`start ${run} ${task}[${partition}] in ${pod}`);
    const problem = this.#orderProblem(execution) ?? this.#repeatProblem(execution);
    this.executions.push(execution);
    const broken = problem ?? this.#limitProblem(execution);
    if (broken) this.violate(`${run} ${task}[${partition}] ${broken}`);
    return execution;
  }

  end(execution: Execution): Execution {
    const { run, task, partition, behaviour } = execution;
    const flakes =
      behaviour === 'flaky' && this.of(run, task, partition).every(({ succeeded }) => succeeded === undefined);
    this.#time.trace(`end ${run} ${task}[${partition}]`);
    return Object.assign(execution, { running: false, succeeded: !flakes && !alwaysFails(behaviour, partition) });
  }

  /** A Job's second pod may take the place, and the key, of a first that was lost before anyone saw it. */
  commit(execution: Execution, key: string): void {
    if (this.executions.some((other) => other.key === key && (other.recorded || !this.disturbed.has(other.pod))))
      this.violate(`guarantee 5: two attempts wrote ${key}`);
    execution.key = key;
    this.store.set(key, execution.value);
  }

  loseFiles(key: string): void {
    this.store.delete(key);
    const { task } = this.executions.findLast((one) => one.key === key)!;
    // Through the cache, another run may have them too.
    for (const { expectations, bereft } of this.runs.values())
      for (const { from, to } of expectations[0].spec.edges) if (from === task) bereft.add(to);
  }

  /** A pod has left the API server, with what it had to say of these tasks. */
  losePod(pod: string, run: string, tasks: string[]): void {
    this.deleted.add(pod);
    for (const task of tasks) this.runs.get(run)!.bereft.add(task);
  }

  /** Whether a loss above it may have changed what the task is given, or whether it runs. */
  #isBelowLoss(run: string, task: string): boolean {
    const { expectations, bereft } = this.runs.get(run)!;
    const { edges, finally: last } = expectations[0].spec;
    if (last?.[0].name === task) return bereft.size > 0;
    return edges.some(({ from, to }: any) => to === task && (bereft.has(from) || this.#isBelowLoss(run, from)));
  }

  /** Guarantee 1: under some spec that the run has had, it should run, and its parents have really come to their ends. */
  #orderProblem({ run, task, partition, value }: Execution): string | undefined {
    const { expectations, approved } = this.runs.get(run)!;
    const fits = ({ spec, tasks }: Expectation): boolean => {
      const definition = spec.tasks.find(({ name }: any) => name === task);
      if (!definition)
        return !this.executions.some((other) => other.run === run && other.running && other.task !== task);
      const expected = tasks.get(task)!.units?.[partition];
      if (!expected || expected.phase === 'Skipped' || (definition.approval && !approved.has(task))) return false;
      if (expected.phase === 'Succeeded' && expected.value !== value) return false;
      return spec.edges.every(({ from, to, type }: any) => {
        const parent = spec.tasks.find(({ name }: any) => name === from);
        if (to !== task || parent.cache || behaviourOf(parent) === 'unstartable' || definition.cache) return true;
        return (tasks.get(from)!.units ?? []).every((unit, at) => {
          if (unit.phase === 'Skipped' || (type === 'narrow' && at !== partition)) return true;
          return this.of(run, from, at).some((one) =>
            unit.phase === 'Succeeded' ? one.complete && one.value === unit.value : !one.running,
          );
        });
      });
    };
    // Only a trigger, a tolerance or a narrow edge from another partition lets a task start below one that has failed.
    const { tasks, edges } = expectations[0].spec;
    const readsAllOfNarrowParent = ({ name, inputs }: any) =>
      edges.some(
        ({ from, to, type }: any) => to === name && type === 'narrow' && inputs?.READ === `tasks.${from}.results`,
      );
    const lenient = tasks.some((one: any) => one.trigger ?? one.tolerateFailures ?? readsAllOfNarrowParent(one));
    return expectations.some(fits) || (lenient && this.#isBelowLoss(run, task))
      ? undefined
      : 'broke guarantee 1 or 5: it started too early, or with the wrong inputs';
  }

  /** Guarantees 3 and 4. */
  #repeatProblem({ run, task, partition }: Execution): string | undefined {
    const earlier = this.of(run, task, partition);
    if (earlier.some(({ running }) => running)) return 'broke guarantee 4: an earlier attempt is running';
    const last = earlier.at(-1);
    if (!last?.complete) return undefined;
    const { asks, expectations, bereft } = this.runs.get(run)!;
    // Any retry or edit also runs again what has failed for a loss, and what follows it.
    const lost = bereft.has(task) || this.#isBelowLoss(run, task);
    const asked = asks.slice(last.asked).some((reach) => lost || reach.has(task));
    const { pure, files, cache } = expectations[0].spec.tasks.find(({ name }: any) => name === task) ?? {};
    // Files on a pod's disk are as good as gone once an edit, or a kill for memory, sends their taker elsewhere.
    const filesGone = files && !this.store.has(last.key ?? '');
    const repeatable = (pure || cache) && (filesGone || this.deleted.has(last.pod) || this.#isBelowLoss(run, task));
    const unseen = !last.recorded && this.disturbed.has(last.pod);
    return asked || repeatable || unseen ? undefined : 'broke guarantee 3: it had succeeded';
  }

  #limitProblem({ run, task }: Execution): string | undefined {
    const running = this.executions.filter((one) => one.running);
    const specOf = (name: string): any => this.runs.get(name)!.expectations[0].spec;
    const definitionOf = (one: Pick<Execution, 'run' | 'task'>): any =>
      specOf(one.run).tasks.find(({ name }: any) => name === one.task);
    const own = running.filter((one) => one.run === run);
    if (own.length > (specOf(run).parallelism ?? Infinity)) return "is over the run's parallelism";
    if (own.filter((one) => one.task === task).length > (definitionOf({ run, task })?.parallelism ?? Infinity))
      return 'is over its parallelism';
    if (running.filter((one) => definitionOf(one)?.concurrency).length > KEY_LIMIT)
      return 'is over the limit of its key';
    const holders = new Set(running.filter((one) => specOf(one.run).concurrency).map((one) => one.run));
    return holders.size > 1 ? "is over the limit of its run's key" : undefined;
  }
}
