import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { test, type TestContext } from 'node:test';
import { type WebSocket, WebSocketServer } from 'ws';
import { connect, kubeconfig, PODS_PATH, until } from './server.ts';

const on = (channel: number, words: string) => Buffer.concat([Buffer.of(channel), Buffer.from(words)]);

/** With `answer`, the server writes that in place of a handshake. */
async function serve(t: TestContext, answer?: string) {
  const peers: { socket: WebSocket; request: IncomingMessage; received: Buffer[] }[] = [];
  const sockets = new WebSocketServer({ noServer: true });
  const server = createServer().on('upgrade', (request, raw, head) => {
    t.after(() => raw.destroy());
    if (answer) raw.end(answer);
    if (answer !== undefined) return;
    sockets.handleUpgrade(request, raw, head, (socket) => {
      const received: Buffer[] = [];
      peers.push({ socket: socket.on('message', (data: Buffer) => received.push(data)), request, received });
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close());
  const kube = connect(t, {}, kubeconfig({ server: `http://127.0.0.1:${(server.address() as AddressInfo).port}` }));
  const abort = new AbortController();
  const attach = () => kube.attach('ns', 'pod', { container: 'agent', stdin: true, signal: abort.signal });
  return { kube, server, peers, abort, attach };
}

test('attaches to one container, and gives its standard output until the connection ends', async (t) => {
  const { peers, attach } = await serve(t);
  const { output } = await attach();
  const [{ socket, request }] = peers;
  assert.deepEqual(
    [request.url, request.headers.authorization, socket.protocol],
    [`${PODS_PATH}/pod/attach?container=agent&stdin=true&stdout=true`, 'Bearer secret', 'v4.channel.k8s.io'],
  );
  for (const message of [on(1, ''), on(1, 'one '), on(2, 'noise'), on(1, 'two'), on(3, '{"status":"Success"}')])
    socket.send(message);
  socket.close();
  assert.equal(await text(output), 'one two');
});

test('a long write goes in pieces that add up to it', async (t) => {
  const { peers, attach } = await serve(t);
  const words = `x${'é'.repeat(300_000)}`;
  (await attach()).write(words);
  const [{ received }] = peers;
  await until(() => received.length === 3);
  assert.deepEqual(
    received.map(([channel]) => channel),
    [0, 0, 0],
  );
  assert.ok(Buffer.concat(received.map((message) => message.subarray(1))).toString() === words);
});

test('an operator that no longer leads writes nothing', async (t) => {
  const { kube, peers, attach } = await serve(t);
  const { write } = await attach();
  kube.guardWrites(() => false);
  write('deposed');
  kube.guardWrites(() => true);
  write('leading');
  await until(() => peers[0].received.length > 0);
  assert.deepEqual(peers[0].received, [on(0, 'leading')]);
});

test("a refusal has the server's code and words", async (t) => {
  const body = JSON.stringify({ kind: 'Status', reason: 'Forbidden', message: 'a policy refuses it' });
  const { attach } = await serve(t, `HTTP/1.1 403 Forbidden\r\nContent-Length: ${body.length}\r\n\r\n${body}`);
  await assert.rejects(attach(), { name: 'ApiError', status: 403, message: 'a policy refuses it' });
});

test("the kubelet's failure fails the output, and a write after that is dropped", async (t) => {
  const { peers, attach } = await serve(t);
  const { output, write } = await attach();
  peers[0].socket.send(on(3, '{"status":"Failure","message":"container is not running"}'));
  await assert.rejects(text(output), { message: 'container is not running' });
  write('late');
});

test('an abort closes a connection that is open', async (t) => {
  const { peers, abort, attach } = await serve(t);
  const reading = text((await attach()).output);
  abort.abort();
  await Promise.all([assert.rejects(reading, { name: 'AbortError' }), once(peers[0].socket, 'close')]);
});

test('an abort ends a handshake that has no answer, and one that has not begun', { timeout: 5000 }, async (t) => {
  const { server, abort, attach } = await serve(t, '');
  const attaching = attach();
  await once(server, 'upgrade');
  abort.abort();
  await assert.rejects(attaching);
  await assert.rejects(attach());
});
