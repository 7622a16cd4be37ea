import type { CleanOrder } from '../protocol/files.ts';
import { failureOf } from './failure.ts';
import type { Places } from './places.ts';
import { openStore } from './store/open.ts';
import { leaveMessage } from './termination.ts';

/** Prints `{}` or `{"failure": …}`, leaves the same as its termination message, and returns the exit code. */
export async function clean({ store, prefix }: CleanOrder, places: Places): Promise<number> {
  const failure = await openStore(store)
    .then((opened) => opened.removeAll(prefix))
    .then(() => undefined, failureOf);
  const line = JSON.stringify({ failure });
  console.log(line);
  leaveMessage(places.terminationLog, line);
  return failure ? 1 : 0;
}
