import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setImmediate } from 'node:timers/promises';
import { Worker } from '../../../src/agent/link/worker.ts';
import { LINK, type OperatorMessage, type Session } from '../../../src/protocol/frames.ts';

function story({ ready = true } = {}) {
  const timers = new Set<{ at: number; action: () => void }>();
  const ends = new Map<string, (report: any) => void>();
  const seen = { now: 0, frames: [] as any[], ran: [] as string[], exit: '' };
  const after = (ms: number, action: () => void) => {
    const timer = { at: seen.now + ms, action };
    timers.add(timer);
    return () => void timers.delete(timer);
  };
  const worker = new Worker({
    slots: 1,
    clock: { now: () => seen.now, after },
    send: (frame) => seen.frames.push(frame),
    run: (_, { id }, onStarted) => {
      seen.ran.push(id);
      onStarted(seen.now);
      return new Promise((resolve) => ends.set(id, resolve));
    },
    discard: () => undefined,
    exit: (cause) => (seen.exit += cause),
  });
  if (ready) worker.ready();
  const connect = (session: Session) => {
    let seq = 0;
    const send = (message: OperatorMessage, skip = 0) =>
      worker.receive({ ...message, session, seq: (seq += skip + 1) - 1 });
    const start = (...ids: string[]) =>
      send({
        type: 'start',
        tasks: [{ name: 't' } as any],
        attempts: ids.map((id) => ({ id, task: 't', partition: 0, number: 1 })),
      });
    send({ type: 'hello' });
    return { send, start };
  };
  const end = (id: string, reported = true) => {
    ends.get(id)!(reported ? { id, kind: 'succeeded' } : undefined);
    return setImmediate();
  };
  const pass = (ms: number) => {
    seen.now += ms;
    for (const timer of timers) if (timer.at <= seen.now && timers.delete(timer)) timer.action();
  };
  const state = () => {
    const { running, reports } = seen.frames.at(-1);
    return [running, reports].map((list) => list.map(({ id }: any) => id));
  };
  return { worker, seen, connect, end, pass, state };
}

test('attempts wait for the launcher and a slot, and a repeated id never runs again', async () => {
  const { worker, seen, connect, end } = story({ ready: false });
  const { send, start } = connect([1, 1]);
  start('a', 'b', 'b');
  assert.deepEqual(seen.ran, []);
  worker.ready();
  assert.deepEqual(seen.ran, ['a']);
  await end('a');
  send({ type: 'saved', ids: ['a'] });
  start('a', 'b');
  await end('b');
  assert.deepEqual(seen.ran, ['a', 'b']);
  assert.ok(seen.frames.every(({ seq }, at) => seq === at));
});

test('a new session gets what is not saved, drops the queue, and shuts out the old one', async () => {
  const { seen, connect, end, state } = story();
  const old = connect([1, 5]);
  old.start('saved', 'a', 'b', 'c');
  await end('saved');
  old.send({ type: 'saved', ids: ['saved'] });
  await end('a');
  const next = connect([2, 1]);
  assert.deepEqual(state(), [['b'], ['a']]);
  old.start('d');
  connect([1, 6]).start('e');
  await end('b');
  assert.deepEqual(seen.ran, ['saved', 'a', 'b']);
  next.start('c');
  assert.equal(seen.ran.at(-1), 'c');
});

test('after a gap nothing is heeded or started until the next hello', async () => {
  const { seen, connect, end } = story();
  const { send, start } = connect([1, 1]);
  start('a', 'b');
  send({ type: 'ping' }, 1);
  start('c');
  await end('a');
  assert.deepEqual(
    seen.frames.map(({ type }) => type),
    ['state', 'started', 'lost', 'ended'],
  );
  connect([1, 2]).start('c');
  assert.deepEqual(seen.ran, ['a', 'c']);
});

test('silence holds the queue, and a minute with no work and no frame ends the agent', async () => {
  const { seen, connect, end, pass, state } = story();
  const { send, start } = connect([1, 1]);
  start('a', 'b', 'c');
  pass(LINK.silenceMs);
  await end('a');
  assert.deepEqual(seen.ran, ['a']);
  send({ type: 'ping' });
  pass(10 * LINK.orphanMs);
  await end('b');
  pass(LINK.orphanMs - 1);
  assert.equal(seen.exit, '');
  pass(1);
  assert.deepEqual([seen.exit, state()], ['orphaned', [[], ['a', 'b']]]);
});

test('a close lets the queue run out, and a stop does not', async () => {
  const closed = story();
  const link = closed.connect([1, 1]);
  link.start('a', 'b');
  link.send({ type: 'close' });
  await closed.end('a');
  assert.equal(closed.seen.exit, '');
  await closed.end('b');
  assert.equal(closed.seen.exit, 'closed');

  const { worker, seen, connect, end, state } = story();
  connect([1, 1]).start('a', 'b');
  worker.stop();
  assert.equal(seen.exit, '');
  await end('a', false);
  assert.deepEqual([seen.exit, seen.ran, state()], ['stopped', ['a'], [['a'], []]]);
});
