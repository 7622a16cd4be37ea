/** The ways of running a graph. Each returns at the final status, and throws unless every task succeeded. */
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import type { DagJobStatus } from '../src/api/status.ts';
import { DAG_JOBS, JOBS, PODS, type Resource } from '../src/kube/resources.ts';
import type { Trial } from './case.ts';
import { type Edge, type Graph, narrowed, unrolled } from './graphs.ts';
import { sightings } from './sightings.ts';
import { NAMESPACE, PIPELINE_RUNS } from './site.ts';

export const IMAGE = { image: 'busybox:1.35', imagePullPolicy: 'IfNotPresent' };
/** DagJob's pods have neither, so no baseline pays for them. */
export const LIGHT_POD = { automountServiceAccountToken: false, enableServiceLinks: false };

export interface Work {
  graph: Graph;
  /** What every task runs. */
  command: string[];
  /** Pod settings that choose a node. */
  placement?: object;
  /** The requests and limits of every task. */
  resources?: object;
}

/** What a run's author asks for, beyond the defaults. */
export interface Mode {
  fusion?: 'none' | 'container';
  /** Every task is `pure`, and the edges along chains are narrow. */
  pure?: boolean;
}

export type Runner<Input, Outcome = unknown> = ((input: Input, name?: string) => Promise<Outcome>) & Disposable;
/** Starts watching, so that a run's time includes none of that. */
export type Engine<Input = Work> = (trial: Trial) => Promise<Runner<Input>>;

export type Spec = { tasks: Graph; edges?: Edge[]; defaults: object } & Record<string, unknown>;
type Condition = { type: string; status: string; message?: string };
type Seen<Status> = { metadata: { name: string }; status?: Status };
type Conditions = { conditions?: Condition[] };
type PipelineRunStatus = Conditions & { results?: { value: unknown }[] };

export function newName(): string {
  return `r${randomBytes(5).toString('hex')}`;
}

/** Creates an object, and gives its status once `ended` holds for it. */
async function creator<Status>(
  trial: Trial,
  resource: Resource,
  ended: (status: Status) => unknown,
): Promise<Runner<object, Status>> {
  const seen = await sightings<Seen<Status>>(
    trial,
    resource,
    ({ metadata, status }) => Boolean(status && ended(status)) && metadata.name,
  );
  const run = async (spec: object, name = newName()): Promise<Status> => {
    await trial.site.kube.create(resource, NAMESPACE, { metadata: { name }, spec }, { metadataOnly: true });
    return (await seen(name)).status!;
  };
  return runner(seen, run);
}

export function runner<Input, Outcome>(
  watch: Disposable,
  run: (input: Input, name?: string) => Promise<Outcome>,
): Runner<Input, Outcome> {
  return Object.assign(run, { [Symbol.dispose]: () => watch[Symbol.dispose]() });
}

export function withMode(spec: Spec, { fusion, pure }: Mode): Spec {
  if (!pure) return { ...spec, fusion };
  const { tasks, edges } = narrowed(spec.tasks);
  return { ...spec, fusion, defaults: { ...spec.defaults, pure }, tasks, edges: [...(spec.edges ?? []), ...edges] };
}

export function specOf({ graph, command, placement, resources }: Work, mode: Mode = {}): Spec {
  return withMode({ defaults: { ...IMAGE, command, resources, pod: placement }, tasks: graph }, mode);
}

export async function dagJobs(trial: Trial): Promise<Runner<Spec, DagJobStatus>> {
  const run = await creator<DagJobStatus>(trial, DAG_JOBS, ({ phase = '' }) =>
    ['Succeeded', 'Failed', 'Cancelled', 'Invalid'].includes(phase),
  );
  return runner(run, async (spec, name) => {
    const status = await run(spec, name);
    assert.equal(status.phase, 'Succeeded', `the run is ${status.phase}: ${status.message}`);
    assert.equal(status.progress, `${spec.tasks.length}/${spec.tasks.length}`);
    for (const { name, partitions } of spec.tasks) {
      const task = status.tasks?.[name];
      if (!task && status.truncated) continue;
      assert.equal(task?.phase, 'Succeeded', `task ${name} is ${task?.phase}`);
      if (partitions) assert.equal(task.partitions?.succeeded, `0-${partitions - 1}`);
    }
    return status;
  });
}

