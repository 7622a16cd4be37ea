/** The agent of a shared pod: the real state machine, with attempts that start no process. */
import { createInterface } from 'node:readline';
import { PassThrough } from 'node:stream';
import type { V1Container } from '@kubernetes/client-node';
import type { WebSocket } from 'ws';
import { clock } from '../../src/agent/clock.ts';
import { Worker } from '../../src/agent/link/worker.ts';
import { CHANNELS } from '../../src/kube/channels.ts';
import { type AgentFrame, decodeFrame, encodeFrame, type OperatorFrame } from '../../src/protocol/frames.ts';
import type { AttemptReport, SharedPodOrder } from '../../src/protocol/work.ts';
import { runsForEver, success } from './attempts.ts';

export class SimulatedAgent {
  readonly #worker: Worker;
  /** As in a container, all that are attached write to one input, and each gets all of the output. */
  readonly #input = new PassThrough();
  readonly #sockets = new Set<WebSocket>();
  readonly #stopped = Promise.withResolvers<undefined>();

  constructor(container: V1Container, onStarted: () => void, onExit: (frame: AgentFrame) => void) {
    const { slots }: SharedPodOrder = JSON.parse(container.command!.at(-1)!);
    this.#worker = new Worker({
      slots,
      clock,
      send: (frame) => this.#sockets.forEach((socket) => print(socket, encodeFrame(frame))),
      run: async ({ argv }, { id }, started): Promise<AttemptReport | undefined> => {
        started(Date.now());
        onStarted();
        return runsForEver(argv) ? this.#stopped.promise : success(id);
      },
      discard() {},
      exit: (_cause, frame) => {
        this.#sockets.forEach((socket) => socket.close());
        onExit(frame);
      },
    });
    createInterface({ input: this.#input }).on('line', (line) => {
      const frame = decodeFrame<OperatorFrame>(line);
      if (frame) this.#worker.receive(frame);
    });
    this.#worker.ready();
  }

  get linked(): boolean {
    return this.#sockets.size > 0;
  }

  attach(socket: WebSocket): void {
    this.#sockets.add(socket);
    socket.on('close', () => this.#sockets.delete(socket));
    socket.on('error', () => socket.terminate());
    socket.on('message', (message: Buffer) => {
      if (message[0] === CHANNELS.stdin) this.#input.write(message.subarray(1));
    });
    // A kubelet opens with an empty message.
    print(socket, '');
  }

  /** As on TERM. */
  stop(): void {
    this.#worker.stop();
    this.#stopped.resolve(undefined);
  }
}

function print(socket: WebSocket, text: string): void {
  socket.send(Buffer.concat([Buffer.of(CHANNELS.stdout), Buffer.from(text)]));
}
