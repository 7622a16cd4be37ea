/** Takes the pods of the simulated nodes from bound to ended, with no containers behind them. */
import type { V1ConfigMap, V1Container, V1Pod, V1PodStatus } from '@kubernetes/client-node';
import { PAYLOAD_VOLUME } from '../../src/executors/job/manifests/payload.ts';
import type { Kube } from '../../src/kube/client.ts';
import { ApiError } from '../../src/kube/errors.ts';
import { Informer } from '../../src/kube/informer.ts';
import { CONFIG_MAPS, pathOf, PODS } from '../../src/kube/resources.ts';
import type { AgentFrame } from '../../src/protocol/frames.ts';
import { AGENT_CONTAINER, ORDER_FILE } from '../../src/protocol/pod.ts';
import type { TaskPodOrder } from '../../src/protocol/work.ts';
import { NAMESPACE, type Site } from '../site.ts';
import { SimulatedAgent } from './agent.ts';
import { runsForEver, success } from './attempts.ts';
import { killed, running, succeeded } from './status.ts';

export function complain(error: unknown): void {
  const deleted = error instanceof ApiError && (error.status === 404 || error.reason === 'Aborted');
  if (!deleted) console.error(`a simulated node failed: ${String(error)}`);
}

interface TakenPod {
  name: string;
  /** Ends its containers, as a delete does. */
  stop: () => void;
  /** Settles when its last status is written. */
  ended: Promise<void>;
  deleting?: boolean;
}

export class SimulatedKubelet implements Disposable {
  readonly #site: Site;
  readonly #kube: Kube;
  readonly #pods: Informer<V1Pod, TakenPod | undefined>;
  /** Of the shared pods that are running, by the pod's name. */
  readonly agents = new Map<string, SimulatedAgent>();
  /** How many pods it has been given. */
  podCount = 0;
  /** Told of each pod in which a task has started. */
  onStart: (pod: V1Pod) => void = () => {};

  constructor(site: Site, kube: Kube, nodeNames: string[]) {
    this.#site = site;
    this.#kube = kube;
    this.#pods = new Informer(kube, PODS, {
      namespace: NAMESPACE,
      fieldSelector: 'spec.nodeName!=,status.phase!=Succeeded,status.phase!=Failed',
      trim: (pod, before) => (nodeNames.includes(pod.spec!.nodeName!) ? this.#see(pod, before) : undefined),
      onChange() {},
      onDelete: (taken) => taken?.stop(),
    });
  }

  start(): Promise<void> {
    return this.#pods.start();
  }

  #see(pod: V1Pod, before: TakenPod | undefined): TakenPod {
    const taken = before ?? this.#take(pod);
    if (pod.metadata!.deletionTimestamp && !taken.deleting) {
      taken.deleting = true;
      taken.stop();
      const path = `${pathOf(PODS, NAMESPACE, taken.name)}?gracePeriodSeconds=0`;
      void taken.ended.then(() => this.#site.raw('DELETE', path)).catch(complain);
    }
    return taken;
  }

  #take(pod: V1Pod): TakenPod {
    this.podCount++;
    const { promise: stopped, resolve: stop } = Promise.withResolvers<void>();
    const agent = pod.spec!.containers.find(({ name }) => name === AGENT_CONTAINER);
    const life = agent?.stdin ? this.#runShared(pod, agent, stopped) : this.#runAlone(pod, agent, stopped);
    return { name: pod.metadata!.name!, stop, ended: life.catch(complain) };
  }

  async #runShared(pod: V1Pod, container: V1Container, stopped: Promise<void>): Promise<void> {
    const name = pod.metadata!.name!;
    const exit = Promise.withResolvers<AgentFrame>();
    const agent = new SimulatedAgent(container, () => this.onStart(pod), exit.resolve);
    this.agents.set(name, agent);
    void exit.promise.then(() => this.agents.delete(name));
    void stopped.then(() => agent.stop());
    await this.#report(pod, running(pod));
    await this.#report(pod, succeeded(pod, await exit.promise));
  }

  async #runAlone(pod: V1Pod, agent: V1Container | undefined, stopped: Promise<void>): Promise<void> {
    const forEver = pod.spec!.containers.some(({ command }) => runsForEver(command));
    await this.#report(pod, forEver ? running(pod) : succeeded(pod, agent && (await this.#exitFrame(pod))));
    this.onStart(pod);
    if (!forEver) return;
    await stopped;
    await this.#report(pod, killed(pod));
  }

  /** Of the agent in a pod that has one task. A pod that only cleans a store has no order. */
  async #exitFrame({ metadata, spec }: V1Pod): Promise<AgentFrame | undefined> {
    const { configMap, downwardAPI } = spec!.volumes?.find(({ name }) => name === PAYLOAD_VOLUME) ?? {};
    const field = downwardAPI?.items!.find(({ path }) => path === ORDER_FILE)?.fieldRef!.fieldPath;
    const order = configMap
      ? (await this.#kube.get<V1ConfigMap>(CONFIG_MAPS, NAMESPACE, configMap.name!))?.data![ORDER_FILE]
      : field && metadata!.annotations![field.split("'")[1]!];
    if (!order) return undefined;
    const { attempt }: TaskPodOrder = JSON.parse(order);
    return { type: 'exit', seq: 0, running: [], reports: [success(attempt.id)] };
  }

  async #report({ metadata }: V1Pod, status: V1PodStatus): Promise<void> {
    const options = { type: 'merge', subresource: 'status', metadataOnly: true } as const;
    await this.#kube.patch(PODS, NAMESPACE, metadata!.name!, { status }, options);
  }

  [Symbol.dispose](): void {
    this.#pods.stop();
    for (const taken of this.#pods.values()) taken?.stop();
  }
}
