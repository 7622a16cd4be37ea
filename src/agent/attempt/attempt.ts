/** One attempt, in any kind of pod: fetch its files, run it, judge its exit, read its result and pass on its output. */
import { existsSync, mkdirSync } from 'node:fs';
import { judgeExit, type Success, withLog } from '../../protocol/outcome.ts';
import type { AttemptOutcome, AttemptReport, AttemptWork, TaskWork } from '../../protocol/work.ts';
import { waitFor } from '../clock.ts';
import { failureOf } from '../failure.ts';
import { readResult } from '../result.ts';
import type { Folder } from '../tree/folder.ts';
import { checkOutput, type OutputPlace } from '../tree/output.ts';
import { openOutput } from '../tree/walk.ts';
import type { KeptFiles } from './kept-files.ts';
import type { Ending } from './supervise.ts';
import type { Transfers } from './transfers.ts';

export interface AttemptHost {
  /** Opens the attempt's folder, and makes it if it is missing. */
  openFolder: () => Folder;
  place: OutputPlace;
  transfers: Transfers;
  /** Only in a shared pod. */
  kept?: KeptFiles;
  stop: AbortSignal;
  /** Runs the task until none of its processes is left. Undefined if there is nothing to judge. */
  execute: (onStarted: () => void) => Promise<Ending | undefined>;
  /** As in `Processes`. Absent where nothing of ours runs as the task's user. */
  expose?: (paths: string[]) => Promise<void>;
  onStarted: (startedAt: number) => void;
}

function keptFiles({ kept }: AttemptHost): KeptFiles {
  if (!kept) throw new Error('the order keeps files on the disk of a pod that has one task');
  return kept;
}

async function prepare(task: TaskWork, attempt: AttemptWork, host: AttemptHost): Promise<true> {
  const { partition, localInputs = [] } = attempt;
  const stored = [...task.inputs, ...(attempt.inputs ?? [])];
  using folder = host.openFolder();
  if (task.files) mkdirSync(folder.at('out'), 0o777);
  if (stored.length + localInputs.length === 0) return true;
  using inputs = folder.enter('in', 0o777);
  if (localInputs.length > 0) await keptFiles(host).deliver(localInputs, partition, inputs);
  if (stored.length > 0) await host.transfers.fetch(task.store, stored, partition, inputs);
  return true;
}

/** Returns the files' digest, if that is asked for. Files that nobody takes are checked all the same. */
async function passOn(
  task: TaskWork,
  { id, partition, output: to }: AttemptWork,
  folder: Folder,
  host: AttemptHost,
): Promise<string | undefined> {
  using root = task.files ? openOutput(folder, 'out') : undefined;
  const output = root && checkOutput(root, host.place, to?.kind === 'store' ? to : {});
  if (!to) return undefined;
  if (to.kind === 'store') return await host.transfers.commit(task.store, to, partition, output);
  const digest = to.digest ? await (await import('../tree/digest.ts')).digestOf(output?.entries() ?? []) : undefined;
  await keptFiles(host).keep(id, folder, output);
  return digest;
}

async function collect(task: TaskWork, attempt: AttemptWork, host: AttemptHost): Promise<Success> {
  using folder = host.openFolder();
  const left = ['result', 'out'].filter((name) => existsSync(folder.at(name)));
  if (left.length > 0) await host.expose?.(left.map((name) => `${host.place.folder}/${name}`));
  const result = readResult(folder, task.result);
  return { ...result, digest: await passOn(task, attempt, folder, host) };
}

async function outcomeOf(
  task: TaskWork,
  attempt: AttemptWork,
  host: AttemptHost,
  onStarted: () => void,
): Promise<AttemptOutcome | undefined> {
  if (!(await waitFor(prepare(task, attempt, host), { signal: host.stop }))) return undefined;
  if (attempt.output?.kind === 'store') host.transfers.prepare(task.store);
  const ending = await host.execute(onStarted);
  if (!ending || ending.cutOff) return undefined;
  if (ending.crowded) return { kind: 'crowded' };
  const failure = judgeExit(ending);
  if (failure) return { kind: 'failed', failure: withLog(failure, ending.log ?? '') };
  return { kind: 'succeeded', ...(await collect(task, attempt, host)) };
}

/** Undefined if the attempt was cut off. It never rejects. */
export async function runAttempt(
  task: TaskWork,
  attempt: AttemptWork,
  host: AttemptHost,
): Promise<AttemptReport | undefined> {
  let startedAt: number | undefined;
  const outcome = await outcomeOf(task, attempt, host, () => host.onStarted((startedAt = Date.now()))).catch(
    (error): AttemptOutcome => ({ kind: 'failed', failure: failureOf(error) }),
  );
  return outcome && { ...outcome, id: attempt.id, startedAt, finishedAt: Date.now() };
}
