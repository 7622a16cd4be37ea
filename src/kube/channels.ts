/** The WebSocket behind `exec` and `attach`. The client library's own has no back-pressure. */
import { addAbortSignal, type Duplex } from 'node:stream';
import { text } from 'node:stream/consumers';
import { type ClientOptions, createWebSocketStream, WebSocket } from 'ws';
import type { Credentials } from './credentials.ts';
import { refusal } from './errors.ts';

/** The first byte of each message. */
export const CHANNELS = { stdin: 0, stdout: 1, stderr: 2, status: 3 } as const;

export interface Channels {
  socket: WebSocket;
  /** A Buffer for each message. */
  messages: Duplex;
}

/**
 * Resolves once the socket is open, and fails with an `ApiError` if the server refuses. The API server passes version 4
 * of the protocol straight to the kubelet, where it would have to translate version 5.
 */
export async function openChannels(
  credentials: Credentials,
  path: string,
  query: string[][],
  signal?: AbortSignal,
): Promise<Channels> {
  const url = `${credentials.server.replace(/\/$/, '')}${path}?${new URLSearchParams(query).toString()}`;
  const login = (await credentials.options()) as ClientOptions;
  const socket = new WebSocket(url, ['v4.channel.k8s.io'], {
    ...login,
    handshakeTimeout: 30_000,
    perMessageDeflate: false,
  });
  const messages = createWebSocketStream(socket, { readableObjectMode: true });
  await new Promise((resolve, reject) => {
    messages.on('error', reject);
    if (signal) addAbortSignal(signal, messages);
    socket.once('open', resolve).once('unexpected-response', (_request, response) => {
      const status = response.statusCode ?? 0;
      if (status === 401) credentials.forget();
      // The refusal comes first, since closing the socket gives an error of its own.
      void text(response)
        .catch(() => '')
        .then((body) => reject(refusal(status, body)))
        .then(() => messages.destroy());
    });
  });
  return { socket, messages };
}
