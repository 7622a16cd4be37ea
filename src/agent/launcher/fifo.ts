/** The named pipes between the agent and the launcher. Tasks can reach them too, so nothing in them is trusted. */
import { closeSync, constants, fstatSync, openSync } from 'node:fs';
import { Socket } from 'node:net';
import { splitter } from '../splitter.ts';
import type { Bytes } from '../tree/entry.ts';
import type { Folder } from '../tree/folder.ts';

/** More than a container's arguments and variables can be, or a list of all its processes. */
const MESSAGE_BYTES = 8 * 1024 * 1024;
/** The launcher speaks when it is asked, so more are not its own. */
const UNREAD_MESSAGES = 8;

/** With `O_RDWR` a pipe opens at once and never ends. With `O_RDONLY` it ends when a writer has come and gone. */
export function openFifo(folder: Folder, name: string, access: number): number {
  const fd = openSync(folder.at(name), access | constants.O_NONBLOCK | constants.O_NOFOLLOW);
  if (fstatSync(fd).isFIFO()) return fd;
  closeSync(fd);
  throw new Error(`the launcher's ${name} is not a pipe`);
}

export function openWriter(folder: Folder, name: string): Socket {
  return new Socket({ fd: openFifo(folder, name, constants.O_RDWR), readable: false }).on('error', () => undefined);
}

/** The messages in a pipe, each of which ends with a zero byte. */
export class Inbox {
  readonly closed: Promise<void>;
  readonly #socket: Socket;
  readonly #unread: Bytes[] = [];
  readonly #readers: ((message: Bytes | undefined) => void)[] = [];

  /** A message for which `intercept` returns true is not kept for `next`. */
  constructor(folder: Folder, name: string, intercept?: (message: Bytes) => boolean) {
    const take = (piece: Buffer): void => {
      const message = piece.toString('latin1');
      if (intercept?.(message)) return;
      const reader = this.#readers.shift();
      if (reader) reader(message);
      else if (this.#unread.push(message) > UNREAD_MESSAGES) this.close();
    };
    const onData = splitter(0, MESSAGE_BYTES, take, () => this.close());
    this.#socket = new Socket({ fd: openFifo(folder, name, constants.O_RDONLY), writable: false });
    this.#socket.on('data', onData).on('error', () => undefined);
    this.closed = new Promise((resolve) =>
      this.#socket.on('close', () => {
        for (const reader of this.#readers.splice(0)) reader(undefined);
        resolve();
      }),
    );
  }

  /** Undefined once the writer has gone. Calls get messages in the order they were made. */
  next(): Promise<Bytes | undefined> {
    if (this.#unread.length > 0 || this.#socket.destroyed) return Promise.resolve(this.#unread.shift());
    return new Promise((resolve) => this.#readers.push(resolve));
  }

  close(): void {
    this.#socket.destroy();
  }
}
