/** Carries many requests over one WebSocket. */
import type { WebSocket } from 'ws';
import { explain } from '../client/errors.ts';
import type { Reply } from './protocol.ts';
import { type Request, envelope, request } from './requests.ts';

export type Answerer = (request: Request, signal: AbortSignal) => AsyncIterable<unknown>;

export function serveSocket(socket: WebSocket, answerer: Answerer): void {
  const going = new Map<number, AbortController>();
  // Waiting for each write keeps a slow tab from filling our memory.
  const send = (reply: Reply): Promise<unknown> => new Promise((sent) => socket.send(JSON.stringify(reply), sent));

  async function respond(id: number, asked: unknown): Promise<void> {
    const stop = new AbortController();
    going.set(id, stop);
    let error: string | undefined;
    try {
      const { data, error: wrong } = request.safeParse(asked);
      if (!data) throw new Error(wrong.issues.map(({ path, message }) => `${path.join('.')}: ${message}`).join('; '));
      for await (const answer of answerer(data, stop.signal)) {
        if (stop.signal.aborted) break;
        await send({ id, answer });
      }
    } catch (failure) {
      error = explain(failure);
    }
    if (stop.signal.aborted) return;
    going.delete(id);
    await send({ id, end: true, error });
  }

  socket.on('message', (text: Buffer) => {
    try {
      const { id, request: asked } = envelope.parse(JSON.parse(text.toString()));
      going.get(id)?.abort();
      going.delete(id);
      if (asked !== undefined) void respond(id, asked);
    } catch {
      socket.close(1008, 'not a request');
    }
  });
  socket.on('error', () => socket.terminate());
  socket.on('close', () => going.forEach((stop) => stop.abort()));
}
