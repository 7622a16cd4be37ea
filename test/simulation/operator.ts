/** One life of the operator's process: the real controller, on a network that delays, repeats and loses things. */
import { Readable } from 'node:stream';
import { snapshotOf } from '../../src/operator/runs/snapshot.ts';
import { RunController } from '../../src/operator/runs/controller.ts';
import { ApiError } from '../../src/kube/errors.ts';
import { seeJob, seePod } from '../../src/executors/job/status/observed.ts';
import type { ApiServer, Listener } from './api-server.ts';
import type { PodLife } from './kubelet.ts';
import type { Timeline } from './timeline.ts';
import type { Truth } from './truth.ts';

export interface Weather {
  /** The share of requests that fail, half of them after they took effect. */
  failures: number;
  /** The share of requests and events that are very late. */
  delays: number;
  /** The chance, at each request, that the process dies there. */
  crashes: number;
  /** Until when the API server cannot reach the kubelet, for logs and for attaching. */
  kubeletDownUntil: number;
  /** A policy refuses to let the operator attach. */
  attachRefused: boolean;
}

export interface Ground {
  time: Timeline;
  server: ApiServer;
  truth: Truth;
  lives: Map<string, PodLife>;
  weather: Weather;
}

export const LONGEST_DELAY_MS = 2500;

export class Operator {
  alive = true;
  /** It has lost the Lease and does not know: the API server gets none of its writes, and its links are still open. */
  deposed = false;
  writes = 0;
  readonly #ground: Ground;
  readonly #runs: RunController;
  readonly #listeners: Listener[] = [];
  readonly #onDeath: () => void;

