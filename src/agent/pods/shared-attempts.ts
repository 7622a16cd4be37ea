/** Runs attempts side by side in one container, each with a folder of its own on the work volume. */
import { mkdirSync, writeFileSync } from 'node:fs';
import { posix } from 'node:path';
import { PATHS } from '../../protocol/pod.ts';
import { type AttemptReport, type AttemptWork, logPrefix, type SharedTaskWork } from '../../protocol/work.ts';
import { runAttempt } from '../attempt/attempt.ts';
import { commandOf, TMP_FOLDER } from '../attempt/environment.ts';
import { KeptFiles } from '../attempt/kept-files.ts';
import type { Command, Processes } from '../attempt/processes.ts';
import { type Ending, supervise } from '../attempt/supervise.ts';
import { Transfers } from '../attempt/transfers.ts';
import { toBytes } from '../tree/entry.ts';
import { Folder } from '../tree/folder.ts';

const PAYLOAD_FOLDER = posix.basename(PATHS.sharedPayload);

export interface SharedContainer {
  work: string;
  processes: Processes;
  env: Command['env'];
  graceMs: number;
  stop: AbortSignal;
}

export class SharedAttempts {
  readonly #container: SharedContainer;
  readonly #work: Folder;
  readonly #kept: KeptFiles;
  readonly #transfers = new Transfers();
  readonly #payload = new Set<string>();
  #count = 0;

  constructor(container: SharedContainer) {
    this.#container = container;
    this.#work = Folder.open(container.work);
    this.#kept = new KeptFiles(this.#work.enter('kept', 0o755));
  }

  async run(
    task: SharedTaskWork,
    attempt: AttemptWork,
    onStarted: (startedAt: number) => void,
  ): Promise<AttemptReport | undefined> {
    const { work, processes, stop } = this.#container;
    const name = `attempt-${this.#count++}`;
    const folder = `${work}/${name}`;
    const report = await runAttempt(task, attempt, {
      openFolder: () => this.#work.enter(name, 0o777),
      place: { folder, ours: posix.dirname(work) },
      transfers: this.#transfers,
      kept: this.#kept,
      stop,
      execute: (started) => this.#execute(task, attempt, name, started),
      expose: (paths) => processes.expose(paths),
      onStarted,
    });
    // A pod that is ending has no time to spare, and its volume goes with it.
    if (!stop.aborted && !this.#work.discard(name)) {
      await processes.expose([folder]);
      this.#work.discard(name);
    }
    return report;
  }

  discard(ids: string[]): void {
    for (const id of ids) this.#kept.discard(id);
  }

  #execute(
    task: SharedTaskWork,
    attempt: AttemptWork,
    name: string,
    onStarted: () => void,
  ): Promise<Ending | undefined> {
    const { work, processes, env, graceMs, stop } = this.#container;
    for (const [path, content] of Object.entries(task.payload)) this.#writePayload(posix.basename(path), content);
    using folder = this.#work.enter(name);
    mkdirSync(folder.at(TMP_FOLDER), 0o1777);
    const launch = {
      ...commandOf(task, attempt, `${work}/${name}`, env),
      workingDir: task.workingDir && toBytes(task.workingDir),
      logPrefix: logPrefix(task.name, attempt.partition, attempt.number),
    };
    return supervise(processes, launch, { timeoutMs: task.timeoutMs, shell: task.shell, graceMs, stop }, onStarted);
  }

  #writePayload(name: string, content: string): void {
    if (this.#payload.has(name)) return;
    using folder = this.#work.enter(PAYLOAD_FOLDER, 0o755);
    // A full disk may have left a part of it.
    folder.discard(toBytes(name));
    writeFileSync(folder.at(toBytes(name)), content, { flag: 'wx', mode: 0o555 });
    this.#payload.add(name);
  }
}
