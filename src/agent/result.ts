import { closeSync, constants, fstatSync, openSync, readSync } from 'node:fs';
import { type Failure, judgeResult, refuseResult, type ResultRule, type Success } from '../protocol/outcome.ts';
import { codeOf, Failed } from './failure.ts';
import type { Folder } from './tree/folder.ts';
import { UNREADABLE } from './tree/walk.ts';

const NOT_A_FILE: Failure = { reason: 'ResultNotText', message: '$DAGJOB_RESULT is not a regular file' };
const PRIVATE: Failure = { reason: 'FilesInvalid', message: `$DAGJOB_RESULT cannot be read: ${UNREADABLE}` };

function judgeFile(folder: Folder, rule: ResultRule): Success | Failure {
  let fd: number;
  try {
    // A symlink could name the agent's credentials, and a named pipe would block.
    fd = openSync(folder.at('result'), constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  } catch (error) {
    return codeOf(error) === 'ENOENT' ? {} : refuseResult(rule, codeOf(error) === 'EACCES' ? PRIVATE : NOT_A_FILE);
  }
  try {
    const stats = fstatSync(fd);
    if (!stats.isFile()) return refuseResult(rule, NOT_A_FILE);
    return judgeResult(rule, stats.size, () => {
      const buffer = Buffer.allocUnsafe(stats.size);
      return buffer.toString('utf8', 0, readSync(fd, buffer));
    });
  } finally {
    closeSync(fd);
  }
}

/** Throws if the result cannot be passed on and something reads it. */
export function readResult(folder: Folder, rule: ResultRule): Success {
  const judged = judgeFile(folder, rule);
  if ('reason' in judged) throw new Failed(judged.reason, judged.message);
  return judged;
}
