/** A model of one pod's life on a node. It knows the pod only by its manifest, as a kubelet does. */
import { type ApiServer, wholeSeconds } from './api-server.ts';
import { AgentPipes } from './pipes.ts';
import { type Processes, processesOf } from './processes.ts';
import type { Timeline } from './timeline.ts';
import type { Truth } from './truth.ts';

export class PodLife {
  readonly name: string;
  readonly logs = new Map<string, string>();
  readonly pipes: AgentPipes;
  readonly #time: Timeline;
  readonly #server: ApiServer;
  readonly #processes: Processes;
  readonly #containers: any[];
  readonly #states = new Map<string, any>();
  #status: any = { phase: 'Pending' };
  #stopping = false;
  #syncing = false;
  admitted = false;
  dead = false;

  constructor(time: Timeline, server: ApiServer, truth: Truth, pod: any) {
    this.name = pod.metadata.name;
    this.#time = time;
    this.#server = server;
    this.#containers = pod.spec.containers;
    if (pod.spec.initContainers.length > 0) truth.violate(`pod ${this.name} has an init container`);
    const log = (container: string, text: string) => this.logs.set(container, (this.logs.get(container) ?? '') + text);
    this.pipes = new AgentPipes(time, (text) => log('dagjob-agent', text));
    const exit = (container: string, code: number, message?: string) => this.#exit(container, code, message);
    this.#processes = processesOf({ time, server, truth, pod, pipes: this.pipes, log, exit });
  }

  get ended(): boolean {
    return this.dead || /Succeeded|Failed/.test(this.#status.phase);
  }

  isRunning(container: string): boolean {
    return !this.dead && this.#states.get(container)?.running !== undefined;
  }

  /** After the pod has changed in the API server. */
  notice(pod: any, deleted: boolean): void {
    if (deleted) return this.kill();
    if (!this.admitted && !pod.spec.schedulingGates) this.#later(1, 300, () => this.#schedule());
    this.admitted = !pod.spec.schedulingGates;
    if (pod.metadata.deletionTimestamp) this.#later(0, 300, () => this.stop());
    else if (pod.spec.activeDeadlineSeconds) this.#later(0, 300, () => this.stop('DeadlineExceeded'));
    const exitCode = pod.metadata.annotations['dagjob.dev/exit-code'];
    if (exitCode !== undefined) this.#later(1, 1000, () => this.#processes.toldExit?.(Number(exitCode)));
  }

  /** SIGTERM. With a reason, the kubelet's own doing, which shows only with the pod's end. */
  stop(reason?: string): void {
    if (this.#stopping || this.ended) return;
    this.#stopping = true;
    if (reason) Object.assign(this.#status, { reason, message: reason });
    for (const { name } of this.#containers.filter((container) => this.isRunning(container.name))) {
      const involvedObject = { name: this.name, fieldPath: `spec.containers{${name}}` };
      this.#server.create('events', { metadata: { generateName: 'killing-' }, involvedObject });
    }
    this.#processes.signal();
    this.#later(0, this.#time.chance(0.2) ? 20_000 : 800, () => {
      this.#processes.kill();
      // Some bare tasks trap the signal and exit 0.
      const code = this.#containers.length === 1 && this.#time.chance(0.5) ? 0 : 143;
      for (const { name } of this.#containers) this.#exit(name, code);
      this.#end();
    });
  }

  /** After a restart of the node, a pod with a container that never started stays as it is. */
  reboot(): void {
    if (this.ended || this.#stopping || this.#states.size === 0) return;
    this.#processes.kill();
    this.#status.conditions = [{ type: 'PodReadyToStartContainers', status: 'False' }];
    for (const { name } of this.#containers) this.#exit(name, 255, undefined, 'Unknown');
    this.#sync();
  }

  killAgent(): void {
    if (!this.isRunning('dagjob-agent')) return;
    this.#exit('dagjob-agent', 137);
    this.#processes.agentDied?.();
  }

  /** With no word to anyone, as when the node loses power. */
  kill(): void {
    this.dead = true;
    this.#processes.kill();
    this.pipes.silence();
  }

  #schedule(): void {
    const pod = this.#server.get('pods', this.name);
    this.#server.put('pods', { ...pod, spec: { ...pod.spec, nodeName: 'node' } });
    this.#sync();
    this.#later(1, 600, () => this.#start(0));
  }

  #later(low: number, high: number, action: () => void): void {
    this.#time.after(this.#time.between(low, high), () => this.dead || action());
  }

  #start(at: number): void {
    const container = this.#containers[at];
    if (!container || this.#stopping || this.#status.conditions) return;
    const missing = container.image === 'missing';
    const waiting = { reason: 'ImagePullBackOff', message: 'no such image' };
    this.#states.set(container.name, missing ? { waiting } : { running: { startedAt: wholeSeconds(this.#time.now) } });
    this.#sync();
    if (!missing) this.#processes.start(container);
    this.#later(1, 200, () => this.#start(at + 1));
  }

  #exit(name: string, exitCode: number, message?: string, reason?: string): void {
    const { startedAt } = this.#states.get(name)?.running ?? {};
    if (!startedAt || this.dead) return;
    if (exitCode === 128) reason = 'StartError';
    this.#states.set(name, {
      terminated: { exitCode, message, reason, startedAt, finishedAt: wholeSeconds(this.#time.now) },
    });
    if (name === 'dagjob-agent') this.pipes.close();
    this.#sync();
    if (this.#containers.every((container) => this.#states.get(container.name)?.terminated))
      this.#later(1, 1000, () => this.#stopping || this.#end());
  }

  #end(): void {
    const clean = this.#containers.every(({ name }) => this.#states.get(name)?.terminated?.exitCode === 0);
    this.#status.phase = clean && !this.#status.reason ? 'Succeeded' : 'Failed';
    this.#sync();
  }

  /** Status reaches the API server late, and several changes at once. */
  #sync(): void {
    if (this.#syncing) return;
    this.#syncing = true;
    this.#later(1, 1000, () => {
      this.#syncing = false;
      const pod = this.#server.get('pods', this.name);
      if (this.#stopping && !this.ended) return;
      const containerStatuses = this.#containers.map(({ name }) => {
        const state = this.#states.get(name) ?? { waiting: {} };
        return { name, imageID: state.waiting ? '' : 'sha256:1', state };
      });
      this.#server.put('pods', { ...pod, status: { ...pod.status, ...this.#status, containerStatuses } });
      if (this.ended && pod.metadata.deletionTimestamp) this.#server.delete('pods', this.name);
    });
  }
}
