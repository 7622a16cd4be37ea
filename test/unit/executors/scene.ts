/** The real operator on the simulator's models of a cluster, where nothing goes wrong but what the test does. */
import assert from 'node:assert/strict';
import { ApiServer } from '../../simulation/api-server.ts';
import { interpret } from '../../simulation/interpreter.ts';
import { startJobController } from '../../simulation/job-controller.ts';
import { PodLife } from '../../simulation/kubelet.ts';
import { type Ground, Operator } from '../../simulation/operator.ts';
import { withBehaviour } from '../../simulation/scenario.ts';
import { Timeline } from '../../simulation/timeline.ts';
import { Truth } from '../../simulation/truth.ts';
import { spec } from '../plan/specs.ts';
import { plain } from './pods.ts';

/** Without the models' rare accidents: a Job's second pod, a slow Job controller, a container out of memory. */
class CalmTimeline extends Timeline {
  override chance(probability: number): boolean {
    return probability > 0.05 && super.chance(probability);
  }
}

export class Scene implements Ground {
  readonly time: Timeline;
  readonly server: ApiServer;
  readonly truth: Truth;
  readonly lives = new Map<string, PodLife>();
  readonly weather = { failures: 0, delays: 0, crashes: 0, kubeletDownUntil: 0, attachRefused: false };
  operator!: Operator;

  /** One run, named `run`. */
  constructor(seed: number, tasks: Record<string, object>, edges = '', rest: object = {}) {
    const time = (this.time = new CalmTimeline(seed));
    const server = (this.server = new ApiServer(time));
    const truth = (this.truth = new Truth(time));
    startJobController(time, server);
    server.listeners.add((kind, pod, deleted) => {
      if (kind !== 'pods') return;
      const { name } = pod.metadata;
      if (!this.lives.has(name)) this.lives.set(name, new PodLife(time, server, truth, pod));
      this.lives.get(name)!.notice(pod, deleted);
    });
    const draft = spec(tasks, edges, rest);
    const whole = plain({
      ...draft,
      tasks: draft.tasks.map((one: any) => withBehaviour({ script: 'work', ...one }, 'ok', '1')),
    });
    const expectations = [interpret(whole)];
    truth.runs.set('run', { expectations, asks: [], settledAsks: 0, approved: new Set(), bereft: new Set() });
    server.create('dagjobs', { metadata: { name: 'run' }, spec: whole });
    this.startOperator();
  }

  get status(): any {
    return this.server.get('dagjobs', 'run').status;
  }

  /** Each process that really started, sorted. */
  get ran(): string[] {
    return this.truth.executions.map(({ task, partition }) => `${task}${partition}`).sort();
  }

  startOperator(): void {
    this.operator = new Operator(this, () => {});
  }

  async until(holds: () => unknown): Promise<void> {
    const held = await this.time.runUntil(() => Boolean(holds() || this.truth.violation), 3_600_000);
    assert.equal(this.truth.violation, undefined);
    assert.ok(held, `never held: ${String(holds)}; the run says: ${this.status.message}`);
  }

  async pass(ms: number): Promise<void> {
    await this.time.runUntil(() => false, ms);
    assert.equal(this.truth.violation, undefined);
  }

  /** Waits for the run's end, and then until no pod is left running. */
  async finish(phase = 'Succeeded'): Promise<void> {
    await this.until(() => this.status.finishedAt);
    assert.equal(this.status.phase, phase, this.status.message);
    await this.until(() => this.lives.values().every(({ ended }) => ended));
  }
}
