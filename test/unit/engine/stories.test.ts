import assert from 'node:assert/strict';
import { test } from 'node:test';
import { KeyBook } from '../../../src/engine/policies/concurrency.ts';
import { spec } from '../plan/specs.ts';
import { chain, Story } from './story.ts';

const FUSIONS = ['none', 'pod', 'container'];
const EVICTED = { kind: 'interrupted', cause: { reason: 'Evicted', message: 'drained' } };

test('a join waits for both parents, and runs once', () => {
  const story = new Story({ tasks: [{ name: 'a' }, { name: 'b' }, { name: 'join', dependsOn: ['a', 'b'] }] });
  assert.deepEqual(story.exit('a').live, ['b']);
  assert.deepEqual(story.exit('b').live, ['join']);
  assert.equal(story.exit('join').status.phase, 'Succeeded');
  assert.deepEqual(story.launched, ['a', 'b', 'join']);
});

for (const fusion of FUSIONS) {
  test(`the third task of a chain is blamed alone, and is tried again after its backoff: ${fusion}`, () => {
    const story = new Story({ fusion, defaults: { retries: 1 }, tasks: chain('a', 'b', 'c', 'd') });
    assert.equal(story.exit('a').exit('b').exit('c', 3).status.tasks.c.reason, 'BackingOff');
    assert.deepEqual(story.step(999).live, []);
    assert.deepEqual(story.step(1).live, ['c']);
    const { tasks, phase } = story.exit('c', 3).status;
    assert.deepEqual([tasks.b.attempts, tasks.c.attempts, tasks.d.attempts], [1, 2, 0]);
    assert.deepEqual([phase, tasks.c.message, tasks.d.reason], ['Failed', 'exited with code 3', 'UpstreamFailed']);
  });

  test(`a task that waits for approval holds up only its children: ${fusion}`, () => {
    const story = new Story(spec({ gate: { approval: {} }, deploy: {}, report: {} }, 'gate>deploy', { fusion }));
    assert.deepEqual([story.live, story.status.reason], [['report'], 'WaitingForApproval']);
    assert.deepEqual(story.exit('report').decideOn('gate', 'approve').exit('gate').live, ['deploy']);
  });

  test(`an edit made while the parent runs holds for the child: ${fusion}`, () => {
    const version = (deploy: object) => spec({ build: { pure: true }, deploy }, 'build>deploy:narrow', { fusion });
    const edited = (deploy: object) => new Story(version({})).start('build').edit(version(deploy)).exit('build');
    assert.deepEqual(edited({ approval: {} }).launched, ['build']);
    assert.equal(edited({ when: 'false' }).status.tasks.deploy.reason, 'ConditionFalse');
    const fixed = edited({ script: 'fixed' });
    assert.deepEqual([fixed.launched, fixed.attempt('deploy').task.spec.script], [['build', 'deploy'], 'fixed']);
  });
}

test('an eviction spends no retry, and disruptionRetries bounds it', () => {
  const story = new Story({ tasks: [{ name: 'a', disruptionRetries: 1 }] });
  assert.deepEqual(story.start('a').end('a', EVICTED).live, ['a']);
  const { phase, attempts, message } = story.start('a').end('a', EVICTED).status.tasks.a;
  assert.deepEqual(
    [phase, attempts, message],
    ['Failed', 2, 'interrupted 2 times, and disruptionRetries is 1: drained'],
  );
});

test('a pod that is lost before its task starts costs only a wait', () => {
  const story = new Story({ tasks: [{ name: 'a', disruptionRetries: 0 }] }).end('a', EVICTED).end('a', EVICTED);
  assert.deepEqual(story.live, []);
  assert.equal(story.step(1000).exit('a').status.tasks.a.attempts, 1);
});

