/** Nodes with no machine behind them, which the benchmark registers and keeps alive. */
import { LEASES } from '../../src/kube/resources.ts';
import { range } from '../graphs.ts';
import { connect, type Site } from '../site.ts';
import { complain, SimulatedKubelet } from './kubelet.ts';
import { serveKubeletApi } from './server.ts';

const KEY = 'bench.dagjob.dev/simulated';
const NAMES = range(2).map((at) => `simulated-${at}`);

export const SIMULATED = { nodeSelector: { [KEY]: 'true' }, tolerations: [{ key: KEY, operator: 'Exists' }] };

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

export class SimulatedNodes {
  readonly #site: Site;
  /** Its own connections, so that a case's creates and the nodes' writes do not queue behind each other. */
  readonly #kube = connect();
  readonly #stops = new DisposableStack();
  readonly kubelet: SimulatedKubelet;

  private constructor(site: Site) {
    this.#site = site;
    this.kubelet = this.#stops.use(new SimulatedKubelet(site, this.#kube, NAMES));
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
    const { address, port } = this.#stops.use(
      await serveKubeletApi(this.#kube.server, (pod) => this.kubelet.agents.get(pod)),
    );
    await this.#deleteNodes();
    for (const name of NAMES) await this.#site.raw('POST', '/api/v1/nodes', node(name, address, port));
    await this.#renewLeases();
    this.#stops.use(setInterval(() => void this.#renewLeases().catch(complain), 10_000));
    await this.kubelet.start();
  }

  async #renewLeases(): Promise<void> {
    const renewTime = new Date().toISOString().replace('Z', '000Z');
    for (const name of NAMES) {
      const lease = { metadata: { name }, spec: { holderIdentity: name, leaseDurationSeconds: 40, renewTime } };
      await this.#kube.patch(LEASES, 'kube-node-lease', name, lease, { type: 'apply' });
    }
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
