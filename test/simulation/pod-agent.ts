/** A model of what runs inside a pod: tasks, `fetch`, `publish` and the runner, by src/workload/protocol.ts. */
import { parseRanges } from '../../src/api/ranges.ts';
import { PATHS, type Commit, type RunnerOrder, type RunnerUnit, type Source } from '../../src/protocol/work.ts';
import { INDEX_ANNOTATION } from '../../src/executors/job/status/observed.ts';
import type { ApiServer } from './api-server.ts';
import type { Timeline } from './timeline.ts';
import type { Execution, Truth } from './truth.ts';

type Exit = (code: number, message?: string) => void;
type Files = Record<string, string>;

const base64 = (text: string): string => Buffer.from(text).toString('base64');

export class PodAgent {
  readonly #time: Timeline;
  readonly #server: ApiServer;
  readonly #truth: Truth;
  readonly #pod: any;
  readonly #log: (container: string, line: string) => void;
  /** The scratch volume: a text for each folder. */
  readonly #work = new Map<string, string>();
  readonly #executions: Execution[] = [];
  #signalled = false;
  #killed = false;

  constructor(
    time: Timeline,
    server: ApiServer,
    truth: Truth,
    pod: any,
    log: (container: string, line: string) => void,
  ) {
    this.#time = time;
    this.#server = server;
    this.#truth = truth;
    this.#pod = pod;
    this.#log = log;
  }

  signal(): void {
    this.#signalled = true;
  }

  kill(): void {
    this.#killed = true;
    for (const execution of this.#executions) execution.running = false;
  }

  run(container: any, exit: Exit): void {
    const env: Record<string, string> = {};
    for (const { name, value } of container.env ?? [])
      env[name] = value?.replaceAll('$$', '$') ?? this.#pod.metadata.annotations[INDEX_ANNOTATION];
    const partition = Number(env.DAGJOB_PARTITION);
    if (container.name === 'tasks') return this.#runner(this.#order('runner.json'), exit);
    if (container.command[0] === 'true') return this.#later(50, () => exit(0));
    if (!container.name.startsWith('dagjob-')) return this.#task(container, env, exit);
    const order = this.#order(container.command.at(-1).split('/').at(-1));
    this.#later(500, () => {
      const report = container.name.includes('fetch')
        ? this.#fetchStep(order, partition)
        : this.#publishStep(order, partition);
      this.#log(container.name, JSON.stringify(report));
      // A long report is only in the log.
      exit('failure' in report ? 1 : 0, this.#time.chance(0.7) ? JSON.stringify(report) : undefined);
    });
  }

