import { setTimeout } from 'node:timers/promises';

/** Waits, and returns early without an error when the signal aborts. */
export async function pause(ms: number, signal?: AbortSignal): Promise<void> {
  await setTimeout(ms, undefined, { signal }).catch(() => undefined);
}

/** A little less of a wait, so that clients do not all come back together. */
export function jittered(ms: number): number {
  return ms * (0.75 + Math.random() / 4);
}
