/** `kubectl exec`, for a command's output only. */
import { CHANNELS, openChannels } from '../kube/channels.ts';
import { type ConfigSource, Credentials } from '../kube/credentials.ts';
import { PODS, pathOf } from '../kube/resources.ts';

/** Ends without an error only if the command was seen to succeed. */
export async function* exec(
  source: ConfigSource,
  namespace: string,
  pod: string,
  command: string[],
): AsyncGenerator<Buffer> {
  const query = [['stdout', 'true'], ['stderr', 'true'], ...command.map((word) => ['command', word])];
  const { socket, messages } = await openChannels(new Credentials(source), pathOf(PODS, namespace, pod, 'exec'), query);
  let [complaint, status] = ['', ''];
  try {
    for await (const message of messages as AsyncIterable<Buffer>) {
      const data = message.subarray(1);
      if (message[0] === CHANNELS.stdout && data.length > 0) yield data;
      if (message[0] === CHANNELS.stderr) complaint = (complaint + data.toString()).slice(-2000);
      if (message[0] === CHANNELS.status) status += data.toString();
    }
  } finally {
    socket.terminate();
  }
  const outcome = JSON.parse(status || '{}') as { status?: string; message?: string };
  if (outcome.status !== 'Success') throw new Error(complaint || outcome.message || `the connection to ${pod} broke`);
}