  #later(most: number, action: () => void): void {
    this.#time.after(this.#time.between(1, most), () => this.#killed || this.#signalled || action());
  }

  #order(file: string): any {
    const { downwardAPI, configMap } = this.#pod.spec.volumes.find(({ name }: any) => name === 'dagjob-payload');
    if (configMap) return JSON.parse(this.#server.get('configmaps', configMap.name).data[file]);
    const { fieldPath } = downwardAPI.items.find(({ path }: any) => path === file).fieldRef;
    return JSON.parse(this.#pod.metadata.annotations[fieldPath.split("'")[1]]);
  }

  #execute(env: Record<string, string>, files: Files, end: (execution: Execution) => void): Execution {
    const execution = this.#truth.start(this.#pod.metadata.name, env, files);
    this.#executions.push(execution);
    if (env.BEHAVIOUR !== 'hang') this.#later(3000, () => end(this.#truth.end(execution)));
    return execution;
  }

  #fetch(sources: Source[], partition: number): { files: Files } | { failure: object } {
    const files: Files = {};
    const missing: object[] = [];
    for (const { parent, layout, outputs } of sources) {
      const found: Files = {};
      for (const { key, partitions } of outputs) {
        for (const at of parseRanges(partitions).filter((one) => layout !== 'same' || one === partition)) {
          const content = this.#truth.store.get(key.replace('{}', `${at}`));
          if (content === undefined) missing.push({ parent, partitions: `${at}` });
          else found[at] = content;
        }
      }
      files[parent] = Object.values(found).join();
    }
    return missing.length > 0 ? { failure: { reason: 'FilesLost', message: 'files are gone', missing } } : { files };
  }

  #commit(commit: Commit | undefined, execution: Execution): object {
    if (commit && this.#truth.storeIsDown)
      return { failure: { reason: 'StorageFailed', message: 'the store is down' } };
    if (commit) this.#truth.commit(execution, commit.key.replace('{}', `${execution.partition}`));
    execution.complete = true;
    return { result: base64(`${execution.value}\n`), digest: commit?.digest ? execution.value : undefined };
  }

  #fetchStep({ task, sources }: any, partition: number): object {
    const fetched = this.#fetch(sources, partition);
    if ('failure' in fetched) return fetched;
    for (const [parent, content] of Object.entries(fetched.files)) this.#work.set(`in/${task}/${parent}`, content);
    return {};
  }

  #publishStep({ task, commit }: any, partition: number): object {
    return this.#commit(
      commit,
      this.#executions.find((one) => one.task === task && one.partition === partition)!,
    );
  }

  #task(container: any, env: Record<string, string>, exit: Exit): void {
    const files: Files = {};
    for (const { mountPath, subPath } of container.volumeMounts) {
      if (mountPath.startsWith(`${PATHS.in}/`))
        files[mountPath.split('/').at(-1)] = this.#work.get(subPath) ?? 'never written';
    }
    this.#execute(env, files, (execution) => {
      this.#log(container.name, 'a line of the log');
      if (!execution.succeeded) return exit(1);
      this.#work.set(`out/${execution.task}`, execution.value);
      execution.complete = env.DAGJOB_RESULT === '/dev/termination-log';
      exit(0, execution.complete ? `${execution.value}\n` : undefined);
    });
  }

  #runner(order: RunnerOrder, exit: Exit): void {
    const report = (line: object): void => this.#log('dagjob-agent', JSON.stringify(line));
    const states = new Map<RunnerUnit, string>(order.units.map((unit) => [unit, 'waiting']));
    const unitOf = (task: string, partition: number) =>
      order.units.find((unit) => unit.task === task && unit.partition === partition);
    const running = (task?: string): number =>
      order.units.filter((unit) => states.get(unit) === 'running' && (task ?? unit.task) === unit.task).length;

    const pump = (): void => {
      for (const unit of order.units) {
        const { task: name, partition } = unit;
        const task = order.tasks.find((one) => one.name === name)!;
        const local = task.parents.filter((parent) => unitOf(parent.name, partition));
        if (
          states.get(unit) !== 'waiting' ||
          local.some((parent) => states.get(unitOf(parent.name, partition)!) !== 'succeeded')
        )
          continue;
        if (running() >= order.slots || running(name) >= (task.slots ?? Infinity)) continue;
        states.set(unit, 'running');
        report({ event: 'started', task: name, partition, at: this.#time.now });
        const end = (outcome: object): void => {
          states.set(unit, 'failure' in outcome ? 'failed' : 'succeeded');
          report({ event: 'ended', task: name, partition, at: this.#time.now, ...outcome });
          pump();
        };
        const fetched = this.#fetch(
          task.sources.filter(({ parent }) => !unitOf(parent, partition)),
          partition,
        );
        if ('failure' in fetched) {
          this.#later(100, () => end(fetched));
          continue;
        }
        for (const parent of local)
          if (parent.files) fetched.files[parent.name] = this.#work.get(`${parent.name}/${partition}`)!;
        const own = Object.fromEntries(task.env.map(({ name, value }) => [name, value]));
        const env = { ...task.variables, ...unit.variables, ...own, DAGJOB_PARTITION: `${partition}` };
        const started = this.#execute(env, fetched.files, (execution) => {
          this.#work.set(`${name}/${partition}`, execution.value);
          end(
            execution.succeeded
              ? this.#commit(unit.commit, execution)
              : { failure: { reason: 'Error', message: 'failed', exitCode: 1 } },
          );
        });
        if (own.BEHAVIOUR !== 'hang') continue;
        this.#time.after(task.timeoutMs!, () =>
          this.#later(1, () => {
            this.#truth.end(started);
            end({ failure: { reason: 'Timeout', message: 'timed out' } });
          }),
        );
      }
      if (running() > 0) return;
      report({ event: 'done' });
      this.#later(100, () => exit(0));
    };
    this.#later(300, pump);
  }
}