test('a pod that keeps failing by itself before its task starts fails the task in the end', () => {
  const crash = { kind: 'interrupted', cause: { reason: 'PodLost', message: 'no launcher' }, likely: true };
  const story = new Story({ tasks: [{ name: 'a', disruptionRetries: 1 }] }).end('a', crash).end('a', crash);
  assert.deepEqual([story.status.phase, story.status.tasks.a.attempts], ['Failed', 0]);
});

test('memory grows with each OOM kill, even one with exit code 0', () => {
  const task = { name: 'a', retries: 1, memoryOnRetry: 1.5, resources: { limits: { memory: '100Mi' } } };
  const story = new Story({ tasks: [task] }).exit('a', 0, { oomKilled: true }).step(1000);
  assert.equal(story.attempt('a').memoryFactor, 1.5);
  assert.equal(story.exit('a', 137, { oomKilled: true }).status.tasks.a.message, 'killed for memory (limit 150Mi)');
});

test('attempts that crowded a container run again alone at no cost, and only one that is too large alone fails', () => {
  const story = new Story({ fusion: 'container', tasks: [{ name: 'a', partitions: 2, disruptionRetries: 0 }] });
  assert.equal(story.attempt('a[0]').alone, false);
  for (const unit of ['a[0]', 'a[1]']) {
    const { alone, memoryFactor, number } = story.start(unit).end(unit, { kind: 'crowded' }).attempt(unit);
    assert.deepEqual({ alone, memoryFactor, number }, { alone: true, memoryFactor: 1, number: 2 });
  }
  const { partitions } = story.exit('a[0]').exit('a[1]', 137, { oomKilled: true }).status.tasks.a;
  assert.deepEqual(partitions, { total: 2, succeeded: '0', failed: '1' });
});

test('an attempt whose outcome is unknown runs again only if it is pure, or the user asks', () => {
  const lost = (pure: boolean) =>
    new Story({ tasks: [{ name: 'a', pure, retries: 3 }] }).start('a').end('a', { kind: 'unknown', message: 'gone' });
  assert.deepEqual(lost(true).live, ['a']);
  const story = lost(false).step(3_600_000);
  const { reason, message } = story.status.tasks.a;
  assert.deepEqual(
    [story.launched, reason, message],
    [['a'], 'OutcomeLost', 'gone; check what it did, then `dagjob retry run` runs it again'],
  );
  assert.equal(story.retry().exit('a').status.phase, 'Succeeded');
});

test('a success whose result was lost stands unless the result is read', () => {
  const lost = (task: object, outputs?: object) =>
    new Story({ tasks: [{ name: 'a', ...task }], outputs })
      .start('a')
      .end('a', { kind: 'succeeded', resultLost: 'its pod is gone' });
  const unread = lost({}).status;
  assert.deepEqual([unread.phase, unread.tasks.a.resultCut], ['Succeeded', true]);
  const read = lost({}, { a: 'tasks.a.result' });
  assert.deepEqual([read.status.tasks.a.reason, read.launched], ['OutcomeLost', ['a']]);
  assert.deepEqual(lost({ pure: true }, { a: 'tasks.a.result' }).live, ['a']);
});

test('a result that was lost is not cached as an empty one', () => {
  const tasks = [{ name: 'a', image: 'busybox@sha256:1', cache: { key: '"key"' } }];
  const { cache } = new Story({ tasks }).start('a').end('a', { kind: 'succeeded', resultLost: 'its pod is gone' });
  assert.deepEqual(new Story({ tasks, outputs: { a: 'tasks.a.result' } }, { cache }).live, ['a']);
});

test('a result that was cut is made again for a reader that is new', () => {
  const version = (b: object) => spec({ a: {}, b }, 'a>b');
  const story = new Story(version({})).start('a').end('a', { kind: 'succeeded', cut: true }).exit('b', 1);
  assert.deepEqual(story.edit(version({ inputs: { A: 'tasks.a.result' } })).live, ['a']);
  assert.deepEqual(story.exit('a', 0, { result: 'whole\n' }).attempt('b').variables, { A: 'whole' });
});