export function dagJob(mode?: Mode): Engine {
  return async (trial) => {
    const run = await dagJobs(trial);
    return runner(run, (work, name) => run(specOf(work, mode), name));
  };
}

/** `tasks` is how many of the pipeline's tasks must have run. */
export async function pipelineRuns(trial: Trial): Promise<Runner<{ spec: object; tasks: number }, PipelineRunStatus>> {
  const run = await creator<PipelineRunStatus>(trial, PIPELINE_RUNS, ({ conditions }) =>
    conditions?.some(({ status }) => status !== 'Unknown'),
  );
  return runner(run, async ({ spec, tasks }) => {
    const status = await run(spec);
    const { status: succeeded, message = '' } = status.conditions![0]!;
    assert.equal(succeeded, 'True', message);
    assert.match(message, new RegExp(`^Tasks Completed: ${tasks} .*Skipped: 0`));
    return status;
  });
}

/** With `merged`, a chain becomes the steps of one Task. */
export function tekton({ merged = false } = {}): Engine {
  return async (trial) => {
    const run = await pipelineRuns(trial);
    return runner(run, async ({ graph, command, placement, resources }) => {
      const step = ({ name }: { name: string }): object => ({ name, ...IMAGE, command, computeResources: resources });
      const tasks = merged
        ? [{ name: 'all', taskSpec: { steps: graph.map(step) } }]
        : unrolled(graph).map((task) => ({
            name: task.name,
            runAfter: task.dependsOn,
            taskSpec: { steps: [step(task)] },
          }));
      const taskRunTemplate = { podTemplate: { ...LIGHT_POD, ...placement } };
      await run({ spec: { pipelineSpec: { tasks }, taskRunTemplate }, tasks: tasks.length });
    });
  };
}

function podSpec({ command, resources }: Work): object {
  return { ...LIGHT_POD, restartPolicy: 'Never', containers: [{ name: 'task', ...IMAGE, command, resources }] };
}

/** Starts each task as soon as its parents have ended. */
async function eachInOrder(graph: Graph, runTask: (partitions?: number) => Promise<void>): Promise<void> {
  const ends = new Map<string, Promise<void>>();
  for (const { name, dependsOn = [], partitions } of graph) {
    const parents = Promise.all(dependsOn.map((parent) => ends.get(parent)!));
    ends.set(
      name,
      parents.then(() => runTask(partitions)),
    );
  }
  await Promise.all(ends.values());
}

export const barePods: Engine = async (trial) => {
  const run = await creator<{ phase: string }>(trial, PODS, ({ phase }) => phase === 'Succeeded' || phase === 'Failed');
  return runner(run, (work) =>
    eachInOrder(unrolled(work.graph), async () => assert.equal((await run(podSpec(work))).phase, 'Succeeded')),
  );
};

/** With `indexed`, a task's partitions are one Indexed Job with that many pods at a time. */
export function jobs({ indexed = 0 } = {}): Engine {
  return async (trial) => {
    const run = await creator<Conditions & { succeeded?: number }>(trial, JOBS, ({ conditions }) =>
      conditions?.some(({ type, status }) => status === 'True' && (type === 'Complete' || type === 'Failed')),
    );
    return runner(run, (work) =>
      eachInOrder(indexed ? work.graph : unrolled(work.graph), async (completions) => {
        const indexes = completions ? { completionMode: 'Indexed', completions, parallelism: indexed } : {};
        const { succeeded } = await run({ ...indexes, backoffLimit: 0, template: { spec: podSpec(work) } });
        assert.equal(succeeded, completions ?? 1);
      }),
    );
  };
}
