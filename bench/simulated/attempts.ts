/** On a simulated node an attempt succeeds at once, unless its command is `FOR_EVER`. */
import type { AttemptReport } from '../../src/protocol/work.ts';

export const FOR_EVER = ['sleep', 'infinity'];

/** A launcher may stand before the task's own command. */
export function runsForEver(command: string[] = []): boolean {
  return command.slice(-FOR_EVER.length).join() === FOR_EVER.join();
}

export function success(id: string): AttemptReport {
  const now = Date.now();
  return { kind: 'succeeded', id, startedAt: now, finishedAt: now };
}
