import {
  chmodSync,
  closeSync,
  constants,
  lstatSync,
  mkdirSync,
  openSync,
  readdirSync,
  rmdirSync,
  unlinkSync,
} from 'node:fs';
import { codeOf } from '../failure.ts';
import { type Bytes, toBuffer } from './entry.ts';

/** Linux's flag for a handle that needs no permission on the file. Node has no name for it. */
const O_PATH = 0o10000000;

/**
 * An open folder, reached through its descriptor as `openat` would. The agent can read the store and its
 * credentials, and tasks can swap any of their folders for a symlink at any time, so it never uses their paths.
 */
export class Folder implements Disposable {
  readonly #fd: number;

  private constructor(path: string | Buffer, flags: number) {
    this.#fd = openSync(path, O_PATH | constants.O_DIRECTORY | flags);
  }

  /** Only for a path that no task can change. */
  static open(path: string): Folder {
    return new Folder(path, 0);
  }

  /** The path of something directly in this folder, or of the folder itself. */
  at(name: Bytes = ''): Buffer {
    return toBuffer(`/proc/self/fd/${this.#fd}/${name}`);
  }

  /** A folder below this one. Fails with `ENOTDIR` at a symlink. With `mode`, missing folders are made. */
  enter(path: Bytes, mode?: number): Folder {
    const [name = '', ...rest] = path.split('/');
    try {
      if (mode !== undefined) mkdirSync(this.at(name), mode);
    } catch (error) {
      if (codeOf(error) !== 'EEXIST') throw error;
    }
    const child = new Folder(this.at(name), constants.O_NOFOLLOW);
    if (rest.length === 0) return child;
    using parent = child;
    return parent.enter(rest.join('/'), mode);
  }

  /** As `enter`, but undefined if there is nothing at the path. */
  find(path: Bytes): Folder | undefined {
    try {
      return this.enter(path);
    } catch (error) {
      if (codeOf(error) === 'ENOENT') return undefined;
      throw error;
    }
  }

  names(): Bytes[] {
    return readdirSync(this.at(), 'latin1').sort();
  }

  chmod(name: Bytes, mode: number): void {
    const fd = openSync(this.at(name), O_PATH | constants.O_NOFOLLOW);
    try {
      chmodSync(`/proc/self/fd/${fd}`, mode);
    } finally {
      closeSync(fd);
    }
  }

  /** Deletes as much of something as this user may, and says whether that was all. */
  discard(name: Bytes): boolean {
    try {
      if (!lstatSync(this.at(name)).isDirectory()) unlinkSync(this.at(name));
      else {
        using folder = this.enter(name);
        for (const child of folder.names()) folder.discard(child);
        rmdirSync(this.at(name));
      }
      return true;
    } catch (error) {
      return codeOf(error) === 'ENOENT';
    }
  }

  [Symbol.dispose](): void {
    closeSync(this.#fd);
  }
}
