import { mkdir, open, rename, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { codeOf, isDiskFull, messageOf } from '../failure.ts';
import { dataSpans } from '../tree/holes.ts';
import { sendBlocks } from './blocks.ts';
import { checkedKey } from './keys.ts';
import { Retrier, type Verdict, within } from './retry.ts';
import type { Patience, Store, Upload } from './store.ts';

const BLOCK_BYTES = 1024 * 1024;
/** Flushing or deleting is one call however much there is to do, so it gets this many times a stall's limit. */
const BULK = 40;

function kindOf(error: unknown): Verdict['kind'] {
  if (isDiskFull(error)) return 'full';
  return ['EACCES', 'EPERM', 'EROFS', 'ENOTDIR', 'EFBIG'].includes(codeOf(error) ?? '') ? 'refused' : 'down';
}

function judge(error: unknown): Verdict {
  const hint = codeOf(error) === 'EACCES' ? '; give the pod a securityContext.fsGroup that may write there' : '';
  return { kind: kindOf(error), cause: messageOf(error) + hint };
}

function judgeRead(error: unknown): Verdict {
  return { ...judge(error), ...(codeOf(error) === 'ENOENT' && { kind: 'missing' }) };
}

/** A folder, as a claim is mounted. Pods of any user share it, so its folders are open to all (the umask is 0). */
export class VolumeStore implements Store {
  readonly #root: string;
  readonly #stallMs: number;
  readonly #writes: Retrier;
  readonly #reads: Retrier;

  constructor(root: string, patience: Patience) {
    this.#root = root;
    this.#stallMs = patience.stallMs;
    this.#writes = new Retrier('the volume', judge, patience);
    this.#reads = new Retrier('the volume', judgeRead, patience);
  }

  async write(key: string, upload: Upload): Promise<void> {
    const path = join(this.#root, checkedKey(key));
    let tries = 0;
    await this.#writes.run(async () => {
      const temporary = `${path}.${process.pid}-${tries++}.partial`;
      await this.#timed(mkdir(dirname(path), { recursive: true, mode: 0o777 }));
      try {
        await this.#fill(temporary, upload);
        await this.#timed(rename(temporary, path));
      } catch (error) {
        await this.#timed(rm(temporary, { force: true })).catch(() => undefined);
        throw error;
      }
      await using folder = await this.#timed(open(dirname(path)));
      await this.#timed(folder.sync(), BULK);
    });
  }

  async #fill(path: string, upload: Upload): Promise<void> {
    const file = await this.#timed(open(path, 'w', 0o644));
    try {
      const size = Math.min(BLOCK_BYTES, upload.mostBytes);
      await sendBlocks(upload.chunks(), { size, buffers: 3 }, async (block, index, last) => {
        const position = index * size;
        const spans = dataSpans(block, position);
        for (let [start, end] of spans) {
          while (start < end)
            start += (await this.#timed(file.write(block, start, end - start, position + start))).bytesWritten;
        }
        if (last && spans.at(-1)?.[1] !== block.length) await this.#timed(file.truncate(position + block.length));
      });
      await this.#timed(file.sync(), BULK);
    } finally {
      await this.#timed(file.close());
    }
  }

  read(key: string, start = 0, end = Infinity): AsyncIterable<Buffer> {
    const path = join(this.#root, checkedKey(key));
    return this.#reads.read((from) => this.#chunks(path, from, end), start);
  }

  async *#chunks(path: string, start: number, end: number): AsyncGenerator<Buffer> {
    const file = await this.#timed(open(path));
    try {
      const last = Math.min(end, (await this.#timed(file.stat())).size);
      for (let position = start; position < last;) {
        const chunk = Buffer.allocUnsafe(Math.min(BLOCK_BYTES, last - position));
        const { bytesRead } = await this.#timed(file.read(chunk, { position }));
        if (bytesRead === 0) return;
        position += bytesRead;
        yield chunk.subarray(0, bytesRead);
      }
    } finally {
      await this.#timed(file.close());
    }
  }

  async removeAll(folder: string): Promise<void> {
    const path = join(this.#root, checkedKey(folder));
    await this.#writes.run(() => this.#timed(rm(path, { recursive: true, force: true }), BULK));
  }

  /** A network volume can block a call for ever. */
  #timed<T>(call: Promise<T>, factor = 1): Promise<T> {
    return within(this.#stallMs * factor, call);
  }
}
