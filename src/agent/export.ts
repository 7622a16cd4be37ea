import type { Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import type { FetchOrder } from '../protocol/work.ts';
import { Lost } from './failure.ts';
import { readOutput } from './output.ts';
import { downloadsOf } from './sources.ts';
import { openStore } from './store/open.ts';
import { Sweeper } from './sweeper.ts';
import { type Entry, moved } from './tree/entry.ts';
import { packTar } from './tree/tar.ts';

async function* entriesOf(order: FetchOrder, partition: number): AsyncGenerator<Entry> {
  const store = await openStore(order.store);
  const sweeper = new Sweeper();
  for (const source of order.sources) {
    yield { type: 'directory', path: source.parent };
    for (const { parent, key, bucket, folder, partition: index } of downloadsOf(source, partition)) {
      if (folder !== parent) yield { type: 'directory', path: folder };
      try {
        yield* moved(readOutput(store, { key, bucket }, sweeper), (path) => `${folder}/${path}`);
      } catch (error) {
        if (!(error instanceof Lost)) throw error;
        throw new Lost(`the output of ${parent}, partition ${index}, is lost: ${error.message}`);
      }
    }
  }
}

/** Writes one tar archive of what `fetch` would put in `$DAGJOB_IN`, using no disk. It is good only if this resolves. */
export async function exportFiles(order: FetchOrder, partition: number, to: Writable): Promise<void> {
  await pipeline(packTar(entriesOf(order, partition)), to, { end: false });
}