  constructor(ground: Ground, onDeath: () => void) {
    const { time, server, truth } = ground;
    this.#ground = ground;
    this.#onDeath = onDeath;
    const ignore = (): void => {};
    const wire = (value: unknown): any => JSON.parse(JSON.stringify(value));
    const write = (what: string, effect: () => unknown): Promise<any> => {
      if (this.deposed) return Promise.reject(new ApiError(0, 'NotLeader', 'not sent'));
      this.writes++;
      return this.#request(what, effect);
    };
    const api: any = {
      get: ({ plural }: any, _: string, name: string) => this.#request(`get ${name}`, () => server.get(plural, name)),
      list: ({ plural }: any, _: string, { labelSelector }: any) =>
        this.#request(`list ${plural}`, () => server.list(plural, labelSelector)),
      create: ({ plural }: any, _: string, body: any) => {
        const sent = wire(body);
        return plural === 'events'
          ? Promise.resolve()
          : write(`create ${sent.metadata.name}`, () => server.create(plural, sent));
      },
      patch: ({ plural }: any, _: string, name: string, body: object) => {
        const sent = wire(body);
        return write(`patch ${name}`, () => server.patch(plural, name, sent));
      },
      delete: ({ plural }: any, _: string, name: string) => write(`delete ${name}`, () => server.delete(plural, name)),
      deleteAll: ({ plural }: any, _: string, selector: string) =>
        write(`delete ${plural}`, () =>
          server.list(plural, selector).map(({ metadata }) => server.delete(plural, metadata.name)),
        ),
      logs: (_: string, pod: string, options: any) => this.#request(`logs ${pod}`, () => this.#logs(pod, options)),
      attach: (_: string, pod: string, options: any) =>
        this.#request(`attach ${pod}`, () => this.#attach(pod, options)),
    };
    const log = {
      debug: ignore,
      warn: ignore,
      info: (context: any, _: string, message: string) =>
        time.trace(`event ${context.run} ${context.reason}: ${message}`),
      error: ({ err }: any) => err instanceof ApiError || truth.violate(`the operator threw ${err?.stack}`),
    };
    const clock = {
      now: () => time.now,
      after: (ms: number, callback: () => void) => time.after(ms, () => this.alive && callback()),
      // Now and then a decision is cut short, as a long one is.
      stopwatch: () => {
        let left = time.chance(0.1) ? time.between(1, 6) : Infinity;
        return () => (left-- > 0 ? 0 : 30);
      },
    };
    const metrics = { runFinished: ignore, taskFinished: ignore, schedulingDelay: ignore };
    const runs = new RunController({ api, clock, log: log as any, metrics, agentImage: 'dagjob', defaultStorage: {} });
    this.#runs = runs;
    this.#watch(
      'dagjobs',
      snapshotOf,
      (head) => runs.seeRun(head),
      (head) => runs.forgetRun(head),
    );
    this.#watch(
      'jobs',
      seeJob,
      (job) => runs.seeJob(job),
      (job) => runs.forgetJob(job),
    );
    this.#watch(
      'pods',
      seePod,
      (pod) => runs.seePod(pod),
      (pod) => runs.forgetPod(pod),
    );
    runs.start();
  }

  crash(): void {
    if (!this.alive) return;
    this.#ground.time.trace('the operator is gone');
    this.alive = false;
    for (const listener of this.#listeners) this.#ground.server.listeners.delete(listener);
    if (!this.deposed) this.#onDeath();
  }

  depose(): void {
    if (!this.alive || this.deposed) return;
    const { time } = this.#ground;
    this.deposed = true;
    this.#onDeath();
    time.after(time.between(3000, 40_000), () => this.crash());
  }

  stop(): void {
    void this.#runs.stop().then(() => this.crash());
  }

  #delay(): number {
    const { time, weather } = this.#ground;
    return time.between(1, time.chance(weather.delays) ? LONGEST_DELAY_MS : 20);
  }

  /** What was sent before a crash still arrives. */
  #request(what: string, effect: () => unknown): Promise<any> {
    const { time, weather } = this.#ground;
    if (time.chance(weather.crashes) && time.chance(0.5)) this.crash();
    if (!this.alive) return new Promise(() => {});
    if (time.chance(weather.crashes)) this.crash();
    const fails = time.chance(weather.failures);
    const busyQuota = what.startsWith('create') && time.chance(0.2);
    return new Promise((resolve, reject) =>
      time.after(this.#delay(), () => {
        let answer = (): void =>
          reject(
            busyQuota
              ? new ApiError(409, 'Conflict', 'the quota has changed')
              : new ApiError(0, 'Timeout', 'no answer'),
          );
        try {
          if (!fails || (!busyQuota && time.chance(0.5))) {
            time.trace(`${what}${fails ? ' (answer lost)' : ''}`);
            const value = effect();
            if (!fails) answer = () => resolve(value);
          }
        } catch (error) {
          if (!fails) answer = () => reject(error);
        }
        time.after(this.#delay(), () => this.alive && answer());
      }),
    );
  }

  #reach(pod: string): PodLife {
    const { server, lives, time, weather } = this.#ground;
    if (!server.get('pods', pod)) throw new ApiError(404, 'NotFound', 'no such pod');
    if (lives.get(pod)!.dead || time.now < weather.kubeletDownUntil)
      throw new ApiError(500, 'InternalError', 'the node does not answer');
    return lives.get(pod)!;
  }

  #logs(pod: string, { container }: any): Readable {
    return Readable.from([this.#reach(pod).logs.get(container) ?? '']);
  }

  #attach(pod: string, { container, stdin, signal }: any) {
    const { time, truth, weather } = this.#ground;
    if (weather.attachRefused) throw new ApiError(403, 'Forbidden', 'a policy refuses it');
    if (container !== 'dagjob-agent') truth.violate(`the operator attached to the container ${container}`);
    const life = this.#reach(pod);
    if (signal.aborted || !life.isRunning(container)) throw new ApiError(500, 'InternalError', 'no such container');
    const network = {
      // What a deposed leader writes can be held up until well after the next has begun.
      delay: () => (this.deposed && time.chance(0.3) ? time.between(1, 15_000) : this.#delay()),
      cuts: () => weather.failures / 4,
      alive: () => this.alive,
    };
    const { output, write } = life.pipes.attach(network, signal);
    return { output, write: stdin ? write : () => truth.violate('the operator wrote to a pod with no input') };
  }

  /** Each kind's events come in order, but late, and some are missed until a new list makes up for them. */
  #watch<Kept>(
    kind: string,
    trim: (raw: any, before?: Kept) => Kept,
    onChange: (kept: Kept) => void,
    onDelete: (kept: Kept) => void,
  ): void {
    const { time, server, weather } = this.#ground;
    const cache = new Map<string, Kept>();
    const deliver = (object: any, deleted: boolean): void => {
      const kept = trim(object, cache.get(object.metadata.uid));
      if (deleted) cache.delete(object.metadata.uid);
      else cache.set(object.metadata.uid, kept);
      (deleted ? onDelete : onChange)(kept);
    };
    const relist = (objects: any[]): void => {
      for (const object of objects) deliver(object, false);
      for (const [uid, kept] of cache) {
        if (!objects.some(({ metadata }) => metadata.uid === uid) && cache.delete(uid)) onDelete(kept);
      }
    };
    let lastAt = 0;
    const inOrder = (action: () => void): void => {
      lastAt = Math.max(lastAt, time.now + this.#delay());
      time.after(lastAt - time.now, () => this.alive && action());
    };
    let broken = false;
    const listener: Listener = (changed, object, deleted) => {
      if (changed !== kind || broken) return;
      if (!time.chance(weather.failures / 4)) return inOrder(() => deliver(object, deleted));
      broken = true;
      time.after(time.between(1, 15_000), () => {
        broken = false;
        const objects = server.list(kind);
        inOrder(() => relist(objects));
      });
    };
    this.#listeners.push(listener);
    server.listeners.add(listener);
    relist(server.list(kind));
  }
}
