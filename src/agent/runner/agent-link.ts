import { once } from 'node:events';
import { connect, type Socket } from 'node:net';
import { pause } from '../../kube/pause.ts';
import type { StepReport } from '../../protocol/work.ts';
import { messageOf } from '../failure.ts';
import { type Answer, receive, type Request, send, type Unit } from './wire.ts';

/** The agent's container has started before this one, so it is only ever a moment behind. */
const CONNECT_MS = 60_000;

/** The runner's connection to the agent. Questions resolve to false when the unit has failed or the agent has gone. */
export class AgentLink {
  readonly #socket: Socket;
  readonly #waiting = new Map<number, (ok: boolean) => void>();
  readonly closed: Promise<void>;

  private constructor(socket: Socket) {
    this.#socket = socket;
    this.closed = this.#listen();
  }

  static async connect(path: string): Promise<AgentLink> {
    for (const deadline = performance.now() + CONNECT_MS; ; await pause(10)) {
      const socket = connect(path);
      try {
        await once(socket, 'connect');
        return new AgentLink(socket);
      } catch (error) {
        if (performance.now() > deadline) throw new Error(`the agent does not answer: ${messageOf(error)}`);
      }
    }
  }

  async #listen(): Promise<void> {
    for await (const { unit, ok } of receive<Answer>(this.#socket)) {
      this.#waiting.get(unit)?.(ok);
      this.#waiting.delete(unit);
    }
    this.#socket.destroy();
    for (const answer of this.#waiting.values()) answer(false);
  }

  #ask(request: Request & { unit: number }): Promise<boolean> {
    if (!this.#socket.writable) return Promise.resolve(false);
    send(this.#socket, request);
    return new Promise((resolve) => this.#waiting.set(request.unit, resolve));
  }

  fetch(unit: Unit): Promise<boolean> {
    return this.#ask({ type: 'fetch', unit: unit.index });
  }

  started(unit: Unit): void {
    send(this.#socket, { type: 'started', unit: unit.index, at: Date.now() });
  }

  /** Resolves when the unit's files are committed and its `ended` line is written. */
  ended(unit: Unit, report: StepReport): Promise<boolean> {
    return this.#ask({ type: 'ended', unit: unit.index, report });
  }

  async close(done: boolean): Promise<void> {
    if (done) send(this.#socket, { type: 'done' });
    this.#socket.end();
    await this.closed;
  }
}
