/** Gathers what comes quickly into a few messages a second. */
import { clip, printable } from '../client/text.ts';
import { ApiError, type Kube } from '../kube/client.ts';
import { Informer } from '../kube/informer.ts';
import { pause } from '../kube/pause.ts';
import type { Resource } from '../kube/resources.ts';
import { type Changes, MOST_LOG_LINES, type Row } from './protocol.ts';

const BEAT_MS = 100;
const LONGEST_LINE = 4000;

/** All of a kind, then what changes. */
export async function* watchRows<Raw, Kept extends Row>(
  kube: Kube,
  resource: Resource,
  namespace: string | undefined,
  trim: (raw: Raw) => Kept,
  signal: AbortSignal,
): AsyncGenerator<Changes<Kept>> {
  const changed = new Map<string, Kept | undefined>();
  const refused = new AbortController();
  const informer = new Informer<Raw, Kept>(kube, resource, {
    namespace,
    trim,
    onChange: (row) => changed.set(row.uid, row),
    onDelete: (row) => changed.set(row.uid, undefined),
    onError(error) {
      if (error instanceof ApiError && [401, 403, 404].includes(error.status)) refused.abort(error);
    },
  });
  const over = AbortSignal.any([signal, refused.signal]);
  over.addEventListener('abort', () => informer.stop());
  try {
    if (!over.aborted) await informer.start();
    for (let first = true; !over.aborted; first = false) {
      const entries = [...changed];
      changed.clear();
      if (first || entries.length > 0) {
        yield { put: entries.flatMap(([, row]) => row ?? []), gone: entries.flatMap(([uid, row]) => (row ? [] : uid)) };
      }
      await pause(BEAT_MS, over);
    }
    refused.signal.throwIfAborted();
  } finally {
    informer.stop();
  }
}

/** A log's lines, fit to show. Of a flood, only as many of the newest as the page keeps. */
export async function* inBatches(lines: AsyncIterable<string>, signal: AbortSignal): AsyncGenerator<string[]> {
  let batch: string[] = [];
  let ended = false;
  async function gather(): Promise<void> {
    for await (const line of lines) {
      if (batch.push(clip(line, LONGEST_LINE)) > 2 * MOST_LOG_LINES) batch = batch.slice(-MOST_LOG_LINES);
    }
  }
  const gathered = gather();
  const settled = gathered.catch(() => {}).then(() => (ended = true));
  while (!signal.aborted && (!ended || batch.length > 0)) {
    await (ended ? settled : pause(BEAT_MS, signal));
    const ready = batch.splice(0).slice(-MOST_LOG_LINES);
    if (ready.length > 0) yield ready.map((line) => printable(line.replace(/\r$/, '')));
  }
  if (!signal.aborted) await gathered;
}
