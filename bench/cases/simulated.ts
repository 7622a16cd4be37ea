/** The real control plane, with nodes that finish pods at once. */
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import pMap from 'p-map';
import { LABELS } from '../../src/api/names.ts';
import type { DagJob } from '../../src/api/objects.ts';
import { DAG_JOBS, JOBS, PODS } from '../../src/kube/resources.ts';
import type { Case, Sample, Trial } from '../case.ts';
import { dagJob, type Engine, type Mode, newName, specOf, tekton, type Work } from '../engines.ts';
import { chain, diamond, type Graph, lattice, range } from '../graphs.ts';
import { leader, memoryMib, metered, operatorMetrics, seriesOf, SYSTEM, total } from '../meters.ts';
import { sightings } from '../sightings.ts';
import { FOR_EVER } from '../simulated/attempts.ts';
import { SIMULATED, SimulatedNodes } from '../simulated/nodes.ts';
import { NAMESPACE, type Site, until } from '../site.ts';
import { median, quantile } from '../statistics.ts';

const STILL_MS = 10_000;

export function simulatedWork(graph: Graph, command = ['true']): Work {
  return { graph, command, placement: SIMULATED };
}

export function onSimulatedNodes(measure: (trial: Trial, nodes: SimulatedNodes) => Promise<Sample>): Case['measure'] {
  return async (trial) => {
    await using nodes = await SimulatedNodes.start(trial.site);
    return { ...(await measure(trial, nodes)), pods: nodes.kubelet.podCount };
  };
}

async function together(trial: Trial, engine: Engine, graph: Graph, count: number): Promise<Sample> {
  using run = await engine(trial);
  const sample = await metered(trial, () => Promise.all(range(count).map(() => run(simulatedWork(graph)))));
  return { ...sample, perMinute: (60 * count) / sample.seconds! };
}

function throughput(name: string, graph: Graph, modes: Record<string, Mode> = {}): Case[] {
  const measure = (engine: Engine): Case['measure'] =>
    onSimulatedNodes((trial) => together(trial, engine, graph, trial.size(500)));
  return [
    { name: `throughput/${name}`, measure: measure(dagJob()) },
    ...Object.entries(modes).map(([how, mode]) => ({
      name: `throughput/${name}-${how}`,
      measure: measure(dagJob(mode)),
    })),
    { name: `throughput/${name}-tekton`, once: true, needsTekton: true, measure: measure(tekton()) },
  ];
}

async function schedulingDelay(trial: Trial): Promise<Sample> {
  const read = await operatorMetrics(trial.site);
  const histogram = async (): Promise<number[][]> =>
    seriesOf(await read(), 'dagjob_scheduling_delay_seconds_bucket').map(({ labels, value }) => [
      Number(labels.le!.replace('Inf', 'Infinity')),
      value,
    ]);
  const before = await histogram();
  const sample = await together(trial, dagJob({ fusion: 'none' }), chain(5), trial.size(100));
  const buckets = (await histogram()).map(([bound, count], at) => ({ bound: bound!, count: count! - before[at]![1]! }));
  assert.ok(buckets.at(-1)!.count >= 4 * trial.size(100), `only ${buckets.at(-1)!.count} delays were recorded`);
  return { ...sample, p95Ms: 1000 * quantile(0.95, buckets) };
}

/** Applies a run of one task every few seconds until `huge` ends, and gives the seconds until each one's pod ran. */
async function smallRunsDuring(trial: Trial, nodes: SimulatedNodes, huge: Promise<unknown>): Promise<number[]> {
  const ended = huge.then(() => 'ended');
  const waits: number[] = [];
  for (let pause = 200; (await Promise.race([ended, sleep(pause)])) !== 'ended'; pause = 3000) {
    const [name, start] = [newName(), performance.now()];
    const started = new Promise<void>((resolve, reject) => {
      nodes.kubelet.onStart = ({ metadata }) => metadata!.labels![LABELS.run] === name && resolve();
      trial.signal.addEventListener('abort', reject);
    });
    const small = { metadata: { name }, spec: specOf(simulatedWork(chain(1))) };
    await Promise.all([started, trial.site.kube.create(DAG_JOBS, NAMESPACE, small)]);
    waits.push((performance.now() - start) / 1000);
  }
  return waits;
}

/** A huge run, and one of a tenth of its size. The first also shows how small runs fare beside it. */
function scaling(name: string, mode: Mode, graphOf: (trial: Trial, share: number) => Graph): Case[] {
  const measure = (share: number): Case['measure'] =>
    onSimulatedNodes(async (trial, nodes) => {
      using run = await dagJob(mode)(trial);
      const graph = graphOf(trial, share);
      let waits = Promise.resolve<number[]>([]);
      const sample = await metered(trial, () => {
        const huge = run(simulatedWork(graph));
        if (share === 1) (waits = smallRunsDuring(trial, nodes, huge)).catch(() => {});
        return huge;
      });
      const units = graph.reduce((sum, { partitions = 1 }) => sum + partitions, 0);
      const small = await waits;
      return {
        ...sample,
        cpuMsEach: (1000 * sample['cpu:operator']!) / units,
        ...(small.length > 0 && { smallSlowest: Math.max(...small), smallMedian: median(small) }),
      };
    });
  return [
    { name: `huge/${name}-tenth`, measure: measure(0.1) },
    { name: `huge/${name}`, measure: measure(1) },
  ];
}

