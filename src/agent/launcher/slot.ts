import type { Socket } from 'node:net';
import type { Bytes } from '../tree/entry.ts';
import type { Folder } from '../tree/folder.ts';
import { Inbox, openWriter } from './fifo.ts';
import { OutputPipe, type SharedLog } from './shared-log.ts';

export interface SlotEvent {
  name: string;
  /** How many processes of the container have been killed for memory. */
  kills: number;
  detail: Bytes;
}

/** The pipes of one slot.sh. */
export class Slot {
  readonly name: string;
  readonly output: OutputPipe | undefined;
  /** The process that adopts its tasks' orphans, and its shell, once it is ready. */
  pids = { reaper: -1, shell: -1 };
  readonly #commands: Socket;
  readonly #events: Inbox;

  constructor(folder: Folder, name: string, log: SharedLog | undefined) {
    this.name = name;
    this.output = log && new OutputPipe(folder, `${name}.output`, log);
    this.#commands = openWriter(folder, `${name}.commands`);
    this.#events = new Inbox(folder, `${name}.events`);
  }

  /** Resolves when its shell has gone. */
  get closed(): Promise<void> {
    return this.#events.closed;
  }

  /** False if its shell went before it was ready. */
  async ready(): Promise<boolean> {
    const event = await this.next();
    if (event?.name !== 'ready') return false;
    const [reaper = -1, shell = -1] = event.detail.split(' ').map(Number);
    this.pids = { reaper, shell };
    return true;
  }

  send(call: Bytes): void {
    this.#commands.write(call, 'latin1');
  }

  /** Undefined once its shell has gone. */
  async next(): Promise<SlotEvent | undefined> {
    const [, name, kills, detail = ''] = /^(\S+) (\d{1,9}) (.*)$/s.exec((await this.#events.next()) ?? '') ?? [];
    return name === undefined ? undefined : { name, kills: Number(kills), detail };
  }

  close(): void {
    this.#commands.destroy();
    this.#events.close();
    this.output?.close();
  }
}
