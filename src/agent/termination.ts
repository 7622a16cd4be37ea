import { writeFileSync } from 'node:fs';

/** The kubelet cuts a longer one silently. */
const MESSAGE_BYTES = 4096;

/** Leaves the text whole or not at all, and says which. Without it, the operator reads the log. */
export function leaveMessage(path: string, text: string): boolean {
  if (Buffer.byteLength(text) > MESSAGE_BYTES) return false;
  try {
    writeFileSync(path, text);
    return true;
  } catch {
    // The node's disk may be full.
    return false;
  }
}