test('only the partition that failed is tried again', () => {
  const story = new Story({ tasks: [{ name: 'a', partitions: 3, retries: 1 }] });
  assert.deepEqual(story.exit('a[0]').exit('a[1]', 1).exit('a[2]').step(1000).live, ['a[1]']);
  assert.deepEqual(story.status.tasks.a.partitions, { total: 3, succeeded: '0,2' });
});

test('when a shared pod is refused, what has not started is placed anew, and status says why', () => {
  const story = new Story(spec({ a: { partitions: 2 } }, '', { fusion: 'container' })).start('a[0]');
  story.tell({ kind: 'fusionRefused', message: 'no stdin' }, { kind: 'fusionRefused', message: 'again' });
  assert.deepEqual(story.launched, ['a[0]', 'a[1]', 'a[1]']);
  assert.deepEqual([story.attempt('a[1]').task.sharing, story.attempt('a[1]').number], ['none', 1]);
  const { phase, warnings } = story.exit('a[0]').exit('a[1]').status;
  assert.deepEqual(
    [phase, warnings],
    ['Succeeded', ['each task gets a pod of its own, since a shared pod cannot be used here: no stdin']],
  );
  assert.equal(story.retry('a').attempt('a[0]').task.sharing, 'run');
});

test('a refusal of shared pods outlasts an edit', () => {
  const version = (retries: number) => spec({ a: {}, b: { retries } }, 'a>b', { fusion: 'container' });
  const story = new Story(version(0)).tell({ kind: 'fusionRefused', message: 'no stdin' }).start('a');
  assert.equal(story.edit(version(1)).exit('a').attempt('b').task.sharing, 'none');
});

test('a suspend takes back what has not started, at no cost', () => {
  const story = new Story(spec({ a: { partitions: 2 } }, '', { fusion: 'container' })).start('a[0]');
  story.request.suspend = true;
  assert.deepEqual([story.step().live, story.status.phase], [['a[0]'], 'Suspended']);
  assert.deepEqual(story.exit('a[0]').step(60_000).live, []);
  story.request.suspend = false;
  assert.deepEqual([story.step().live, story.attempt('a[1]').number], [['a[1]'], 1]);
});

test('an edit takes back the attempts that it touches, and no others', () => {
  const version = (b: object) => spec({ a: {}, b }, '', { fusion: 'container' });
  const gated = new Story(version({})).edit(version({ approval: {} }));
  assert.deepEqual([gated.live, gated.launched], [['a'], ['a', 'b']]);
  assert.equal(gated.status.tasks.b.reason, 'WaitingForApproval');

  const fixed = new Story(version({})).start('a').edit(version({ script: 'fixed' }));
  assert.deepEqual([fixed.live, fixed.status.reason], [['a'], 'Draining']);
  assert.equal(fixed.exit('a').attempt('b').task.spec.script, 'fixed');
});

test("the run's clock stands while it is suspended", () => {
  const story = new Story({ timeout: '10s', tasks: chain('a', 'b') }).start('a').step(4000);
  story.request.suspend = true;
  assert.deepEqual(story.step().exit('a').step(60_000).live, []);
  story.request.suspend = false;
  assert.equal(story.step().start('b').step(5999).run.ledger.run.stop, undefined);
  assert.equal(story.step(1).stopped('b').status.message, 'the run timed out after 10s');
});

test('a repair keeps what succeeded, and a change to a run that succeeded runs everything', () => {
  const version = (script: string, retries = 0) => spec({ a: {}, b: { script, retries } }, 'a>b');
  const story = new Story(version('wrong')).exit('a').exit('b', 1);
  assert.deepEqual(story.edit(version('wrong', 3)).live, []);
  assert.deepEqual(story.edit(version('right')).live, ['b']);
  assert.deepEqual(story.exit('b').edit(version('better')).live, ['a']);
});

