/** How an attempt's process and result are judged, whether an agent or the kubelet saw them. */
import type { Reason } from '../api/reasons.ts';
import { formatDuration } from '../api/units.ts';
import type { MissingFiles } from './files.ts';

export interface Failure {
  reason: Reason;
  message: string;
  exitCode?: number;
  /** With `FilesLost`: all that were found to be gone. */
  missing?: MissingFiles[];
}

export interface Success {
  /** The result file's text. Absent if the file is empty, missing or cut. */
  result?: string;
  /** There was a result, or may have been, and it is not passed on. */
  cut?: boolean;
  digest?: string;
}

/** What was seen of a process that has ended. */
export interface Exit {
  /** 128 and the signal's number, if a signal ended it. */
  exitCode: number;
  /** Why the command could not be started. */
  startError?: string;
  /** It, or one of its processes, was killed for memory. */
  oomKilled?: boolean;
  /** The timeout, if it was stopped for passing that. */
  timedOutMs?: number;
}

/** The bounds on the log lines that a failure's message carries. */
export const LOG_TAIL = { lines: 10, bytes: 1024 } as const;

export function withLog(failure: Failure, log: string): Failure {
  const tail = log.trimEnd().slice(-LOG_TAIL.bytes).toWellFormed();
  return tail ? { ...failure, message: `${failure.message}\n${tail}` } : failure;
}

export function judgeExit({ exitCode, startError, oomKilled, timedOutMs }: Exit): Failure | undefined {
  if (startError !== undefined) return { reason: 'StartError', exitCode, message: startError };
  if (oomKilled) return { reason: 'OOMKilled', exitCode, message: 'killed for memory' };
  if (timedOutMs !== undefined)
    return { reason: 'Timeout', exitCode, message: `timed out after ${formatDuration(timedOutMs)}` };
  return exitCode === 0 ? undefined : { reason: 'Error', exitCode, message: `exited with code ${exitCode}` };
}

export interface ResultRule {
  limit: number;
  /** A result that cannot be passed on fails the task if it is read, and is otherwise dropped and marked as cut. */
  read: boolean;
}

export function refuseResult({ read }: ResultRule, failure: Failure): Success | Failure {
  return read ? failure : { cut: true };
}

/** `text` is asked for only if the size is within the limit. U+FFFD is what any decoder makes of bytes that are not UTF-8. */
export function judgeResult(rule: ResultRule, size: number, text: () => string): Success | Failure {
  if (size === 0) return {};
  if (size > rule.limit) {
    const message = `the result is ${size} bytes or more, and resultLimit is ${rule.limit}`;
    return refuseResult(rule, { reason: 'ResultTooLarge', message });
  }
  const result = text();
  return result.includes('\uFFFD')
    ? refuseResult(rule, { reason: 'ResultNotText', message: 'the result is not UTF-8 text, or holds U+FFFD' })
    : { result };
}
