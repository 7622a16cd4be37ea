/** One move of files by the agent's code, as a process of its own. It prints its peak memory as it exits. */
import { readFileSync } from 'node:fs';
import { fetchInputs } from '../src/agent/fetch.ts';
import { commitOutput } from '../src/agent/output.ts';
import { openStore } from '../src/agent/store/open.ts';
import { Folder } from '../src/agent/tree/folder.ts';
import { checkOutput } from '../src/agent/tree/output.ts';
import type { Commit, StoreAddress, StoredInput } from '../src/protocol/files.ts';

/** The first argument, as JSON: commit the folder, or fill it. */
export type Move = { store: StoreAddress; folder: string } & ({ commit: Commit } | { inputs: StoredInput[] });

async function main(move: Move): Promise<void> {
  const store = await openStore(move.store);
  using folder = Folder.open(move.folder);
  const place = { folder: move.folder, ours: move.folder };
  if ('commit' in move) await commitOutput(store, move.commit, 0, checkOutput(folder, place, move.commit));
  else await fetchInputs(store, move.inputs, 0, folder);
}

// Not `maxRSS`, which starts from that of the parent process.
process.on('exit', () => console.log(/VmHWM.*/.exec(readFileSync('/proc/self/status', 'utf8'))![0]));
await main(JSON.parse(process.argv[2]!));
