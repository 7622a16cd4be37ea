/** Cuts a stream's chunks at a separator. A piece that grows past `mostBytes` is dropped, and `onTooLong` is told. */
export function splitter(
  separator: number,
  mostBytes: number,
  onPiece: (piece: Buffer) => void,
  onTooLong?: () => void,
): (chunk: Buffer) => void {
  let parts: Buffer[] = [];
  let bytes = 0;
  const gather = (part: Buffer): void => {
    bytes += part.length;
    if (bytes <= mostBytes) parts.push(part);
    else {
      parts = [];
      onTooLong?.();
    }
  };
  return (chunk) => {
    let start = 0;
    for (let end; (end = chunk.indexOf(separator, start)) >= 0; start = end + 1) {
      gather(chunk.subarray(start, end));
      const piece = bytes <= mostBytes ? Buffer.concat(parts) : undefined;
      [parts, bytes] = [[], 0];
      if (piece) onPiece(piece);
    }
    if (start < chunk.length) gather(chunk.subarray(start));
  };
}
