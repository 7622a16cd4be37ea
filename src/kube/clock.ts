export interface Clock {
  now: () => number;
  /** Starts a stopwatch, in milliseconds. */
  stopwatch: () => () => number;
  /** Calls back after a time; with 0, once the events at hand are handled. The answer cancels it. */
  after: (ms: number, callback: () => void) => () => void;
}

const LONGEST_TIMER_MS = 2 ** 31 - 1;

export const systemClock: Clock = {
  now: () => Date.now(),
  stopwatch() {
    const start = performance.now();
    return () => performance.now() - start;
  },
  after(ms, callback) {
    if (ms <= 0) {
      const immediate = setImmediate(callback);
      return () => clearImmediate(immediate);
    }
    // Whoever is woken early finds nothing due, and asks again.
    const timer = setTimeout(callback, Math.min(ms, LONGEST_TIMER_MS));
    return () => clearTimeout(timer);
  },
};
