import assert from 'node:assert/strict';
import { test } from 'node:test';
import { KeyBook } from '../../../src/engine/policies/concurrency.ts';
import { chain, Story } from './story.ts';

const evicted = (at: number) => ({
  undisturbed: false,
  pod: { ended: true, disturbance: { reason: 'Evicted', message: 'drained', at } },
});

test('a join waits for both parents, and runs once', () => {
  const story = new Story({ tasks: [{ name: 'a' }, { name: 'b' }, { name: 'join', dependsOn: ['a', 'b'] }] });
  assert.deepEqual(story.exit('a').live, ['b']);
  assert.deepEqual(story.exit('b').live, ['join']);
  assert.equal(story.exit('join').status.phase, 'Succeeded');
  assert.equal(story.jobs.length, 3);
});

test('the third task of a fused pod is blamed alone, and the retry starts with it after its backoff', () => {
  const story = new Story({ defaults: { retries: 1 }, tasks: chain('a', 'b', 'c', 'd') })
    .exit('a')
    .exit('b')
    .exit('c', 3);
  assert.equal(story.status.tasks.c.reason, 'BackingOff');
  assert.deepEqual(story.step(999).live, []);
  assert.deepEqual(story.step(1).live, ['c+d']);
  const { tasks, phase } = story.exit('c', 3).status;
  assert.deepEqual([tasks.b.attempts, tasks.c.attempts, tasks.d.attempts], [1, 2, 0]);
  assert.deepEqual(
    [phase, tasks.c.message, tasks.d.reason],
    ['Failed', 'exited with code 3\nlog of c', 'UpstreamFailed'],
  );
});

test('an exit with code 0 after an eviction is no success, and spends no retry', () => {
  const story = new Story({ tasks: [{ name: 'a' }] }).start('a');
  assert.deepEqual(story.exit('a', 0, evicted(story.now)).live, ['a']);
  assert.equal(story.exit('a').status.tasks.a.attempts, 2);
});

test('an exit before the eviction stands', () => {
  const story = new Story({ tasks: [{ name: 'a' }] });
  assert.equal(story.exit('a', 0, evicted(story.now + 1000)).status.phase, 'Succeeded');
});

test('a later cancel does not make an evicted task a success', () => {
  const story = new Story({ tasks: [{ name: 'a' }] }).start('a');
  const exit = { ...evicted(story.now), finishedAt: story.now + 1000 };
  story.request.cancel = true;
  assert.equal(story.step(5000).exit('a', 0, exit).status.tasks.a.phase, 'Cancelled');
});

test('a task that outruns its timeout is not failed if its child has started meanwhile', () => {
  const story = new Story({ defaults: { timeout: '5s' }, tasks: chain('a', 'b') }).start('a').step(6000);
  assert.equal(story.effects.at(-1)?.kind, 'stopPod');
  story
    .exit('a', 0, { undisturbed: false })
    .start('b')
    .exit('b', 143, { undisturbed: false, pod: { ended: true } });
  assert.equal(story.status.tasks.a.phase, 'Succeeded');
  assert.deepEqual(story.live, ['b']);
});

test('memory grows with each OOM kill, even one with exit code 0', () => {
  const task = { name: 'a', retries: 1, memoryOnRetry: 1.5, resources: { limits: { memory: '100Mi' } } };
  const story = new Story({ tasks: [task] }).exit('a', 0, { reason: 'OOMKilled' }).step(1000);
  assert.equal(story.jobs[1].spec.template.spec.containers[0].resources.limits.memory, '150Mi');
  assert.match(
    story.exit('a', 137, { reason: 'OOMKilled' }).status.tasks.a.message,
    /^killed for memory \(limit 150Mi\)/,
  );
});

