import { Socket } from 'node:net';
import { type AgentFrame, encodeFrame } from '../../protocol/frames.ts';
import { waitFor } from '../clock.ts';
import { leaveMessage } from '../termination.ts';

/** How long the last frame waits for a stalled reader: not long, unless the log is its only way out. */
const LAST_FRAME_MS = { left: 1000, notLeft: 60_000 };

/** Prints frames on the standard output, those of one turn of the event loop in one write, and never blocks. */
export class FrameWriter {
  /** A client that attaches and stops reading freezes the pipe, and `process.stdout` may write to it synchronously. */
  readonly #output = new Socket({ fd: 1, readable: false }).on('error', () => undefined);
  #batch = '';

  send(frame: AgentFrame): void {
    if (!this.#batch) setImmediate(() => this.#flush());
    this.#batch += encodeFrame(frame);
  }

  get stalled(): boolean {
    return this.#output.writableLength > 0;
  }

  /** Leaves the `exit` frame, which was sent already, as the termination message too. */
  async close(exit: AgentFrame, terminationLog: string): Promise<void> {
    const left = leaveMessage(terminationLog, encodeFrame(exit));
    this.#flush();
    const written = new Promise((resolve) => this.#output.write('', resolve));
    await waitFor(written, { ms: left ? LAST_FRAME_MS.left : LAST_FRAME_MS.notLeft });
  }

  #flush(): void {
    if (this.#batch) this.#output.write(this.#batch);
    this.#batch = '';
  }
}
