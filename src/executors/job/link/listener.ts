/** Listens to the agent of a one-task pod, only to hear of its success sooner than the kubelet would say. */
import type { AgentFrame } from '../../../protocol/frames.ts';
import { AGENT_CONTAINER } from '../../../protocol/pod.ts';
import type { ExecutorHost } from '../../executor.ts';
import { FIRST_TRY_MS, framesOf, tryAgainMs } from './connection.ts';

/** Beside a longer task, the second that it saves no longer counts. */
const LISTEN_MS = 20_000;
const MOST_TRIES = 16;

/** Resolves when the agent has said all, or `wanted` no longer holds at a failed try. */
export function listen(
  host: ExecutorHost,
  pod: string,
  wanted: () => boolean,
  hear: (frame: AgentFrame) => void,
): Promise<void> {
  const { api, tasks } = host;
  return tasks.within(LISTEN_MS, async (signal) => {
    for (let tries = 0; tries < MOST_TRIES; tries++) {
      await tasks.sleep(tries === 0 ? FIRST_TRY_MS : tryAgainMs(tries));
      if (signal.aborted || !wanted()) return;
      try {
        const options = { container: AGENT_CONTAINER, stdin: false, signal };
        for await (const frame of framesOf(await api.attach(host.request().namespace, pod, options))) {
          hear(frame);
          if (frame.type === 'ended' || frame.type === 'exit') return;
        }
      } catch (error) {
        if ((error as { status?: number }).status === 403) return;
      }
    }
  });
}
