import assert from 'node:assert/strict';
import { Readable } from 'node:stream';
import { test } from 'node:test';
import { framesOf } from '../../../src/executors/job/link/connection.ts';
import { type AgentFrame, compareSessions, decodeFrame, encodeFrame } from '../../../src/protocol/frames.ts';

const frame = (seq: number): AgentFrame => ({
  type: 'ended',
  seq,
  report: { kind: 'succeeded', id: `a/${seq}/1`, result: 'é\n\r\u2028😀', finishedAt: 1 },
});
const [FIRST, SECOND, THIRD] = [1, 2, 3].map((seq) => Buffer.from(encodeFrame(frame(seq))));

const read = (...chunks: Buffer[]) => Array.fromAsync(framesOf({ output: Readable.from(chunks), write: () => {} }));

test('a frame is one line, after a break of its own', () => {
  assert.match(encodeFrame({ type: 'pong', seq: 7 }), /^\n[0-9a-f]{8} \{"type":"pong","seq":7\}\n$/);
});

test('frames come out whole wherever the chunks are cut', async () => {
  for (let at = 0; at <= FIRST.length; at++)
    assert.deepEqual(await read(FIRST.subarray(0, at), FIRST.subarray(at), SECOND), [frame(1), frame(2)]);
});

test('half a frame, at a cut or at the start of a connection, costs only that frame', async () => {
  for (let at = 2; at < FIRST.length - 1; at++) {
    assert.deepEqual(await read(FIRST.subarray(0, at), SECOND), [frame(2)]);
    assert.deepEqual(await read(FIRST.subarray(at), SECOND), [frame(2)]);
  }
});

test("one writer's frame in the middle of another's is read, and the other is dropped", async () => {
  for (let at = 2; at < FIRST.length - 1; at++)
    assert.deepEqual(await read(FIRST.subarray(0, at), SECOND, FIRST.subarray(at), THIRD), [frame(2), frame(3)]);
});

test('halves of two frames that join into valid JSON are no frame', async () => {
  const at = FIRST.indexOf('"report"');
  const joined = Buffer.concat([FIRST.subarray(0, at), SECOND.subarray(at)]);
  assert.equal(JSON.parse(joined.toString().slice(10)).report.id, 'a/2/1');
  assert.deepEqual(await read(joined), []);
});

test('other lines are no frames', () => {
  for (const line of ['', '00000000 ', '00000000', '{"type":"pong","seq":1}', '(node:1) Warning: low memory'])
    assert.equal(decodeFrame(line), undefined);
});

test('a later term outranks any number of hellos', () => {
  assert.deepEqual(
    [compareSessions([2, 1], [1, 99]), compareSessions([2, 1], [2, 2]), compareSessions([2, 2], [2, 2])].map(Math.sign),
    [1, -1, 0],
  );
});
