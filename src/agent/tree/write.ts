import {
  closeSync,
  constants,
  fchmodSync,
  ftruncateSync,
  futimesSync,
  linkSync,
  mkdirSync,
  openSync,
  symlinkSync,
  writeSync,
} from 'node:fs';
import { copyFile } from 'node:fs/promises';
import { posix } from 'node:path';
import { codeOf, Lost } from '../failure.ts';
import { type Bytes, type Entries, type FileEntry, modeOf, toBuffer } from './entry.ts';
import type { Folder } from './folder.ts';
import { dataSpans } from './holes.ts';

/** What the kernel says to entries that no real tree could have given. */
const IMPOSSIBLE = new Set(['EEXIST', 'ENOENT', 'ENOTDIR', 'ENAMETOOLONG', 'ERR_INVALID_ARG_VALUE']);

function split(path: Bytes): { parent: Bytes; name: Bytes } {
  if (path.split('/').some((part) => part === '' || part === '.' || part === '..')) {
    throw new Lost('it has a path that leaves its folder');
  }
  return { parent: posix.dirname(path), name: posix.basename(path) };
}

/** Through descriptors, since a task could put a symlink at either path, and `copyFile` would follow it. */
async function copyInto(fd: number, from: Buffer): Promise<void> {
  const source = openSync(from, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    await copyFile(`/proc/self/fd/${source}`, `/proc/self/fd/${fd}`, constants.COPYFILE_FICLONE);
  } finally {
    closeSync(source);
  }
}

async function writeInto(fd: number, content: FileEntry['content']): Promise<void> {
  let [position, written] = [0, 0];
  for await (const chunk of content) {
    for (let [start, end] of dataSpans(chunk, position)) {
      while (start < end) start += writeSync(fd, chunk, start, end - start, position + start);
      written = position + end;
    }
    position += chunk.length;
  }
  if (written < position) ftruncateSync(fd, position);
}

async function writeFile(path: Buffer, file: FileEntry): Promise<void> {
  const fd = openSync(path, 'wx', modeOf(file.executable));
  try {
    if (file.local) {
      await copyInto(fd, file.local);
      // The copy took its source's mode.
      fchmodSync(fd, modeOf(file.executable));
    } else await writeInto(fd, file.content);
    futimesSync(fd, file.mtime, file.mtime);
  } finally {
    closeSync(fd);
  }
}

/** Makes a tree in an empty folder. Whatever the entries say, nothing outside the folder is touched. */
export async function writeTree(root: Folder, entries: Entries): Promise<void> {
  const open: { path: Bytes; folder: Folder }[] = [];
  try {
    for await (const entry of entries) {
      const { parent, name } = split(entry.path);
      while (open.length > 0 && open.at(-1)?.path !== parent) open.pop()?.folder[Symbol.dispose]();
      if (open.length === 0 && parent !== '.') throw new Lost('it has a file outside its folders');
      const folder = open.at(-1)?.folder ?? root;
      switch (entry.type) {
        case 'directory':
          mkdirSync(folder.at(name), modeOf(true));
          open.push({ path: entry.path, folder: folder.enter(name) });
          break;
        case 'file':
          await writeFile(folder.at(name), entry);
          break;
        case 'symlink':
          symlinkSync(toBuffer(entry.target), folder.at(name));
          break;
        case 'link': {
          const target = split(entry.target);
          using from = root.enter(target.parent);
          linkSync(from.at(target.name), folder.at(name));
        }
      }
    }
  } catch (error) {
    throw IMPOSSIBLE.has(codeOf(error) ?? '') ? new Lost(`it is not a tree (${codeOf(error)})`) : error;
  } finally {
    for (const { folder } of open) folder[Symbol.dispose]();
  }
}
