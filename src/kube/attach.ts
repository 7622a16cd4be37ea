/** `pods/attach`: a running container's standard output, and its input if it has one. */
import { CHANNELS, openChannels } from './channels.ts';
import type { Credentials } from './credentials.ts';

export interface AttachOptions {
  container: string;
  stdin: boolean;
  signal: AbortSignal;
}

export interface Attachment {
  /** What the container prints from now on. It ends, or fails, when the connection does. */
  output: AsyncIterable<Buffer>;
  /** Nothing tells whether it arrives. */
  write: (text: string) => void;
}

/** The runtime reads a message whole before it passes any of it on. */
const MESSAGE_BYTES = 256 * 1024;

export async function attach(
  credentials: Credentials,
  path: string,
  { container, stdin, signal }: AttachOptions,
  mayWrite: () => boolean,
): Promise<Attachment> {
  const query = Object.entries({ container, stdin: `${stdin}`, stdout: 'true' });
  const { socket, messages } = await openChannels(credentials, path, query, signal);
  async function* output(): AsyncGenerator<Buffer> {
    for await (const message of messages as AsyncIterable<Buffer>) {
      if (message[0] === CHANNELS.stdout) yield message.subarray(1);
      if (message[0] === CHANNELS.status && message.includes('"Failure"'))
        throw new Error((JSON.parse(message.subarray(1).toString()) as { message: string }).message);
    }
  }
  function write(text: string): void {
    if (!mayWrite()) return;
    const bytes = Buffer.from(text);
    for (let at = 0; at < bytes.length; at += MESSAGE_BYTES)
      socket.send(Buffer.concat([Buffer.of(CHANNELS.stdin), bytes.subarray(at, at + MESSAGE_BYTES)]));
  }
  return { output: output(), write };
}
