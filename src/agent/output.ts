/**
 * One partition's files in a store. `KEY/data` is tar archives end to end, one for each bucket and one for the
 * rest. `KEY/index` says where each lies, with its checksum. It is written last, so it is the commit.
 */
import { createHash } from 'node:crypto';
import { text } from 'node:stream/consumers';
import { crc32 } from 'node:zlib';
import type { Commit } from '../protocol/files.ts';
import { Failed, failureOf, Lost } from './failure.ts';
import { keyOf } from './store/keys.ts';
import type { Store } from './store/store.ts';
import { Sweeper } from './sweeper.ts';
import { hashed } from './tree/digest.ts';
import { type Entry, moved } from './tree/entry.ts';
import type { Output } from './tree/output.ts';
import { packTar, unpackTar } from './tree/tar.ts';

type Span = [start: number, end: number, checksum: number];

interface Index {
  all: Span;
  /** Set if the output was made for a shuffle. Only buckets that were written are listed. */
  buckets?: Record<string, Span>;
}

const checksumText = (json: string): string => crc32(json).toString(16).padStart(8, '0');

function encodeIndex(index: Index): Buffer {
  const json = JSON.stringify(index);
  return Buffer.from(`${checksumText(json)} ${json}`);
}

function decodeIndex(line: string): Index {
  const json = line.slice(9);
  if (line.slice(0, 9) !== `${checksumText(json)} `) throw new Lost('its index is damaged');
  return JSON.parse(json);
}

/** Commits a tree, or an empty one if there is none. Returns its digest if the commit asks for that. */
export async function commitOutput(
  store: Store,
  commit: Commit & { digest?: boolean },
  partition: number,
  output: Output | undefined,
): Promise<string | undefined> {
  const key = keyOf(commit.key, partition);
  const { mostBytes = 0, buckets: written = [], rest = [] } = output ?? {};
  const archives = [{ bucket: '', names: rest }, ...written.map((bucket) => ({ bucket, names: [bucket] }))];
  const buckets: Record<string, Span> = {};
  let all: Span = [0, 0, 0];
  let hash = createHash('sha256');

  async function* data(tree: Output): AsyncGenerator<Buffer> {
    [all, hash] = [[0, 0, 0], createHash('sha256')];
    const sweeper = new Sweeper();
    try {
      for (const { bucket, names } of archives.filter((archive) => archive.names.length > 0)) {
        const start = all[1];
        let checksum = 0;
        for await (const chunk of packTar(commit.digest ? hashed(tree.entries(names), hash) : tree.entries(names))) {
          if (bucket) checksum = crc32(chunk, checksum);
          all = [0, all[1] + chunk.length, crc32(chunk, all[2])];
          sweeper.passed(chunk.length);
          yield chunk;
        }
        if (bucket) buckets[bucket] = [start, all[1], checksum];
      }
    } catch (error) {
      // So that the store does not take it for a fault of its own.
      const { reason, message } = failureOf(error);
      throw new Failed(reason, message);
    }
  }

  if (output && mostBytes > 0) await store.write(`${key}/data`, { chunks: () => data(output), mostBytes });
  const index = encodeIndex({ all, ...(commit.buckets !== undefined && { buckets }) });
  await store.write(`${key}/index`, { chunks: () => [index], mostBytes: index.length });
  return commit.digest ? hash.digest('hex') : undefined;
}

async function* verified(
  chunks: AsyncIterable<Buffer>,
  [start, end, expected]: Span,
  sweeper: Sweeper,
): AsyncGenerator<Buffer> {
  let [position, checksum] = [start, 0];
  for await (const chunk of chunks) {
    position += chunk.length;
    sweeper.passed(chunk.length);
    checksum = crc32(chunk, checksum);
    yield chunk;
  }
  if (position !== end) throw new Lost(`it has ${position - start} of ${end - start} bytes`);
  if (checksum !== expected) throw new Lost('its checksum is wrong');
}

/** The entries of an output, or of one of its buckets. They can be trusted only if the listing ends without `Lost`. */
export async function* readOutput(
  store: Store,
  { key, bucket }: { key: string; bucket?: number },
  sweeper: Sweeper,
): AsyncGenerator<Entry> {
  const index = decodeIndex(await text(store.read(`${key}/index`)));
  if (bucket !== undefined && !index.buckets) throw new Lost('it was not committed for a shuffle');
  const span = bucket === undefined ? index.all : index.buckets?.[bucket];
  if (!span || span[0] === span[1]) return;
  const entries = unpackTar(verified(store.read(`${key}/data`, span[0], span[1]), span, sweeper));
  yield* bucket === undefined ? entries : moved(entries, (path) => path.slice(`${bucket}/`.length));
}
