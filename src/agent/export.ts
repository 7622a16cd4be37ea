import type { Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import type { ExportOrder } from '../protocol/files.ts';
import { Lost } from './failure.ts';
import { readOutput } from './output.ts';
import { downloadsOf } from './sources.ts';
import { openStore } from './store/open.ts';
import { Sweeper } from './sweeper.ts';
import { type Entry, moved } from './tree/entry.ts';
import { packTar } from './tree/tar.ts';

async function* entriesOf(order: ExportOrder): AsyncGenerator<Entry> {
  const store = await openStore(order.store);
  const sweeper = new Sweeper();
  for (const source of order.inputs) {
    yield { type: 'directory', path: source.parent };
    for (const { parent, key, bucket, folder, partition: index } of downloadsOf(source, 0)) {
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

/** Writes one tar archive of what partition 0 of a child would find in `$DAGJOB_IN`, using no disk. It is good only if this resolves. */
export async function exportFiles(order: ExportOrder, to: Writable): Promise<void> {
  await pipeline(packTar(entriesOf(order)), to, { end: false });
}
