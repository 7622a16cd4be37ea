import pMap from 'p-map';
import { formatRanges } from '../api/ranges.ts';
import type { StoredInput } from '../protocol/files.ts';
import { Failed, Lost } from './failure.ts';
import { readOutput } from './output.ts';
import { type Download, downloadsOf } from './sources.ts';
import type { Store } from './store/store.ts';
import { Sweeper } from './sweeper.ts';
import { modeOf } from './tree/entry.ts';
import type { Folder } from './tree/folder.ts';
import { writeTree } from './tree/write.ts';

const DOWNLOADS_AT_ONCE = 8;

type Loss = Download & { why: string };

function filesLost(first: Loss, losses: Loss[]): Failed {
  const missing = [...Map.groupBy(losses, ({ parent, pattern }) => `${parent} ${pattern}`).values()].map((lost) => ({
    parent: lost[0]!.parent,
    key: lost[0]!.pattern,
    partitions: formatRanges(lost.map(({ partition }) => partition).sort((a, b) => a - b)),
  }));
  const others = losses.length > 1 ? ` (and ${losses.length - 1} more)` : '';
  const message = `the output of ${first.parent}, partition ${first.partition}, is lost: ${first.why}${others}`;
  return new Failed('FilesLost', message, missing);
}

/** Fills a task's `$DAGJOB_IN`. It goes on past a lost output, so that all can be made again in one round. */
export async function fetchInputs(
  store: Store,
  sources: StoredInput[],
  partition: number,
  inputs: Folder,
): Promise<void> {
  for (const { parent } of sources) inputs.enter(parent, modeOf(true))[Symbol.dispose]();
  const sweeper = new Sweeper();
  const download = async (wanted: Download): Promise<Loss[]> => {
    using folder = inputs.enter(wanted.folder, modeOf(true));
    try {
      await writeTree(folder, readOutput(store, wanted, sweeper));
      return [];
    } catch (error) {
      if (error instanceof Lost) return [{ ...wanted, why: error.message }];
      throw error;
    }
  };
  const downloads = sources.flatMap((source) => downloadsOf(source, partition));
  const losses = (await pMap(downloads, download, { concurrency: DOWNLOADS_AT_ONCE })).flat();
  if (losses[0]) throw filesLost(losses[0], losses);
}
