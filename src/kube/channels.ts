/** The WebSocket behind `exec` and `attach`. The client library's own has no back-pressure. */
import { once } from 'node:events';
import type { Duplex } from 'node:stream';
import { type ClientOptions, createWebSocketStream, WebSocket } from 'ws';
import type { Credentials } from './credentials.ts';
import { refusal } from './errors.ts';

/** The first byte of each message. */
export const CHANNELS = { stdin: 0, stdout: 1, stderr: 2, status: 3 } as const;

export interface Channels {
  socket: WebSocket;
  /** A Buffer for each message. It fails with an `ApiError` if the server refuses. */
  messages: Duplex;
}

/** The API server passes version 4 straight to the kubelet, where it would have to translate version 5. */
export async function openChannels(credentials: Credentials, path: string, query: string[][]): Promise<Channels> {
  const url = `${credentials.server.replace(/\/$/, '')}${path}?${new URLSearchParams(query).toString()}`;
  const options = {
    ...((await credentials.options()) as ClientOptions),
    handshakeTimeout: 30_000,
    perMessageDeflate: false,
  };
  const socket = new WebSocket(url, ['v4.channel.k8s.io'], options);
  const messages = createWebSocketStream(socket, { readableObjectMode: true });
  socket.on('unexpected-response', (_request, response) => {
    const body: Buffer[] = [];
    if (response.statusCode === 401) credentials.forget();
    response.on('data', (chunk: Buffer) => body.push(chunk));
    void once(response, 'close')
      .catch(() => undefined)
      .then(() => messages.destroy(refusal(response.statusCode ?? 0, Buffer.concat(body).toString())));
  });
  return { socket, messages };
}
