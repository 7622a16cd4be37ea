/** Tells the engine a story, one event at a time. The story plays the executor, the store and the cache. */
import assert from 'node:assert/strict';
import { ANNOTATIONS, APPROVAL_PREFIX } from '../../../src/api/names.ts';
import type { AttemptSpec, Command } from '../../../src/engine/attempts.ts';
import { decide } from '../../../src/engine/decide.ts';
import type { Decision, Effect, RunEvent } from '../../../src/engine/decision.ts';
import { unitName } from '../../../src/engine/record.ts';
import { acceptRun } from '../../../src/engine/resume.ts';
import type { CacheEntry, ResolvedSpec, Run, RunRequest } from '../../../src/engine/run.ts';
import { resolveSpec } from '../../../src/engine/source.ts';
import { Ledger } from '../../../src/ledger/ledger.ts';
import { judgeExit } from '../../../src/protocol/outcome.ts';
import { headline } from '../../../src/status/headline.ts';
import { taskWaits } from '../../../src/status/tasks.ts';
import { view } from '../../../src/status/view.ts';

interface Surroundings {
  /** Stories that are given the same one share their entries. */
  cache?: Map<string, CacheEntry>;
  imageId?: string;
}

const nameOf = ({ task, partition }: AttemptSpec): string => unitName(task, partition);

/** A unit is named as in a message: `task`, or `task[2]` for a partition. */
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
  readonly cache: Map<string, CacheEntry>;
  /** All that the engine has ordered. */
  readonly commands: Command[] = [];
  readonly effects: Effect[] = [];
  readonly #imageId: string;
  readonly #held = new Map<string, { attempt: AttemptSpec; started: boolean }>();

  constructor(spec: any, { cache = new Map(), imageId = 'sha256:1' }: Surroundings = {}) {
    this.cache = cache;
    this.#imageId = imageId;
    this.run = acceptRun(this.#resolve(spec), new Ledger(), this.request, this.now);
    this.step();
  }

  get status(): any {
    const waits = taskWaits(this.run, []);
    return JSON.parse(JSON.stringify({ ...view(this.run, waits, Infinity), ...headline(this.run, waits) }));
  }

  /** The units that the executor holds. */
  get live(): string[] {
    return [...this.#held.keys()].sort();
  }

  /** Every unit that was handed to the executor, in order. */
  get launched(): string[] {
    return this.commands.flatMap((command) => (command.kind === 'start' ? nameOf(command.attempt) : []));
  }

  attempt(unit: string): AttemptSpec {
    return this.#held.get(unit)?.attempt ?? assert.fail(`${unit} is not among ${this.live.join()}`);
  }

  step(ms = 0): this {
    this.now += ms;
    return this.tell();
  }

  tell(...events: RunEvent[]): this {
    const { run, request, now } = this;
    const queuePosition = () => ({ held: 0, ahead: 0 });
    const answers = this.#obey(decide({ run, request, events, now, queuePosition, elapsed: () => 0 }));
    return answers.length > 0 ? this.tell(...answers) : this;
  }

  edit(spec: any): this {
    this.run.edit = this.#resolve(spec);
    return this.step();
  }

  retry(from?: string): this {
    this.request.annotations[ANNOTATIONS.retry] = JSON.stringify({ id: `${++this.now}`, from });
    return this.step();
  }

  decideOn(task: string, decision: 'approve' | 'reject'): this {
    const token = this.status.tasks[task].approvalToken;
    this.request.annotations[APPROVAL_PREFIX + task] = JSON.stringify({ decision, token });
    return this.step();
  }

  start(unit: string): this {
    const { task, partition } = this.attempt(unit);
    this.#held.get(unit)!.started = true;
    return this.tell({ kind: 'started', task: task.name, partition, start: { at: this.now, pod: 'pod' } });
  }

  /** Ends an attempt, which has started only if the story said so. */
  end(unit: string, end: any): this {
    return this.tell(this.#ended(unit, end));
  }

  /** `files` stands for the content of its files. It gets a digest only if the engine asked for one. */
  exit(unit: string, exitCode = 0, { result, files = 'files', oomKilled }: any = {}): this {
    const failure = judgeExit({ exitCode, oomKilled });
    const digest = this.attempt(unit).output?.digest ? files : undefined;
    const success = { kind: 'succeeded', result, digest, imageId: this.#imageId, holder: 'holder' };
    return this.start(unit).end(unit, failure ? { kind: 'failed', failure } : success);
  }

  /** The attempt finds that all it was to take from this parent is gone. */
  miss(unit: string, parent: string): this {
    const { inputs, localInputs, partition } = this.attempt(unit);
    const missing = [
      ...inputs.flatMap((input) => input.outputs.map((output) => ({ ...output, parent: input.parent }))),
      ...localInputs.map((input) => ({ parent: input.parent, key: input.key, partitions: `${partition}` })),
    ].filter((files) => files.parent === parent);
    assert.notDeepEqual(missing, []);
    return this.end(unit, { kind: 'failed', failure: { reason: 'FilesLost', message: 'files are gone', missing } });
  }

  /** An attempt that was running ends for the latest `stopAll`. */
  stopped(unit: string): this {
    const { cause } = this.commands.findLast((command) => command.kind === 'stopAll') ?? assert.fail('no stop');
    return this.end(unit, { kind: 'interrupted', cause });
  }

  #ended(unit: string, end: any): RunEvent {
    const { task, partition } = this.attempt(unit);
    this.#held.delete(unit);
    return { kind: 'ended', task: task.name, partition, end };
  }

  #obey({ commands, effects, imageLookups, cacheLookups }: Decision): RunEvent[] {
    const answers: RunEvent[] = [];
    for (const command of commands) {
      this.commands.push(command);
      if (command.kind === 'start') {
        assert.ok(!this.#held.has(nameOf(command.attempt)), `${nameOf(command.attempt)} has two attempts at once`);
        this.#held.set(nameOf(command.attempt), { attempt: command.attempt, started: false });
      } else if (command.kind !== 'discard') {
        for (const [unit, { attempt, started }] of this.#held) {
          if (!started && (command.kind === 'stopAll' || command.tasks.has(attempt.task.name)))
            answers.push(this.#ended(unit, { kind: 'withdrawn' }));
        }
      }
    }
    for (const effect of effects) {
      this.effects.push(effect);
      if (effect.kind === 'fillCache') this.cache.set(effect.key, effect.entry);
      else if (effect.kind === 'expire') answers.push({ kind: 'expired' });
      else answers.push({ kind: 'storeInspected', store: { of: effect.storage, sharesNode: false } });
    }
    for (const { name } of imageLookups) answers.push({ kind: 'imageFound', task: name, imageId: this.#imageId });
    for (const key of cacheLookups) answers.push({ kind: 'cacheRead', key, entry: this.cache.get(key) ?? null });
    return answers;
  }

  #resolve(spec: any): ResolvedSpec {
    const defaults = { image: 'busybox', ...spec.defaults };
    const withScript = (task: any) => ({ script: 'work', ...task });
    const whole = { ...spec, defaults, tasks: spec.tasks.map(withScript), finally: spec.finally?.map(withScript) };
    const resolution = resolveSpec(whole, this.run?.ledger.source, () => undefined, { s3: { bucket: 'files' } });
    return 'resolved' in resolution ? resolution.resolved : assert.fail(JSON.stringify(resolution));
  }
}

export function chain(...names: string[]): any[] {
  return names.map((name, at) => ({ name, dependsOn: names.slice(Math.max(0, at - 1), at) }));
}
