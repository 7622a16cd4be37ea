/** Nodes with no containers behind them. A pod succeeds at once, unless its command is `FOR_EVER`. */
import { once } from 'node:events';
import { createServer, type Server } from 'node:https';
import { type AddressInfo, connect as connectTo } from 'node:net';
import type { V1ConfigMap, V1Container, V1Pod, V1PodStatus } from '@kubernetes/client-node';
import { ApiError } from '../src/kube/errors.ts';
import { Informer } from '../src/kube/informer.ts';
import { CONFIG_MAPS, LEASES, PODS } from '../src/kube/resources.ts';
import { PAYLOAD_VOLUME } from '../src/executors/job/manifests/payload.ts';
import { AGENT_CONTAINER, type RunnerOrder, type RunnerReport } from '../src/protocol/work.ts';
import { output } from '../test/e2e/harness/commands.ts';
import { range } from './graphs.ts';
import { connect, NAMESPACE, type Site } from './site.ts';

const KEY = 'bench.dagjob.dev/simulated';
const NAMES = range(2).map((at) => `simulated-${at}`);

export const SIMULATED = { nodeSelector: { [KEY]: 'true' }, tolerations: [{ key: KEY, operator: 'Exists' }] };
export const FOR_EVER = ['sleep', 'infinity'];

function node(name: string, address: string, port: number): object {
  const capacity = { cpu: '1000', memory: '10Ti', pods: '100000' };
  const now = new Date().toISOString();
  return {
    metadata: { name, labels: { [KEY]: 'true', 'kubernetes.io/hostname': name, 'kubernetes.io/os': 'linux' } },
    spec: { taints: [{ key: KEY, effect: 'NoSchedule' }] },
    status: {
      capacity,
      allocatable: capacity,
      addresses: [{ type: 'InternalIP', address }],
      daemonEndpoints: { kubeletEndpoint: { Port: port } },
      conditions: [{ type: 'Ready', status: 'True', lastHeartbeatTime: now, lastTransitionTime: now }],
    },
  };
}

function statusOf({ spec }: V1Pod): V1PodStatus {
  const now = new Date();
  const runs = spec!.containers[0]!.command?.join() === FOR_EVER.join();
  const state = runs
    ? { running: { startedAt: now } }
    : { terminated: { exitCode: 0, reason: 'Completed', startedAt: now, finishedAt: now } };
  const statuses = (containers: V1Container[] | undefined): V1PodStatus['containerStatuses'] =>
    containers?.map(({ name, image = '' }) => ({ name, image, imageID: image, ready: runs, restartCount: 0, state }));
  return {
    phase: runs ? 'Running' : 'Succeeded',
    startTime: now,
    initContainerStatuses: statuses(spec!.initContainers),
    containerStatuses: statuses(spec!.containers),
  };
}

function reportsOf({ units }: RunnerOrder): RunnerReport[] {
  const at = Date.now();
  const ofUnits = units.flatMap(({ task, partition }): RunnerReport[] => [
    { event: 'started', task, partition, at },
    { event: 'ended', task, partition, at },
  ]);
  return [...ofUnits, { event: 'done' }];
}

/** This machine's address on the cluster's network. */
async function addressSeenBy(server: string): Promise<string> {
  const { hostname, port } = new URL(server);
  const socket = connectTo(Number(port), hostname);
  await once(socket, 'connect');
  const address = socket.localAddress!;
  socket.destroy();
  return address;
}

export class SimulatedNodes {
  readonly #site: Site;
  /** Its own connections, so that a case's creates and the nodes' writes do not queue behind each other. */
  readonly #kube = connect();
  readonly #stops = new DisposableStack();
  readonly #taken = new Set<string>();
  /** Told of each pod that has been started. */
  onStart: (pod: V1Pod) => void = () => {};

  private constructor(site: Site) {
    this.#site = site;
  }

