import assert from 'node:assert/strict';
import { type TestContext, test } from 'node:test';
import { type ReconcileResult, WorkQueue } from '../../../src/kube/queue.ts';

const DAY = 86_400_000;

async function settle() {
  for (let turn = 0; turn < 5; turn++) await new Promise((resolve) => setImmediate(resolve));
}

function setUp(t: TestContext, work: (key: string) => ReconcileResult | Promise<ReconcileResult>, concurrency = 2) {
  t.mock.timers.enable({ apis: ['setTimeout', 'Date'] });
  const calls: string[] = [];
  const errors: string[] = [];
  const queue = new WorkQueue({
    concurrency,
    work: async (key) => (calls.push(key), work(key)),
    onError: (_error, key) => errors.push(key),
  });
  const after = async (ms: number) => (t.mock.timers.tick(ms), await settle(), calls.join(''));
  return { queue, errors, after };
}

test('collects keys until started, each once', async (t) => {
  const { queue, after } = setUp(t, () => {});
  for (const key of 'abab') queue.add(key);
  assert.deepEqual([await after(0), queue.depth], ['', 2]);
  queue.start();
  assert.equal(await after(0), 'ab');
});

test('a key added while in hand goes again afterwards, behind the others', async (t) => {
  const gate = Promise.withResolvers<void>();
  const { queue, after } = setUp(t, () => gate.promise);
  queue.start();
  queue.add('a');
  await after(0);
  for (const key of 'aabc') queue.add(key);
  assert.equal(await after(0), 'ab');
  gate.resolve();
  assert.equal(await after(0), 'abca');
});

test('a failing key backs off alone, and afresh after a success', async (t) => {
  let failing = true;
  const { queue, errors, after } = setUp(t, (key) => (key === 'a' && failing ? assert.fail() : undefined));
  queue.start();
  queue.add('a');
  await after(0);
  assert.equal(await after(20), 'aa');
  queue.add('b');
  assert.equal(await after(20), 'aab');
  failing = false;
  assert.equal(await after(20), 'aaba');
  failing = true;
  queue.add('a');
  await after(0);
  assert.equal(await after(20), 'aabaaa');
  assert.equal(errors.length, 4);
});

test("wakes at the time asked for, beyond setTimeout's 24 days too", async (t) => {
  const { queue, after } = setUp(t, () => (Date.now() === 0 ? { wakeAt: 40 * DAY } : undefined));
  queue.start();
  queue.add('a');
  await after(0);
  assert.equal(await after(40 * DAY - 1), 'a');
  assert.equal(await after(1), 'aa');
});

test('the earliest wake time wins, and work cancels it', async (t) => {
  const { queue, after } = setUp(t, () => {});
  queue.start();
  for (const at of [300, 100, 200]) queue.addAt('a', at);
  queue.addAt('b', 500);
  queue.add('b');
  assert.equal(await after(100), 'ba');
  assert.equal(await after(DAY), 'ba');
});

test('stop waits for the work in hand and starts no more', async (t) => {
  const gate = Promise.withResolvers<ReconcileResult>();
  const { queue, after } = setUp(t, () => gate.promise, 1);
  queue.start();
  for (const key of 'ab') queue.add(key);
  await after(0);
  let stopped = false;
  void queue.stop().then(() => (stopped = true));
  await after(0);
  assert.equal(stopped, false);
  gate.resolve({ retry: true });
  await after(0);
  assert.deepEqual([await after(DAY), stopped], ['a', true]);
});
