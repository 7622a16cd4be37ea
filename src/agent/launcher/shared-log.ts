/** In a shared pod, output goes through the agent, which makes whole lines of it, and back to the tasks' container. */
import { constants, readSync } from 'node:fs';
import { Socket } from 'node:net';
import { AttemptLog } from '../attempt/log.ts';
import { Sweeper } from '../sweeper.ts';
import type { Folder } from '../tree/folder.ts';
import { openFifo, openWriter } from './fifo.ts';

/** A pipe holds no more than this, so a task's own output has been read once this much has. */
const PIPE_BYTES = 1024 * 1024;
const scratch = Buffer.allocUnsafeSlow(64 * 1024);

/** The pipe that the launcher copies to its container's log. */
export class SharedLog {
  readonly #pipe: Socket;
  readonly #sweeper = new Sweeper('major');

  constructor(folder: Folder) {
    this.#pipe = openWriter(folder, 'log');
  }

  /** Resolves when the pipe has taken it all, or is closed. A batch is made only when there is room for it. */
  async write(batches: Iterable<Buffer>): Promise<void> {
    for (const batch of batches) {
      this.#sweeper.passed(batch.length);
      await new Promise((resolve) => this.#pipe.write(batch, resolve));
    }
  }

  close(): void {
    this.#pipe.destroy();
  }
}

/** The pipe that a slot's tasks write to, one after another. */
export class OutputPipe {
  readonly #fd: number;
  readonly #socket: Socket;
  readonly #to: SharedLog;
  #log = new AttemptLog('');
  #written = Promise.resolve();

  constructor(folder: Folder, name: string, to: SharedLog) {
    this.#to = to;
    this.#fd = openFifo(folder, name, constants.O_RDWR);
    this.#socket = new Socket({ fd: this.#fd, writable: false }).on('error', () => undefined);
    this.#socket.on('data', (chunk: Buffer) => {
      this.#socket.pause();
      void this.#queue(this.#log.add(chunk)).then(() => this.#socket.resume());
    });
  }

  begin(prefix: string): void {
    this.#log = new AttemptLog(prefix);
  }

  /** Once the attempt's processes have gone: passes on the rest of what they wrote, and returns the last lines. */
  async end(): Promise<string> {
    // Each chunk that the socket gives up here comes as a `data` event.
    while (this.#socket.readableLength > 0) this.#socket.read();
    for (let bytes = 0, chunk; bytes < PIPE_BYTES && (chunk = this.#readNow()); bytes += chunk.length)
      void this.#queue(this.#log.add(chunk));
    await this.#queue(this.#log.flush());
    return this.#log.tail();
  }

  close(): void {
    this.#socket.destroy();
  }

  #queue(batches: Iterable<Buffer>): Promise<void> {
    return (this.#written = this.#written.then(() => this.#to.write(batches)));
  }

  #readNow(): Buffer | undefined {
    if (this.#socket.destroyed) return undefined;
    try {
      return Buffer.from(scratch.subarray(0, readSync(this.#fd, scratch)));
    } catch {
      // The pipe is empty.
      return undefined;
    }
  }
}
