import type { Readable } from 'node:stream';
import { ApiError, type Kube } from '../kube/client.ts';
import { pause } from '../kube/pause.ts';
import { type FullRun, expandRun } from './load.ts';
import { type LogSelection, type LogSource, type Origin, logSources, parseSharedLine } from './log-sources.ts';
import { hasEnded } from './outcome.ts';
import { watchRun } from './watch.ts';

export type LogLine = Origin & { text: string };
export interface LogOptions {
  follow?: boolean;
  /** For each container. */
  tail?: number;
  signal?: AbortSignal;
}

export class LogGone extends Error {
  constructor({ origins: [first], kept, whyGone }: LogSource, { status, message }: ApiError) {
    const cause = status === 404 ? `is gone: ${whyGone}` : `cannot be read (${message})`;
    super(`the log of ${first?.task} ${cause}${kept ? `; the status kept: ${kept}` : ''}`);
  }
}

const LONGEST_LINE = 16 * 2 ** 20;

const KUBELET_LAG_MS = 15_000;

/** An agent can tell of a task's start, and even its end, before the kubelet has seen its container run. */
async function onceStarted(open: () => Promise<Readable>, signal?: AbortSignal): Promise<Readable> {
  for (const deadline = Date.now() + KUBELET_LAG_MS; ; await pause(200, signal)) {
    try {
      return await open();
    } catch (error) {
      const starting = error instanceof ApiError && /waiting to start: (ContainerCreating|PodInit)/.test(error.message);
      if (!starting || Date.now() > deadline) throw error;
    }
  }
}

/** One attempt's lines. */
export async function* readLog(
  kube: Kube,
  run: FullRun,
  selection: LogSelection,
  options: LogOptions = {},
): AsyncGenerator<string> {
  const [source] = logSources(run, { ...selection, partition: selection.partition ?? 0 });
  if (!source) return;
  const lines = readSource(kube, run.job.metadata.namespace, source, {
    ...options,
    follow: options.follow && source.running,
  });
  for await (const { text } of lines) yield text;
}

/** A container's lines that `wanted` accepts: by default, those of the source's own attempts. */
export async function* readSource(
  kube: Kube,
  namespace: string,
  source: LogSource,
  { follow, tail, signal }: LogOptions,
  wanted: (origin: Origin) => boolean = among(source.origins),
): AsyncGenerator<LogLine> {
  const { pod, container, shared, origins } = source;
  async function* read(following: boolean, tailLines?: number): AsyncGenerator<LogLine> {
    const open = (): Promise<Readable> =>
      kube.logs(namespace, pod, { container, follow: following, tailLines, signal });
    const stream = await onceStarted(open, signal).catch((error: unknown) => {
      // One pod that is gone, or on a node that is, must not hide the others' logs.
      const local = error instanceof ApiError && [400, 404, 500].includes(error.status);
      throw local ? new LogGone(source, error) : error;
    });
    for await (const text of linesOf(stream)) {
      const line = shared ? parseSharedLine(text) : { ...origins[0]!, text };
      if (line && wanted(line)) yield line;
    }
  }
  if (!shared || tail === undefined) return yield* read(follow ?? false, tail);

  // The server would count the lines of all the tasks that share the container.
  let last: LogLine[] = [];
  let seen = 0;
  for await (const line of read(false)) {
    seen++;
    if (last.push(line) > 2 * tail) last = last.slice(last.length - tail);
  }
  yield* last.slice(Math.max(0, last.length - tail));
  if (follow) for await (const line of read(true)) if (seen-- <= 0) yield line;
}

export interface LogSink {
  line(line: LogLine): Promise<void>;
  gone(error: LogGone): void;
}

