/**
 * The complete lines of a stream. Each byte is scanned and copied once, however many chunks a line spans. Of a line
 * that is longer than `mostBytes`, the start is dropped.
 */
export async function* lines(
  stream: AsyncIterable<Buffer>,
  onChunk?: () => void,
  mostBytes = Infinity,
): AsyncGenerator<string> {
  let pieces: Buffer[] = [];
  let gathered = 0;
  for await (const chunk of stream) {
    onChunk?.();
    let start = 0;
    for (let end = chunk.indexOf('\n'); end >= 0; end = chunk.indexOf('\n', start)) {
      const line = Buffer.concat([...pieces, chunk.subarray(start, end)]).toString();
      [pieces, gathered] = [[], 0];
      start = end + 1;
      if (line) yield line;
    }
    if (start < chunk.length) pieces.push(chunk.subarray(start));
    gathered += chunk.length - start;
    if (gathered > mostBytes) [pieces, gathered] = [[], 0];
  }
}
