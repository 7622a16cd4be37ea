/** Reads the tree that a task left. Calls are synchronous: for small files that is several times as fast. */
import { closeSync, constants, lstatSync, openSync, readlinkSync, readSync, type BigIntStats } from 'node:fs';
import { codeOf } from '../failure.ts';
import { type Bytes, type Entry, filesInvalid, modeOf } from './entry.ts';
import type { Folder } from './folder.ts';

const CHUNK_BYTES = 256 * 1024;
/** Linux's PATH_MAX, less the final zero. */
const LONGEST_PATH = 4095;

export const UNREADABLE = "set securityContext.runAsUser to the task's user, or let other users read it";

interface Found {
  folder: Folder;
  name: Bytes;
  path: Bytes;
  stats: BigIntStats;
}

const isExecutable = (stats: BigIntStats): boolean => stats.isDirectory() || (stats.mode & 0o111n) !== 0n;

function reading<T>(path: Bytes, read: () => T): T {
  try {
    return read();
  } catch (error) {
    const code = codeOf(error);
    if (code === 'EACCES') throw filesInvalid(path, `cannot be read: ${UNREADABLE}`);
    if (code === 'ENOENT' || code === 'ENOTDIR' || code === 'ELOOP') {
      throw filesInvalid(path, path ? 'changed after the task had ended' : 'is not a folder any more');
    }
    throw error;
  }
}

/** A task's `$DAGJOB_OUT`, if it was ever made. */
export function openOutput(work: Folder, path: Bytes): Folder | undefined {
  return reading('', () => work.find(path));
}

function* visit(folder: Folder, prefix: Bytes, names?: Bytes[]): Generator<Found> {
  for (const name of names ?? reading(prefix, () => folder.names())) {
    const path = prefix + name;
    if (path.length > LONGEST_PATH) throw filesInvalid(path, `has a path of over ${LONGEST_PATH} bytes`);
    const stats = reading(path, () => lstatSync(folder.at(name), { bigint: true }));
    yield { folder, name, path, stats };
    if (stats.isDirectory()) {
      using child = reading(path, () => folder.enter(name));
      yield* visit(child, `${path}/`);
    } else if (!stats.isFile() && !stats.isSymbolicLink()) {
      const kind = stats.isFIFO() ? 'a named pipe' : stats.isSocket() ? 'a socket' : 'a device';
      throw filesInvalid(path, `is ${kind}; only files, folders and links can be passed on`);
    }
  }
}

/** False if it is another user's, and keeps a mode that lets the agent read it. */
function setMode({ folder, name, path, stats }: Found): boolean {
  const mode = Number(stats.mode) & 0o7777;
  const wanted = modeOf(isExecutable(stats));
  if (mode === wanted || stats.isSymbolicLink()) return true;
  try {
    reading(path, () => folder.chmod(name, wanted));
    return true;
  } catch (error) {
    if (codeOf(error) !== 'EPERM') throw error;
    const needed = stats.isDirectory() ? 0o005 : 0o004;
    if ((mode & needed) !== needed) throw filesInvalid(path, `is private to user ${stats.uid}: ${UNREADABLE}`);
    return false;
  }
}

export interface Shared {
  /** A bound on the size of its archive. */
  mostBytes: number;
  /** Everything in it has the mode that `modeOf` gives. */
  modesSet: boolean;
  links: { path: Bytes; target: Bytes }[];
}

/** Checks that a tree has only what can be passed on, and lets any user read it. */
export function share(root: Folder): Shared {
  const modesSet = setMode({ folder: root, name: '', path: '', stats: lstatSync(root.at(), { bigint: true }) });
  const shared: Shared = { mostBytes: 0, modesSet, links: [] };
  for (const found of visit(root, '')) {
    const { folder, name, path, stats } = found;
    if (!setMode(found)) shared.modesSet = false;
    if (stats.isSymbolicLink()) shared.links.push({ path, target: readlinkSync(folder.at(name), 'latin1') });
    shared.mostBytes += Number(stats.size) + 4096 + 6 * path.length;
  }
  return shared;
}

function* content({ folder, name, path, stats }: Found): Generator<Buffer> {
  const flags = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;
  const fd = reading(path, () => openSync(folder.at(name), flags));
  try {
    for (let left = Number(stats.size); left > 0;) {
      const chunk = Buffer.allocUnsafe(Math.min(left, CHUNK_BYTES));
      const length = readSync(fd, chunk);
      if (length === 0) throw filesInvalid(path, 'changed after the task had ended');
      left -= length;
      yield chunk.subarray(0, length);
    }
  } finally {
    closeSync(fd);
  }
}

/** The entries of a tree, or of some names at its top, in an order that depends only on the names. */
export function* walk(root: Folder, names?: Bytes[]): Generator<Entry> {
  const linked = new Map<bigint, Bytes>();
  for (const found of visit(root, '', names)) {
    const { folder, name, path, stats } = found;
    const first = linked.get(stats.ino);
    if (stats.isDirectory()) yield { type: 'directory', path };
    else if (stats.isSymbolicLink()) yield { type: 'symlink', path, target: readlinkSync(folder.at(name), 'latin1') };
    else if (first !== undefined) yield { type: 'link', path, target: first };
    else if (stats.isFile()) {
      if (stats.nlink > 1n) linked.set(stats.ino, path);
      yield {
        type: 'file',
        path,
        size: Number(stats.size),
        executable: isExecutable(stats),
        mtime: stats.mtime,
        content: content(found),
        // A plain copy would fill the holes.
        local: stats.blocks * 512n < stats.size ? undefined : folder.at(name),
      };
    }
  }
}
