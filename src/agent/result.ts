import { closeSync, constants, fstatSync, openSync, readSync } from 'node:fs';
import { type Published, RESULT_FILE, resultProblem, type ResultRule, resultTooLarge } from '../protocol/work.ts';
import { codeOf, Failed } from './failure.ts';
import type { Folder } from './tree/folder.ts';
import { UNREADABLE } from './tree/walk.ts';

function notAFile(): Failed {
  return new Failed('ResultNotText', '$DAGJOB_RESULT is not a regular file');
}

function readChecked(fd: number, limit: number): Buffer {
  const stats = fstatSync(fd);
  if (!stats.isFile()) throw notAFile();
  if (stats.size > limit) throw new Failed('ResultTooLarge', resultTooLarge(stats.size, limit).message);
  const buffer = Buffer.allocUnsafe(stats.size);
  const bytes = buffer.subarray(0, readSync(fd, buffer));
  const problem = resultProblem(bytes.toString());
  if (problem) throw new Failed(problem.reason, problem.message);
  return bytes;
}

function readBytes(folder: Folder, limit: number): Buffer | undefined {
  let fd;
  try {
    // A symlink could name the agent's credentials, and a named pipe would block.
    fd = openSync(folder.at(RESULT_FILE), constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return undefined;
    if (codeOf(error) === 'EACCES') throw new Failed('FilesInvalid', `$DAGJOB_RESULT cannot be read: ${UNREADABLE}`);
    throw notAFile();
  }
  try {
    return readChecked(fd, limit);
  } finally {
    closeSync(fd);
  }
}

/** A result that cannot be passed on fails the task only if something reads it. */
export function readResult(folder: Folder, rule: ResultRule): Published {
  try {
    const bytes = readBytes(folder, rule.limit);
    return bytes?.length ? { result: bytes.toString('base64') } : {};
  } catch (error) {
    if (rule.read) throw error;
    return { cut: true };
  }
}