/** Passes on lines as they are written, through retries and new pods, until all that is selected has ended. */
export async function followLogs(
  kube: Kube,
  first: FullRun,
  selection: LogSelection,
  sink: LogSink,
  tail?: number,
): Promise<void> {
  const { namespace, name } = first.job.metadata;
  const { task, partition, attempt } = selection;
  const wanted = (line: Origin): boolean =>
    line.task === (task ?? line.task) &&
    line.partition === (partition ?? line.partition) &&
    line.attempt === (attempt ?? line.attempt);
  const keyOf = ({ pod, container }: LogSource): string => `${pod}/${container}`;
  const present = new Set(logSources(first, selection).map(keyOf));
  const opened = new Set(logSources(first, selection, true).map(keyOf)).difference(present);
  const [ended, failed] = [new AbortController(), new AbortController()];
  const streams: Promise<void>[] = [];

  async function pass(source: LogSource): Promise<void> {
    const options = { tail: present.has(keyOf(source)) ? tail : undefined, follow: source.running || source.shared };
    // A shared pod goes on with other tasks after ours end. It is then let go, and read once more for its last lines.
    const signal = source.shared ? ended.signal : undefined;
    let passed = 0;
    if (source.shared && options.tail !== undefined) {
      for await (const _ of readSource(kube, namespace, source, {}, wanted)) passed++;
      [passed, options.tail] = [Math.max(0, passed - options.tail), undefined];
    }
    for (let last = signal?.aborted ?? false; ; last = true) {
      let skip = passed;
      try {
        for await (const line of readSource(kube, namespace, source, last ? {} : { ...options, signal }, wanted)) {
          if (skip-- > 0) continue;
          passed++;
          await sink.line(line);
        }
        return;
      } catch (error) {
        if (last || !signal?.aborted) throw error;
        await pause(200);
      }
    }
  }

  const pages = new Map<string, string>();
  for await (const job of watchRun(kube, namespace, name, failed.signal)) {
    const run = await expandRun(kube, job, pages);
    const done = hasEnded(run.job) || selectionEnded(run, selection);
    if (done) ended.abort();
    for (const source of logSources(run, selection, true)) {
      if (opened.has(keyOf(source))) continue;
      opened.add(keyOf(source));
      const stream = pass(source).catch((error: unknown) =>
        error instanceof LogGone ? sink.gone(error) : failed.abort(error),
      );
      // Logs that are complete come one after another, so that they stay in order.
      if (source.running || (source.shared && !done)) streams.push(stream);
      else await stream;
    }
    if (done) break;
  }
  failed.signal.throwIfAborted();
  await Promise.all(streams);
  failed.signal.throwIfAborted();
}

function selectionEnded({ status, ledger }: FullRun, { task, partition, attempt }: LogSelection): boolean {
  const over = (phase = 'Pending'): boolean => phase !== 'Pending' && phase !== 'Running';
  if (task === undefined) return false;
  if (over(status.tasks?.[task]?.phase)) return true;
  if (partition === undefined && status.tasks?.[task]?.partitions) return false;
  const unit = ledger?.unit(task, partition ?? 0);
  const attemptsOver = (unit?.attempts ?? 0) - Number(unit?.phase === 'Running');
  return over(unit?.phase) || attemptsOver >= (attempt ?? Infinity);
}

function among(origins: Origin[]): (origin: Origin) => boolean {
  const keyOf = ({ task, partition, attempt }: Origin): string => `${task} ${partition} ${attempt}`;
  const keys = new Set(origins.map(keyOf));
  return (origin) => keys.has(keyOf(origin));
}

/** Unlike `readline`, this keeps carriage returns, and bounds the memory that a line without end can take. */
async function* linesOf(stream: Readable): AsyncGenerator<string> {
  let rest = '';
  for await (const chunk of stream.setEncoding('utf8') as AsyncIterable<string>) {
    const lines = chunk.split('\n');
    lines[0] = rest + lines[0];
    rest = lines.at(-1)!.length > LONGEST_LINE ? '' : lines.pop()!;
    yield* lines;
  }
  if (rest) yield rest;
}
