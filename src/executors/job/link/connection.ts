/** Reads an agent's frames over `pods/attach`. */
import { backoff } from '../../../api/backoff.ts';
import type { Attachment } from '../../../kube/attach.ts';
import { lines } from '../../../kube/lines.ts';
import { type AgentFrame, decodeFrame, LINK } from '../../../protocol/frames.ts';

export async function* framesOf({ output }: Attachment): AsyncGenerator<AgentFrame> {
  for await (const line of lines(output, undefined, LINK.frameBytes)) {
    const frame = decodeFrame<AgentFrame>(line);
    if (frame) yield frame;
  }
}

/** No pod's containers are up sooner after it is given a node. */
export const FIRST_TRY_MS = 300;

/** Attaching works as soon as the container runs, which the kubelet reports up to a second later. So it is simply tried. */
export function tryAgainMs(failures: number): number {
  return backoff(failures, { initialMs: 60, factor: 1.2, maxMs: 5000 });
}
