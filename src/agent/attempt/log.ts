import { LOG_TAIL } from '../../protocol/outcome.ts';

/** A longer line is broken, so that a task that never ends one cannot fill the agent's memory. */
export const LONGEST_LINE = 256 * 1024;
const BATCH_BYTES = 4096;
/** A line of progress dots comes a byte at a time, and each piece costs far more than its byte. */
const MOST_PIECES = 256;
const NEWLINE = 10;

/** Turns one attempt's output into whole, prefixed lines, and remembers the last ones. */
export class AttemptLog {
  readonly #prefix: string;
  #unfinished: Buffer[] = [];
  #unfinishedBytes = 0;
  #tail: Buffer = Buffer.alloc(0);

  constructor(prefix: string) {
    this.#prefix = prefix;
  }

  /** What to write for a chunk. It comes in batches, since a prefix can be far longer than its line. */
  *add(chunk: Buffer): Generator<Buffer> {
    this.#tail = Buffer.concat([this.#tail, chunk.subarray(-LOG_TAIL.bytes)]).subarray(-LOG_TAIL.bytes);
    const whole = chunk.lastIndexOf(NEWLINE) + 1;
    const first = chunk.indexOf(NEWLINE) + 1;
    if (first > 0) yield this.#finish(chunk.subarray(0, first));
    yield* this.#prefixed(chunk.subarray(first, whole));
    if (whole < chunk.length) this.#unfinished.push(chunk.subarray(whole));
    if (this.#unfinished.length > MOST_PIECES) this.#unfinished = [Buffer.concat(this.#unfinished)];
    this.#unfinishedBytes += chunk.length - whole;
    if (this.#unfinishedBytes >= LONGEST_LINE) yield* this.flush();
  }

  /** Ends an unfinished line. */
  *flush(): Generator<Buffer> {
    if (this.#unfinishedBytes > 0) yield this.#finish(Buffer.of(NEWLINE));
  }

  tail(): string {
    // The cut may fall inside a character.
    const text = this.#tail.toString().replace(/^\uFFFD+/, '');
    return text.trimEnd().split('\n').slice(-LOG_TAIL.lines).join('\n');
  }

  #finish(rest: Buffer): Buffer {
    const line = Buffer.concat([Buffer.from(this.#prefix), ...this.#unfinished, rest]);
    [this.#unfinished, this.#unfinishedBytes] = [[], 0];
    return line;
  }

  *#prefixed(lines: Buffer): Generator<Buffer> {
    for (let start = 0; start < lines.length;) {
      const end = lines.indexOf(NEWLINE, Math.min(start + BATCH_BYTES, lines.length - 1));
      // Latin-1 keeps every byte as it is.
      const text = lines.toString('latin1', start, end).replaceAll('\n', `\n${this.#prefix}`);
      yield Buffer.from(`${this.#prefix}${text}\n`, 'latin1');
      start = end + 1;
    }
  }
}