test('a result that may have been cut is never passed on', () => {
  const spec = { tasks: [{ name: 'a' }], outputs: { a: 'tasks.a.result' } };
  assert.equal(new Story(spec).exit('a', 0, { message: 'x'.repeat(4095) }).status.outputs.a.length, 4095);
  assert.equal(new Story(spec).exit('a', 0, { message: 'x'.repeat(4096) }).status.tasks.a.reason, 'ResultTooLarge');
  const unread = new Story({ tasks: spec.tasks }).exit('a', 0, { message: 'x'.repeat(4096) }).status;
  assert.deepEqual([unread.phase, unread.tasks.a.resultCut], ['Succeeded', true]);
});

test('partitions share an Indexed Job, and only the failed one is submitted again', () => {
  const story = new Story({ tasks: [{ name: 'a', partitions: 3, retries: 1 }] });
  story.exit('a').exit('a', 1, { partition: 1 }).exit('a', 0, { partition: 2 }).step(1000);
  assert.deepEqual(
    story.jobs.map(({ spec }) => spec.completions),
    [3, undefined],
  );
  assert.deepEqual(story.status.tasks.a.partitions, { total: 3, succeeded: '0,2' });
});

test('narrow files that went with their pod are made again, and status says so', () => {
  const story = new Story({
    tasks: [
      { name: 'a', files: true },
      { name: 'b', retries: 1 },
    ],
    edges: [{ from: 'a', to: 'b', type: 'narrow' }],
  });
  assert.deepEqual(story.exit('a').exit('b', 1).step(1000).live, ['a+b']);
  assert.equal(story.status.tasks.a.rerun, 'FilesNeeded: its files went with their pod, and b needs them');
});

test("the run's clock stands while it is suspended", () => {
  const story = new Story({ timeout: '10s', fusion: 'none', tasks: chain('a', 'b') }).step(4000);
  story.request.suspend = true;
  assert.deepEqual(story.step().exit('a').step(60_000).live, []);
  story.request.suspend = false;
  assert.equal(story.step().start('b').step(5999).run.ledger.run.stop, undefined);
  assert.equal(story.step(1).run.ledger.run.stop?.reason, 'Timeout');
});

test('a repair keeps what succeeded, and a change to a run that succeeded runs everything', () => {
  const spec = (script: string, retries = 0) => ({
    tasks: [{ name: 'a' }, { name: 'b', dependsOn: ['a'], script, retries }],
  });
  const story = new Story(spec('wrong')).exit('a').exit('b', 1);
  assert.deepEqual(story.edit(spec('wrong', 3)).live, []);
  assert.deepEqual(story.edit(spec('right')).live, ['b']);
  assert.deepEqual(story.exit('b').edit(spec('better')).live, ['a+b']);
});

test('a change of fusion in mid-run does not let a child past its failed parent', () => {
  const story = new Story({ tasks: chain('a', 'b') }).start('a').edit({ fusion: 'none', tasks: chain('a', 'b') });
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
  assert.deepEqual(
    [book.line('ns', 'db', 'early', 2), book.line('ns', 'db', 'late', 3)],
    [
      { held: 0, ahead: 0 },
      { held: 0, ahead: 1 },
    ],
  );
  assert.deepEqual(book.line('other', 'db', 'late', 3), { held: 0, ahead: 0 });
});

for (const [what, ask] of Object.entries({
  retry: (story: Story) => (story.request.annotations['dagjob.dev/retry'] = '{"id":"1","from":"a"}'),
  restart: (story: Story) => story.edit({ runId: 'again', tasks: [{ name: 'a' }] }),
})) {
  test(`a cancel also cancels a ${what} that waits for pods to end`, () => {
    const story = new Story({ tasks: [{ name: 'a' }] }).start('a');
    ask(story);
    story.step().request.annotations['dagjob.dev/cancel'] = '1';
    story.step().exit('a', 143, { undisturbed: false, pod: { ended: true } });
    assert.deepEqual([story.status.phase, story.live], ['Cancelled', []]);
  });
}

