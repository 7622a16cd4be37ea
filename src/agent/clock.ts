import type { Clock } from './link/worker.ts';

/** Node's timers fire at once when given more. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

function after(ms: number, action: () => void): () => void {
  let cancel = (): void => clearTimeout(timer);
  const step = Math.min(ms, LONGEST_TIMER_MS);
  const timer = setTimeout(() => (ms > step ? (cancel = after(ms - step, action)) : action()), step);
  return () => cancel();
}

export const clock: Clock = { now: Date.now, after };

/** What the work gives, or undefined if the time passes or the signal aborts first. The work itself goes on. */
export async function waitFor<T>(
  work: Promise<T>,
  { ms, signal }: { ms?: number; signal?: AbortSignal },
): Promise<T | undefined> {
  const { promise, resolve } = Promise.withResolvers<undefined>();
  const giveUp = (): void => resolve(undefined);
  const cancel = ms === undefined ? undefined : after(ms, giveUp);
  if (signal?.aborted) giveUp();
  signal?.addEventListener('abort', giveUp);
  try {
    return await Promise.race([work, promise]);
  } finally {
    cancel?.();
    signal?.removeEventListener('abort', giveUp);
  }
}
