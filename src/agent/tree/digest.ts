import { createHash, type Hash } from 'node:crypto';
import { setImmediate } from 'node:timers/promises';
import { Sweeper } from '../sweeper.ts';
import type { Entry, FileEntry } from './entry.ts';

async function* hashedContent(content: FileEntry['content'], hash: Hash): AsyncGenerator<Buffer> {
  for await (const chunk of content) {
    hash.update(chunk);
    yield chunk;
  }
}

/** Adds names, contents and execute bits to a hash as they pass. Times are left out, so equal work hashes equally. */
export function* hashed(entries: Iterable<Entry>, hash: Hash): Generator<Entry> {
  for (const entry of entries) {
    const detail = entry.type === 'file' ? [entry.size, entry.executable] : 'target' in entry && entry.target;
    hash.update(JSON.stringify([entry.type, entry.path, detail]));
    yield entry.type === 'file' ? { ...entry, content: hashedContent(entry.content, hash) } : entry;
  }
}

export async function digestOf(entries: Iterable<Entry>): Promise<string> {
  const hash = createHash('sha256');
  const sweeper = new Sweeper();
  for (const entry of hashed(entries, hash)) {
    for await (const chunk of entry.type === 'file' ? entry.content : []) {
      sweeper.passed(chunk.length);
      // The link is served between chunks, however large the tree.
      await setImmediate();
    }
  }
  return hash.digest('hex');
}
