const PAGE_BYTES = 4096;
const ZEROS = Buffer.alloc(PAGE_BYTES);

/**
 * The parts of a chunk that must be written at `position` of a new file. The others are zeros, which take no room if
 * they are skipped, so a sparse file stays sparse. The caller sets the file's length.
 */
export function dataSpans(chunk: Buffer, position: number): [start: number, end: number][] {
  const spans: [number, number][] = [];
  for (let start = 0, end; start < chunk.length; start = end) {
    end = Math.min(chunk.length, start + PAGE_BYTES - ((position + start) % PAGE_BYTES));
    if (chunk[start] === 0 && chunk.compare(ZEROS, 0, end - start, start, end) === 0) continue;
    const last = spans.at(-1);
    if (last?.[1] === start) last[1] = end;
    else spans.push([start, end]);
  }
  return spans;
}