  static async start(site: Site): Promise<SimulatedNodes> {
    const nodes = new SimulatedNodes(site);
    await nodes.#start().catch(async (error: unknown) => {
      await nodes[Symbol.asyncDispose]();
      throw error;
    });
    return nodes;
  }

  async #start(): Promise<void> {
    const { address, port } = (await this.#serveLogs()).address() as AddressInfo;
    await this.#deleteNodes();
    for (const name of NAMES) await this.#site.raw('POST', '/api/v1/nodes', node(name, address, port));
    await this.#renewLeases();
    this.#stops.use(setInterval(() => void this.#renewLeases().catch(complain), 10_000));

    const pending = new Informer<V1Pod, void>(this.#kube, PODS, {
      namespace: NAMESPACE,
      fieldSelector: 'spec.nodeName!=,status.phase=Pending',
      trim: (pod) => void this.#run(pod).catch(complain),
      onChange() {},
      onDelete() {},
    });
    this.#stops.defer(() => pending.stop());
    await pending.start();
  }

  async #run(pod: V1Pod): Promise<void> {
    const { name, uid } = pod.metadata!;
    if (!NAMES.includes(pod.spec!.nodeName!) || this.#taken.has(uid!)) return;
    this.#taken.add(uid!);
    const options = { type: 'merge', subresource: 'status', metadataOnly: true } as const;
    await this.#kube.patch(PODS, NAMESPACE, name!, { status: statusOf(pod) }, options);
    this.onStart(pod);
  }

  async #renewLeases(): Promise<void> {
    const renewTime = new Date().toISOString().replace('Z', '000Z');
    for (const name of NAMES) {
      const lease = { metadata: { name }, spec: { holderIdentity: name, leaseDurationSeconds: 40, renewTime } };
      await this.#kube.patch(LEASES, 'kube-node-lease', name, lease, { type: 'apply' });
    }
  }

  /** The API server asks a node for logs. The local one does not check the node's certificate. */
  async #serveLogs(): Promise<Server> {
    const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=simulated -keyout -';
    const pem = await output('openssl', request.split(' '));
    const server = createServer({ key: pem, cert: pem }, ({ url }, response) => {
      const [, , , pod, container] = url!.split(/[/?]/);
      void (container === AGENT_CONTAINER ? this.#agentLog(pod!) : Promise.resolve('')).then(
        (log) => response.end(log),
        (error: unknown) => response.writeHead(500).end(String(error)),
      );
    });
    await once(server.listen(0, await addressSeenBy(this.#kube.server)), 'listening');
    this.#stops.defer(() => server.close().closeAllConnections());
    return server;
  }

  async #agentLog(podName: string): Promise<string> {
    const { metadata, spec } = (await this.#kube.get<V1Pod>(PODS, NAMESPACE, podName))!;
    const { configMap, downwardAPI } = spec!.volumes!.find(({ name }) => name === PAYLOAD_VOLUME)!;
    const field = downwardAPI?.items!.find(({ path }) => path === 'runner.json')!.fieldRef!.fieldPath;
    const order = field
      ? metadata!.annotations![field.split("'")[1]!]
      : (await this.#kube.get<V1ConfigMap>(CONFIG_MAPS, NAMESPACE, configMap!.name!))!.data!['runner.json'];
    return reportsOf(JSON.parse(order!))
      .map((report) => `${JSON.stringify(report)}\n`)
      .join('');
  }

  async #deleteNodes(): Promise<void> {
    await this.#site.raw('DELETE', `/api/v1/nodes?labelSelector=${KEY}`);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#stops.dispose();
    for (const name of NAMES) await this.#kube.delete(LEASES, 'kube-node-lease', name);
    this.#kube.close();
    await this.#deleteNodes();
  }
}

function complain(error: unknown): void {
  const deleted = error instanceof ApiError && (error.status === 404 || error.reason === 'Aborted');
  if (!deleted) console.error(`a simulated node failed: ${String(error)}`);
}
