/** Tells the scheduler a story, one event at a time, with no cluster. */
import assert from 'node:assert/strict';
import { Ledger } from '../../../src/ledger/ledger.ts';
import { decide } from '../../../src/engine/decide.ts';
import { acceptRun } from '../../../src/engine/policies/edits.ts';
import type { Effect, Observed } from '../../../src/engine/observed.ts';
import type { ResolvedSpec, RunRequest, Run } from '../../../src/engine/run.ts';
import { resolveSpec } from '../../../src/engine/source.ts';
import { headline } from '../../../src/status/headline.ts';
import { taskWaits } from '../../../src/status/tasks.ts';
import { view } from '../../../src/status/view.ts';
import type { Container, SeenPod } from '../../../src/executors/job/status/observed.ts';

export class Story {
  now = 1_000_000;
  readonly run: Run;
  readonly request: RunRequest = {
    name: 'run',
    namespace: 'test',
    uid: 'uid',
    createdAt: 0,
    labels: {},
    annotations: {},
    suspend: false,
    cancel: false,
  };
  readonly facts: Observed = {
    jobs: new Map(),
    changed: new Set(),
    cache: new Map(),
    warning: () => undefined,
    line: () => ({ held: 0, ahead: 0 }),
  };
  /** Every Job that was created, and every effect that was ordered. */
  readonly jobs: any[] = [];
  readonly effects: Effect[] = [];
  readonly admitted: string[] = [];

  constructor(spec: any) {
    this.run = acceptRun(this.#draft(spec), new Ledger(), this.request, this.now);
    this.step();
  }

  get status(): any {
    const waits = taskWaits(this.run);
    return JSON.parse(JSON.stringify({ ...view(this.run, waits, Infinity), ...headline(this.run, waits) }));
  }

  /** The tasks of each live submission. */
  get live(): string[] {
    return [...this.run.ledger.submissions.values()].map(({ tasks }) => tasks.join('+'));
  }

  step(ms = 0): this {
    this.now += ms;
    const { run, request, facts, now } = this;
    const { create, admit, effects, ask } = decide({
      run,
      request,
      facts,
      now,
      agentImage: 'dagjob',
      elapsed: () => 0,
    });
    for (const { job } of create) {
      this.jobs.push(job);
      const seen = { name: job.metadata.name, run: 'test/uid', suspended: false, finished: false, endedIndexes: '' };
      Object.assign(facts.jobs.get(seen.name)!, { creating: undefined, job: seen });
    }
    this.effects.push(...effects);
    this.admitted.push(...admit.map(({ name }) => name));
    const logs = ask.filter((question) => question.kind === 'log');
    for (const { job, pod, container } of logs) {
      facts.jobs.get(job)!.logs.set(`${pod}/${container}`, `log of ${container}\n`);
      facts.changed.add(job);
    }
    return logs.length > 0 ? this.step() : this;
  }

  edit(spec: any): this {
    this.run.edit = this.#draft(spec);
    return this.step();
  }

  /** Changes the task's container, and its pod. */
  show(task: string, container: Partial<Container>, pod: Partial<SeenPod> = {}, partition = 0): this {
    const { job, indexed } =
      this.run.ledger.submissions.get(this.run.ledger.unit(task, partition).submission!) ??
      assert.fail(`${task} has no Job`);
    const { pods } = this.facts.jobs.get(job)!;
    const index = indexed ? partition : 0;
    const name = `${job}-${index}`;
    const idle = {
      ended: false,
      graceSeconds: 30,
      derelict: false,
      createdAt: 0,
      stopping: false,
      mounted: true,
      workDone: false,
      messageBytes: 4096,
    };
    const before = pods.get(name) ?? { name, uid: name, run: 'test/uid', job, index, containers: [], ...idle };
    const containers = [
      ...before.containers.filter((other) => other.name !== task),
      { name: task, ...container } as Container,
    ];
    pods.set(name, { ...before, ...pod, containers });
    this.facts.changed.add(job);
    return this.step();
  }

  start(task: string): this {
    return this.show(task, { state: 'running', startedAt: this.now });
  }

  exit(task: string, exitCode = 0, { partition = 0, pod = {}, ...rest }: any = {}): this {
    const ended = { state: 'ended', exitCode, startedAt: this.now, finishedAt: this.now, undisturbed: true, ...rest };
    return this.show(task, ended, pod, partition);
  }

  #draft(spec: any): ResolvedSpec {
    const defaults = { image: 'busybox', script: 'work', ...spec.defaults };
    const resolution = resolveSpec({ ...spec, defaults }, this.run?.ledger.source, () => undefined, {});
    return 'draft' in resolution ? resolution.draft : assert.fail(JSON.stringify(resolution));
  }
}

export function chain(...names: string[]): any[] {
  return names.map((name, at) => ({ name, dependsOn: names.slice(Math.max(0, at - 1), at) }));
}