test('a change of fusion in mid-run does not let a child past its failed parent', () => {
  const story = new Story({ fusion: 'container', tasks: chain('a', 'b') }).start('a');
  story.edit({ fusion: 'none', tasks: chain('a', 'b') });
  assert.equal(story.exit('a', 1).status.tasks.b.reason, 'UpstreamFailed');
});

test('a key goes to the run that has waited longest', () => {
  const book = new KeyBook();
  const claim = (run: string, held: number, since: number) =>
    book.publish('ns', run, new Map([['db', { held, waiting: 1 - held, since }]]));
  claim('holder', 1, 1);
  claim('late', 0, 3);
  claim('early', 0, 2);
  assert.deepEqual([...book.publish('ns', 'holder', new Map())].sort(), ['early', 'late']);
  assert.deepEqual(book.position('ns', 'db', 'early', 2), { held: 0, ahead: 0 });
  assert.deepEqual(book.position('ns', 'db', 'late', 3), { held: 0, ahead: 1 });
  assert.deepEqual(book.position('other', 'db', 'late', 3), { held: 0, ahead: 0 });
});

for (const [what, ask] of Object.entries({
  retry: (story: Story) => story.retry('a'),
  restart: (story: Story) => story.edit({ runId: 'again', tasks: [{ name: 'a' }] }),
})) {
  test(`a cancel also cancels a ${what} that waits for attempts to end`, () => {
    const story = ask(new Story({ tasks: [{ name: 'a' }] }).start('a'));
    story.request.annotations['dagjob.dev/cancel'] = 'now';
    story.step().stopped('a');
    assert.deepEqual([story.status.phase, story.launched], ['Cancelled', ['a']]);
  });
}

test('a cancel leaves `finally` alone, and status says that only it is left', () => {
  const story = new Story({ tasks: [{ name: 'a' }], finally: [{ name: 'tidy' }] }).exit('a').start('tidy');
  story.request.annotations['dagjob.dev/cancel'] = '1';
  assert.deepEqual([story.step().status.inFinally, story.commands.map(({ kind }) => kind)], [true, ['start', 'start']]);
  assert.equal(story.exit('tidy').status.phase, 'Succeeded');
});

test('a rejection is never tolerated', () => {
  const story = new Story({ tasks: [{ name: 'a', partitions: 2, tolerateFailures: 2, approval: {} }] });
  assert.deepEqual([story.decideOn('a', 'reject').status.phase, story.status.tasks.a.reason], ['Failed', 'Rejected']);
});

test('an edit of outputs alone decides the outcome anew, and runs nothing', () => {
  const version = (output: string) => ({ tasks: [{ name: 'a' }], outputs: { a: output } });
  const story = new Story(version('json(tasks.a.result)')).exit('a', 0, { result: 'words' });
  assert.equal(story.status.phase, 'Failed');
  assert.deepEqual(
    [story.edit(version('tasks.a.result')).status.phase, story.status.outputs, story.launched],
    ['Succeeded', { a: 'words' }, ['a']],
  );
});

test("a run's partitions are bounded together, fixed or not", () => {
  const wide = (count: number) =>
    Array.from({ length: count }, (_, at) => ({ name: `t${at}`, partitions: 100_000, when: 'false' }));
  assert.throws(() => new Story({ tasks: wide(6) }), /600000 partitions together/);
  assert.equal(
    new Story({ tasks: [...wide(5), { name: 'more', forEach: '[1]' }] }).status.tasks.more.reason,
    'TooManyPartitions',
  );
});

test("a cached task whose key needs another's result does not hold up that one's parent", () => {
  const cached = { cache: { key: '"key"' } };
  const graph = spec(
    { a: { pure: true }, b: cached, c: { ...cached, inputs: { B: 'tasks.b.result' } } },
    'a>b a>c b>c',
  );
  const { cache } = new Story(graph).exit('a').exit('b', 0, { result: 'kept' });
  assert.deepEqual(new Story(graph, { cache }).live, ['a']);
});
