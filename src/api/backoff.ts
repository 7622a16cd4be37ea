export interface Backoff {
  initialMs: number;
  maxMs: number;
  /** Default: 2. */
  factor?: number;
}

/** The wait after so many failures in a row, counted from 1. */
export function backoff(failures: number, { initialMs, maxMs, factor = 2 }: Backoff): number {
  // Zero times an overflow is not a number.
  return Math.min(maxMs, initialMs * factor ** (failures - 1) || 0);
}
