/** A model of `pods/attach` to an agent: one input that all who are attached write into, and one output that all get. */
import { ApiError } from '../../src/kube/errors.ts';
import type { Timeline } from './timeline.ts';

export interface Network {
  delay: () => number;
  /** The chance that a connection is cut at each frame. */
  cuts: () => number;
  /** Whoever is attached is still there to read. */
  alive: () => boolean;
}

interface Reader {
  deliver: (text: string) => void;
  end: () => void;
}

export class AgentPipes {
  /** Gets each whole line of the input. */
  onLine: (line: string) => void = () => {};
  readonly #time: Timeline;
  readonly #log: (text: string) => void;
  readonly #readers = new Set<Reader>();
  #input = '';
  #open = true;

  constructor(time: Timeline, log: (text: string) => void) {
    this.#time = time;
    this.#log = log;
  }

  print(text: string): void {
    if (!this.#open) return;
    this.#log(text);
    for (const reader of this.#readers) reader.deliver(text);
  }

  /** The agent has exited. */
  close(): void {
    this.#open = false;
    this.cut();
  }

  cut(): void {
    for (const reader of this.#readers) reader.end();
  }

  /** Connections stay open, and nothing more passes. */
  silence(): void {
    this.#open = false;
    this.#readers.clear();
  }

  /** Connections go silent, and the agent goes on. */
  strand(): void {
    this.#readers.clear();
  }

  attach(network: Network, signal: AbortSignal) {
    const time = this.#time;
    const chunks: (string | null)[] = [];
    let wake = () => {};
    /** Each direction keeps its order. */
    const lane = () => {
      let lastAt = 0;
      return (action: () => void) => {
        lastAt = Math.max(lastAt, time.now + network.delay());
        time.after(lastAt - time.now, action);
      };
    };
    const [inward, outward] = [lane(), lane()];
    const arrive = (chunk: string | null) => outward(() => network.alive() && (chunks.push(chunk), wake()));
    /** What gets through of a frame. A cut leaves part of one. */
    const through = (text: string): string => {
      if (!time.chance(network.cuts())) return text;
      time.after(0, reader.end);
      this.#readers.delete(reader);
      return text.slice(0, time.between(0, text.length));
    };
    const reader: Reader = {
      deliver: (text) => arrive(through(text)),
      end: () => (this.#readers.delete(reader), arrive(null)),
    };
    this.#readers.add(reader);
    signal.addEventListener('abort', () => (this.#readers.delete(reader), wake()), { once: true });

    const write = (whole: string) => {
      if (!this.#readers.has(reader) || !network.alive()) return;
      const text = through(whole);
      // In two parts, so that another writer's can come between them.
      const middle = time.chance(0.3) ? time.between(0, text.length) : text.length;
      for (const part of [text.slice(0, middle), text.slice(middle)].filter(Boolean)) inward(() => this.#receive(part));
    };
    async function* output() {
      for (;;) {
        if (signal.aborted) throw new ApiError(0, 'Aborted', 'aborted');
        const chunk = chunks.shift();
        if (chunk === null) return;
        if (chunk === undefined) await new Promise<void>((resolve) => (wake = resolve));
        else yield Buffer.from(chunk);
      }
    }
    return { output: output(), write };
  }

  #receive(text: string): void {
    const lines = (this.#input + text).split('\n');
    this.#input = lines.pop()!;
    for (const line of lines) if (this.#open) this.onLine(line);
  }
}