/** What the operator does while nothing happens. */
async function standStill(site: Site): Promise<Sample> {
  const read = await operatorMetrics(site);
  const writes = (metrics: string): number =>
    total(metrics, 'dagjob_api_requests_total', ({ method, resource }) => method !== 'GET' && resource !== 'leases');
  const cpu = (metrics: string): number => total(metrics, 'process_cpu_seconds_total');
  const before = await read();
  await sleep(STILL_MS);
  const after = await read();
  return {
    stillWrites: writes(after) - writes(before),
    stillCpu: cpu(after) - cpu(before),
    memoryMib: memoryMib(after),
  };
}

async function freshAndIdle({ site, signal }: Trial): Promise<Sample> {
  type Replica = { metadata: { name: string }; status: { containerStatuses?: { ready: boolean }[] } };
  const labelSelector = 'app.kubernetes.io/name=dagjob';
  const replicas = (): Promise<Replica[]> => site.kube.list(PODS, SYSTEM, { labelSelector });
  const old = (await replicas()).map(({ metadata }) => metadata.name);
  await site.kube.deleteAll(PODS, SYSTEM, labelSelector);
  await until(async () => {
    const holder = await leader(site);
    const pod = (await replicas()).find(({ metadata }) => metadata.name === holder);
    return pod?.status.containerStatuses?.[0]?.ready && !old.includes(pod.metadata.name);
  }, signal);
  return standStill(site);
}

/** Starts runs whose first task never ends. `check` is called while they all wait. */
async function liveRuns(trial: Trial, count: number, graph: Graph, mode?: Mode, check?: () => void): Promise<Sample> {
  const { site } = trial;
  using running = await sightings<DagJob>(
    trial,
    DAG_JOBS,
    ({ metadata, status }) => status?.tasks?.t0?.phase === 'Running' && metadata.name,
  );
  const spec = specOf(simulatedWork(graph, FOR_EVER), mode);
  const start = async (name: string): Promise<void> => {
    await site.kube.create(DAG_JOBS, NAMESPACE, { metadata: { name }, spec }, { metadataOnly: true });
    await running(name);
  };
  try {
    const work = (): Promise<unknown> => Promise.all(range(count).map(() => start(newName())));
    const sample = await metered(trial, work, () => sleep(2000));
    const still = await standStill(site);
    check?.();
    return { ...sample, ...still, memoryMib: Math.max(sample.memoryMib!, still.memoryMib!) };
  } finally {
    // Otherwise the operator would replace the pods that are cleared away.
    for (const kind of [DAG_JOBS, JOBS]) await site.deleteAll(kind);
  }
}

function liveLinks(trial: Trial, { kubelet }: SimulatedNodes): Promise<Sample> {
  const count = trial.size(500);
  return liveRuns(trial, count, diamond(), { fusion: 'container' }, () => {
    const links = [...kubelet.agents.values()].filter(({ linked }) => linked).length;
    assert.equal(links, count, `${links} of ${count} pods have an open link`);
  });
}

/** Compares the operator's memory over the last fifth of the runs with that over the second, when it has warmed up. */
async function churn(trial: Trial): Promise<Sample> {
  const { site, size } = trial;
  using run = await dagJob()(trial);
  const read = await operatorMetrics(site);
  const count = size(10_000);
  const memory = range(5).map((): number[] => []);
  const runAndDelete = async (at: number): Promise<void> => {
    const name = newName();
    await run(simulatedWork(chain(1)), name);
    await site.kube.delete(DAG_JOBS, NAMESPACE, name);
    if (at % Math.ceil(count / 100) === 0) memory[Math.floor((5 * at) / count)]!.push(memoryMib(await read()));
  };
  const work = (): Promise<unknown> => pMap(range(count), runAndDelete, { concurrency: 100 });
  const sample = await metered(trial, work, () => sleep(0));
  return { ...sample, earlyMib: median(memory[1]!), lateMib: median(memory[4]!) };
}

export const IDLE: Case = { name: 'memory/idle', measure: freshAndIdle };

export const CHURN: Case = { name: 'memory/churn', once: true, measure: onSimulatedNodes(churn) };

export const SIMULATED_CASES: Case[] = [
  {
    name: 'memory/live',
    once: true,
    measure: onSimulatedNodes((trial) => liveRuns(trial, trial.size(1000), diamond())),
  },
  { name: 'memory/links', once: true, measure: onSimulatedNodes(liveLinks) },
  { name: 'delay', measure: onSimulatedNodes(schedulingDelay) },
  ...throughput('chains', chain(5), { pure: { pure: true }, container: { fusion: 'container' } }),
  ...throughput('diamonds', diamond()),
  ...scaling('tasks', { pure: true }, ({ size }, share) => lattice(size(100 * share))),
  ...scaling('partitions', { fusion: 'container' }, ({ size }, share) => [
    { name: 'each', partitions: size(100_000 * share) },
  ]),
];