test('a cancel leaves `finally` alone, and status says that only it is left', () => {
  const story = new Story({ tasks: [{ name: 'a' }], finally: [{ name: 'tidy' }] }).exit('a').start('tidy');
  story.request.annotations['dagjob.dev/cancel'] = '1';
  assert.deepEqual([story.step().status.inFinally, story.effects], [true, []]);
  assert.equal(story.exit('tidy').status.phase, 'Succeeded');
});

test("a Job's second pod is not let through its gate", () => {
  const story = new Story({ tasks: chain('a', 'b') });
  const [seen] = story.facts.jobs.values();
  story.show('a', { state: 'waiting' }, { gate: 0 });
  const [first] = seen.pods.values();
  seen.pods.set('second', { ...first, name: 'second' });
  story.show('a', { state: 'waiting' }).show('a', { state: 'running', startedAt: 1 }, { gate: undefined });
  assert.deepEqual(new Set(story.admitted), new Set([first.name]));
  assert.ok(story.effects.some((effect) => effect.kind === 'stopPod' && effect.pod.name === 'second'));
});

test('a pod whose node restarted between two tasks is stopped, and the rest runs in another', () => {
  const story = new Story({ tasks: chain('a', 'b') }).exit('a').show('b', { state: 'waiting' }, { derelict: true });
  assert.equal(story.effects.at(-1)?.kind, 'stopPod');
  assert.deepEqual(story.show('b', { state: 'waiting' }, { ended: true }).live, ['b']);
  assert.equal(story.status.tasks.b.reason, 'PodLost');
});

test('a rejection is never tolerated', () => {
  const story = new Story({ tasks: [{ name: 'a', partitions: 2, tolerateFailures: 2, approval: {} }] });
  story.request.annotations['approval.dagjob.dev/a'] = JSON.stringify({
    decision: 'reject',
    token: story.status.tasks.a.approvalToken,
  });
  assert.deepEqual([story.step().status.phase, story.status.tasks.a.reason], ['Failed', 'Rejected']);
});

test('a stage whose inputs would not fit one Job takes several', () => {
  const spec = {
    parameters: { text: 'x'.repeat(120_000) },
    defaults: { inputs: { TEXT: 'params.text' } },
    tasks: chain('a', 'b', 'c'),
  };
  const story = new Story(spec);
  assert.deepEqual(story.live, ['a+b']);
  assert.deepEqual(story.exit('a').exit('b').live, ['c']);
});

test('when a fused pod is refused, its tasks are tried one at a time', () => {
  const story = new Story({ tasks: chain('a', 'b') });
  const [[job, seen]] = story.facts.jobs;
  seen.creating = { trouble: { reason: 'AdmissionRefused', message: 'b is malformed', final: true } };
  story.facts.changed.add(job);
  Object.assign(story.step().facts.jobs.get(job)!, {
    creating: undefined,
    job: undefined,
    confirmed: { podIndexes: [] },
  });
  story.facts.changed.add(job);
  assert.deepEqual(story.step().live, ['a']);
  assert.deepEqual(story.exit('a').live, ['b']);
});

test('an edit of outputs alone decides the outcome anew, and runs nothing', () => {
  const spec = (output: string) => ({ tasks: [{ name: 'a' }], outputs: { a: output } });
  const story = new Story(spec('json(tasks.a.result)')).exit('a', 0, { message: 'words' });
  assert.equal(story.status.phase, 'Failed');
  assert.deepEqual(
    [story.edit(spec('tasks.a.result')).status.phase, story.status.outputs, story.jobs.length],
    ['Succeeded', { a: 'words' }, 1],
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
  const cache = { key: '"key"' };
  const tasks = [
    { name: 'a' },
    { name: 'b', cache, dependsOn: ['a'] },
    { name: 'c', cache, dependsOn: ['a', 'b'], inputs: { B: 'tasks.b.result' } },
  ];
  const story = new Story({ defaults: { image: 'busybox@sha256:1' }, tasks });
  for (const key of story.run.agenda.lookups.keys()) story.facts.cache.set(key, { createdAt: 0, result: 'kept' });
  assert.deepEqual(story.step().live, ['a']);
});
