/** A model of the attempts in one pod: their files, their processes and their reports, by src/protocol. */
import { parseRanges } from '../../src/api/ranges.ts';
import type { MissingFiles, StoredInput } from '../../src/protocol/files.ts';
import type { AttemptOutcome, AttemptReport, AttemptWork, TaskWork } from '../../src/protocol/work.ts';
import type { Timeline } from './timeline.ts';
import type { Execution, Truth } from './truth.ts';

export type Variables = Record<string, string>;
type Files = Record<string, string>;

export class Attempts {
  /** The files that stay on the pod's disk, by attempt. */
  readonly kept = new Map<string, Execution>();
  readonly #time: Timeline;
  readonly #truth: Truth;
  readonly #pod: string;
  /** Each process that runs, with what to do if it is cut off. */
  readonly #running = new Map<Execution, () => void>();
  signalled = false;
  killed = false;

  constructor(time: Timeline, truth: Truth, pod: string) {
    this.#time = time;
    this.#truth = truth;
    this.#pod = pod;
  }

  later(most: number, action: () => void): void {
    this.#time.after(this.#time.between(1, most), () => this.killed || action());
  }

  /** Ends every process, which then has no outcome. */
  cutOff(): void {
    for (const [execution, onCut] of this.#running) {
      this.#running.delete(execution);
      execution.running = false;
      if (!this.killed) onCut();
    }
  }

  kill(): void {
    this.killed = true;
    this.cutOff();
  }

  /** Calls back with the process once it has ended, or with nothing if it was cut off. */
  execute(env: Variables, files: Files, timeoutMs: number | undefined, end: (execution?: Execution) => void): void {
    const execution = this.#truth.start(this.#pod, env, files);
    const finish = () => this.signalled || (this.#running.delete(execution) && end(this.#truth.end(execution)));
    this.#running.set(execution, () => end());
    if (env.BEHAVIOUR !== 'hang') this.later(3000, finish);
    else if (timeoutMs !== undefined) this.#time.after(timeoutMs, finish);
  }

  fetch(task: TaskWork, attempt: AttemptWork): { files: Files } | AttemptOutcome {
    const files: Files = {};
    const missing: MissingFiles[] = [];
    const stored: StoredInput[] = [...task.inputs, ...(attempt.inputs ?? [])];
    for (const { parent, layout, outputs } of stored) {
      const found: Files = {};
      for (const { key, partitions } of outputs) {
        for (const at of parseRanges(partitions).filter((one) => layout !== 'same' || one === attempt.partition)) {
          const content = this.#truth.store.get(key.replace('{}', `${at}`));
          if (content === undefined) missing.push({ parent, key, partitions: `${at}` });
          else found[at] = content;
        }
      }
      files[parent] = Object.values(found).join();
    }
    for (const { parent, key, move } of attempt.localInputs ?? []) {
      if (this.kept.has(key)) files[parent] = this.kept.get(key)!.value;
      else missing.push({ parent, key, partitions: `${attempt.partition}` });
      if (move) this.kept.delete(key);
    }
    return missing.length > 0
      ? { kind: 'failed', failure: { reason: 'FilesLost', message: 'files are gone', missing } }
      : { files };
  }

  /** For a process that has ended by itself. */
  conclude({ id, output }: AttemptWork, execution: Execution): AttemptOutcome {
    if (execution.behaviour === 'hang') return { kind: 'failed', failure: { reason: 'Timeout', message: 'timed out' } };
    if (!execution.succeeded) return { kind: 'failed', failure: { reason: 'Error', message: 'failed', exitCode: 1 } };
    if (output?.kind === 'store' && this.#truth.storeIsDown)
      return { kind: 'failed', failure: { reason: 'StorageFailed', message: 'the store is down' } };
    if (output?.kind === 'store') this.#truth.commit(execution, output.key.replace('{}', `${execution.partition}`));
    if (output?.kind === 'local') this.kept.set(id, execution);
    execution.complete = true;
    return { kind: 'succeeded', result: `${execution.value}\n`, digest: output?.digest ? execution.value : undefined };
  }

  /** One attempt under a launcher, from its files to its report. `crowds` is the chance that memory runs out under it. */
  run(task: TaskWork, attempt: AttemptWork, env: Variables, onStarted: (at: number) => void, crowds = 0) {
    const time = this.#time;
    return new Promise<AttemptReport | undefined>((resolve) => {
      let startedAt: number | undefined;
      const report = (outcome: AttemptOutcome) =>
        resolve({ ...outcome, id: attempt.id, startedAt, finishedAt: time.now });
      this.later(100, () => {
        if (this.signalled) return resolve(undefined);
        const fetched = this.fetch(task, attempt);
        if (!('files' in fetched)) return report(fetched);
        onStarted((startedAt = time.now));
        if (time.chance(crowds)) return this.later(1000, () => report({ kind: 'crowded' }));
        this.execute(env, fetched.files, task.timeoutMs, (execution) =>
          execution ? this.later(200, () => report(this.conclude(attempt, execution))) : resolve(undefined),
        );
      });
    });
  }
}
