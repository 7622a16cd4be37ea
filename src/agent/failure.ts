import type { Reason } from '../api/reasons.ts';
import type { Failure } from '../protocol/outcome.ts';

/** A failure whose reason is known where it happens. */
export class Failed extends Error {
  readonly failure: Failure;

  constructor(reason: Reason, message: string, missing?: Failure['missing']) {
    super(message);
    this.failure = { reason, message, ...(missing && { missing }) };
  }
}

/** A committed output is gone, or is not what was written. */
export class Lost extends Error {}

export function codeOf(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}

/** A failed connection to a name with several addresses has a code and no message. */
export function messageOf(error: unknown): string {
  return (error instanceof Error && (error.message || codeOf(error))) || String(error);
}

export function isDiskFull(error: unknown): boolean {
  return codeOf(error) === 'ENOSPC' || codeOf(error) === 'EDQUOT';
}

/** Stores name their own failures, so any other comes from the pod's scratch volume. */
export function failureOf(error: unknown): Failure {
  if (error instanceof Failed) return error.failure;
  if (isDiskFull(error)) return { reason: 'StorageFull', message: `the pod's disk has no room (${codeOf(error)})` };
  return { reason: 'StorageFailed', message: messageOf(error) };
}
