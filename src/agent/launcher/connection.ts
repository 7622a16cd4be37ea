/** The agent's end of launcher.sh. */
import { existsSync, writeFileSync } from 'node:fs';
import type { Socket } from 'node:net';
import { pause } from '../../kube/pause.ts';
import type { Command } from '../attempt/processes.ts';
import type { Bytes } from '../tree/entry.ts';
import { Folder } from '../tree/folder.ts';
import { Inbox, openWriter } from './fifo.ts';
import { parseProcessTable, type ProcessTable } from './process-table.ts';

const INSTALL_POLL_MS = 5;

/** The launcher's first messages: each variable, an empty one, the number of arguments, and each of those. */
class Greeting {
  readonly #env = new Map<Bytes, Bytes>();
  readonly #whole = Promise.withResolvers<Command>();
  readonly command = this.#whole.promise;
  #rest: Bytes[] | undefined;

  /** Whether that was the last. */
  add(message: Bytes): boolean {
    if (!this.#rest) {
      const at = message.indexOf('=');
      if (at > 0) this.#env.set(message.slice(0, at), message.slice(at + 1));
      if (message === '') this.#rest = [];
      return false;
    }
    if (this.#rest.push(message) <= Number(this.#rest[0])) return false;
    this.#whole.resolve({ env: this.#env, argv: this.#rest.slice(1) });
    return true;
  }
}

export class Connection {
  readonly folder: Folder;
  /** The container's variables and the launcher's arguments, once it is up. Undefined if it went first. */
  readonly container: Promise<Command | undefined>;
  readonly #requests: Socket;
  readonly #replies: Inbox;
  #greeted = false;
  #listing: Promise<unknown> = Promise.resolve();
  #nextListing: Promise<ProcessTable> | undefined;

  /** Waits for install.sh, which runs beside the agent's start. No task has run yet, so the path can be trusted. */
  static async open(path: string, stop: AbortSignal, onStop: () => void): Promise<Connection | undefined> {
    while (!existsSync(`${path}/requests`)) {
      if (stop.aborted) return undefined;
      await pause(INSTALL_POLL_MS);
    }
    return new Connection(Folder.open(path), onStop);
  }

  private constructor(folder: Folder, onStop: () => void) {
    this.folder = folder;
    this.#requests = openWriter(folder, 'requests');
    const greeting = new Greeting();
    this.#replies = new Inbox(folder, 'replies', (message) => {
      if (!this.#greeted) this.#greeted = greeting.add(message);
      else if (message === 'stop') onStop();
      else return false;
      return true;
    });
    this.container = Promise.race([greeting.command, this.closed.then(() => undefined)]);
    writeFileSync(folder.at('agent-up'), '', { flag: 'wx' });
  }

  /** Resolves when the launcher has gone, and its container is going. */
  get closed(): Promise<void> {
    return this.#replies.closed;
  }

  tell(request: string): void {
    this.#requests.write(`${request}\n`);
  }

  /** Undefined if the launcher has gone. */
  ask(request: string): Promise<Bytes | undefined> {
    this.tell(request);
    return this.#replies.next();
  }

  /** The container's processes, read after this call. Callers that come during one reading share the next. */
  list(): Promise<ProcessTable> {
    return (this.#nextListing ??= this.#listing.then(async () => {
      this.#nextListing = undefined;
      const reply = this.ask('list');
      this.#listing = reply;
      return parseProcessTable((await reply) ?? '');
    }));
  }

  close(): void {
    this.#requests.destroy();
    this.#replies.close();
  }
}
