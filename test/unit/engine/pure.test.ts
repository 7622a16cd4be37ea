import assert from 'node:assert/strict';
import { test } from 'node:test';
import { forecastRetry } from '../../../src/client/forecast.ts';
import { spec } from '../plan/specs.ts';
import { Story } from './story.ts';

const PURE = { pure: true, files: true };
const CACHED = { cache: { key: '"key"' } };

const discards = ({ commands }: Story) =>
  commands.flatMap((command) => (command.kind === 'discard' ? command.key : []));

for (const fusion of ['none', 'pod', 'container']) {
  test(`a parent that is not pure commits its files, and a child's retry takes the same ones: ${fusion}`, () => {
    const story = new Story(spec({ take: { files: true }, count: { retries: 1 } }, 'take>count:narrow', { fusion }));
    const key = 'runs/test/uid/take/0-0-1/{}';
    assert.equal(story.attempt('take').output?.kind, 'store');
    const { inputs } = story.exit('take').exit('count', 1).step(1000).attempt('count');
    assert.deepEqual(inputs, [{ parent: 'take', layout: 'same', outputs: [{ key, partitions: '0' }] }]);
    assert.deepEqual(story.launched, ['take', 'count', 'count']);
  });
}

test("a pure parent's narrow files stay in the pod, are made again if they go with it, and are freed after use", () => {
  const story = new Story(spec({ a: PURE, b: {} }, 'a>b:narrow'));
  assert.equal(story.attempt('a').output?.kind, 'local');
  assert.deepEqual(story.exit('a').miss('b', 'a').live, ['a']);
  assert.equal(story.status.tasks.a.rerun, 'FilesNeeded: its files went with their pod, and b needs them');
  assert.deepEqual(story.exit('a').attempt('b').localInputs, [
    { parent: 'a', key: 'a/0/0-0-2', holder: 'holder', move: true },
  ]);
  const { phase, tasks } = story.exit('b').status;
  assert.deepEqual([phase, tasks.a.attempts, tasks.b.attempts, discards(story)], ['Succeeded', 2, 1, ['a/0/0-0-2']]);
});

test("files on a pod's disk are freed when their taker is skipped", () => {
  const graph = spec({ a: { ...PURE, partitions: 2 }, b: { when: 'partition == 1' } }, 'a>b:narrow');
  const story = new Story({ ...graph, fusion: 'container' });
  assert.deepEqual(discards(story.exit('a[0]')), ['a/0/0-0-1']);
});

test('only the partition whose files are gone runs again', () => {
  const story = new Story(spec({ a: { ...PURE, partitions: 3 }, b: {} }, 'a>b:narrow', { fusion: 'none' }));
  story.exit('a[0]').exit('a[1]').exit('a[2]').exit('b[0]').miss('b[1]', 'a');
  assert.deepEqual(story.live, ['a[1]', 'b[2]']);
  assert.equal(story.exit('a[1]').exit('b[1]').exit('b[2]').status.phase, 'Succeeded');
});

test('two children that find the same loss cause one repeat', () => {
  const story = new Story(spec({ a: PURE, b: {}, c: {} }, 'a>b a>c')).exit('a').miss('b', 'a').exit('a');
  assert.deepEqual(story.miss('c', 'a').live, ['b', 'c']);
  assert.equal(story.exit('b').exit('c').status.tasks.a.attempts, 2);
});

test('a store that keeps losing files fails the run in the end', () => {
  const story = new Story(spec({ a: PURE, b: {} }, 'a>b'));
  for (let losses = 0; losses < 4; losses++) story.exit('a').miss('b', 'a');
  assert.equal(story.status.message, 'task a failed: the files of a were gone from the store 4 times');
});

test('lost files of a parent that is not pure fail the child, with a command that works', () => {
  const story = new Story(spec({ a: { files: true }, b: { retries: 3 } }, 'a>b')).exit('a').miss('b', 'a');
  const { reason, message } = story.status.tasks.b;
  assert.deepEqual(
    [story.status.phase, story.launched, reason, message],
    [
      'Failed',
      ['a', 'b'],
      'FilesLost',
      'the files of a are gone, and it is not pure: `dagjob retry run --from a` makes them again',
    ],
  );
  assert.equal(story.retry('a').exit('a').exit('b').status.phase, 'Succeeded');
});

test('lost files are followed back through pure tasks only', () => {
  const story = new Story(spec({ a: { files: true }, b: PURE, c: {} }, 'a>b b>c')).exit('a').exit('b');
  const { phase, tasks } = story.miss('c', 'b').miss('b', 'a').status;
  assert.deepEqual(
    [phase, tasks.a.attempts, tasks.b.reason, tasks.c.reason],
    ['Failed', 1, 'FilesLost', 'UpstreamFailed'],
  );
});

test('a cache hit whose files are gone runs, pure or not, and fills its entry anew', () => {
  const graph = spec({ a: { ...CACHED, files: true }, b: {} }, 'a>b');
  const { cache } = new Story(graph).exit('a', 0, { files: 'old' });
  const story = new Story(graph, { cache });
  assert.deepEqual([story.live, story.status.tasks.a.reason], [['b'], 'CacheHit']);
  assert.equal(story.miss('b', 'a').exit('a', 0, { files: 'new' }).exit('b').status.phase, 'Succeeded');
  assert.deepEqual(
    Array.from(cache.values(), ({ output }) => output?.digest),
    ['new'],
  );
});

test('`cache` does not make a task pure: one that ran is not repeated for its files', () => {
  const story = new Story(spec({ a: { ...CACHED, files: true }, b: {} }, 'a>b')).exit('a').miss('b', 'a');
  assert.deepEqual([story.status.tasks.b.reason, story.launched], ['FilesLost', ['a', 'b']]);
});

/** `late` finds the files of `a` gone, after `meanwhile` has happened to `early`. */
function repeating(early: object, meanwhile: (story: Story) => unknown): Story {
  const story = new Story(spec({ a: PURE, early, late: {} }, 'a>early a>late'));
  meanwhile(story.exit('a', 0, { files: 'first', result: 'first' }));
  return story.miss('late', 'a');
}
const SAME = { files: 'first', result: 'first' };
const OTHER_FILES = { files: 'second', result: 'first' };
const OTHER_RESULT = { files: 'first', result: 'second' };
const CHANGED = 'a ran again and gave other output, and early, which cannot be repeated, has used the first';
const finish = (story: Story) => story.exit('early');

test('a repeat that gives the same output disturbs nobody', () => {
  const story = repeating({ inputs: { A: 'tasks.a.result' } }, finish).exit('a', 0, SAME);
  assert.deepEqual([story.exit('late').status.phase, story.status.tasks.early.attempts], ['Succeeded', 1]);
});

test('a repeat that gives other files runs their pure consumers again', () => {
  const story = repeating({ pure: true }, finish).exit('a', 0, OTHER_FILES);
  assert.deepEqual(story.live, ['early', 'late']);
  assert.equal(story.status.tasks.early.rerun, 'FilesNeeded: a ran again and gave other output');
  assert.equal(story.exit('early').exit('late').status.phase, 'Succeeded');
});

test('a repeat that gives other files fails the run if a task that is not pure has used the first', () => {
  const story = repeating({}, finish).exit('a', 0, OTHER_FILES);
  const { phase, tasks } = story.status;
  assert.deepEqual([phase, tasks.a.reason, tasks.a.message], ['Failed', 'OutputChanged', CHANGED]);
  assert.deepEqual([tasks.early.attempts, tasks.late.attempts], [1, 0]);
  assert.deepEqual(story.retry().exit('a').live, ['early', 'late']);
});

test('another result counts only for those who read it', () => {
  assert.deepEqual(repeating({}, finish).exit('a', 0, OTHER_RESULT).live, ['late']);
  const reader = { inputs: { A: 'tasks.a.result' } };
  assert.equal(repeating(reader, finish).exit('a', 0, OTHER_RESULT).status.tasks.a.message, CHANGED);
  const again = repeating({ ...reader, pure: true }, finish).exit('a', 0, OTHER_RESULT);
  assert.deepEqual(again.attempt('early').variables, { A: 'second' });
});

test('what a running consumer makes of the first output does not count', () => {
  const overtaken = (pure: boolean) =>
    repeating({ pure }, (story) => story.start('early'))
      .exit('a', 0, OTHER_FILES)
      .exit('late')
      .exit('early');
  assert.deepEqual(overtaken(true).attempt('early').inputs[0].outputs, [
    { key: 'runs/test/uid/a/0-0-2/{}', partitions: '0' },
  ]);
  const { phase, tasks } = overtaken(false).status;
  assert.deepEqual([phase, tasks.early.reason, tasks.early.message], ['Failed', 'OutputChanged', CHANGED]);
});

test('a consumer that never got the first output takes the second', () => {
  const story = repeating({}, () => {}).exit('a', 0, OTHER_FILES);
  assert.equal(story.miss('early', 'a').exit('early').exit('late').status.phase, 'Succeeded');
});

test('a condition that was judged on the first result cannot be taken back', () => {
  const story = repeating({ pure: true, when: 'tasks.a.result == "second"' }, () => {});
  assert.equal(story.exit('a', 0, OTHER_RESULT).status.tasks.a.message, CHANGED);
});

test('a change goes on down through pure consumers, and stops at one that gives the same again', () => {
  const graph = spec(
    { a: PURE, early: { pure: true }, late: {}, last: { inputs: { EARLY: 'tasks.early.result' } } },
    'a>early a>late early>last',
  );
  const endWith = (result: string) =>
    new Story(graph)
      .exit('a')
      .exit('early', 0, { result: 'first' })
      .exit('last')
      .miss('late', 'a')
      .exit('a', 0, OTHER_FILES)
      .exit('late')
      .exit('early', 0, { result }).status;
  assert.deepEqual([endWith('first').phase, endWith('first').tasks.last.attempts], ['Succeeded', 1]);
  assert.equal(endWith('second').tasks.early.reason, 'OutputChanged');
});

test('a consumer that gives the same files again disturbs nobody', () => {
  const story = new Story(spec({ a: PURE, early: PURE, late: {}, last: {} }, 'a>early a>late early>last'));
  story.exit('a').exit('early').exit('last').miss('late', 'a').exit('a', 0, OTHER_FILES).exit('late').exit('early');
  assert.deepEqual([story.status.phase, story.status.message], ['Succeeded', 'all tasks have ended']);
});

for (const pure of [true, false]) {
  test(`a retry after ttl runs what the dry run lists, and no more: pure is ${pure}`, () => {
    const graph = spec({ a: { files: true, pure }, other: { files: true }, b: {} }, 'a>b', { ttl: '1m' });
    const story = new Story(graph).exit('a').exit('other').exit('b', 1).step(60_000);
    assert.deepEqual(
      forecastRetry(story.run.plan, story.run.ledger).map(({ task }) => task),
      ['a', 'b'],
    );
    assert.deepEqual(story.retry().live, ['a']);
    const { phase, tasks } = story.exit('a').exit('b').status;
    assert.deepEqual([phase, tasks.a.attempts, tasks.b.attempts, tasks.other.attempts], ['Succeeded', 2, 2, 1]);
    assert.match(tasks.a.rerun, /^FilesNeeded/);
  });
}

test('a later retry still knows which files ttl deleted', () => {
  const graph = spec({ a: { files: true }, b: {}, c: {} }, 'a>b', { ttl: '1m' });
  const story = new Story(graph).exit('a').exit('b').exit('c', 1).step(60_000).retry().exit('c');
  assert.deepEqual(
    forecastRetry(story.run.plan, story.run.ledger, 'b').map(({ task }) => task),
    ['a', 'b'],
  );
});

test('a retry runs a parent again once, when its child is about to need files that were in a pod', () => {
  const story = new Story(spec({ a: PURE, b: {} }, 'a>b:narrow')).exit('a').exit('b', 1).retry();
  if (story.live.includes('b')) story.miss('b', 'a');
  const { phase, tasks } = story.exit('a').exit('b').status;
  assert.deepEqual([phase, tasks.a.attempts, tasks.b.attempts], ['Succeeded', 2, 2]);
});

test('a cache hit leaves out an ancestor only if it and all above it are pure', () => {
  const second = (top: boolean, middle: boolean) => {
    const graph = spec({ top: { pure: top }, middle: { pure: middle }, report: CACHED }, 'top>middle middle>report');
    const { cache } = new Story(graph).exit('top').exit('middle').exit('report');
    const story = new Story(graph, { cache });
    while (story.live.length > 0) story.exit(story.live[0]);
    assert.deepEqual([story.status.phase, story.status.tasks.report.reason], ['Succeeded', 'CacheHit']);
    return story.launched;
  };
  assert.deepEqual(second(true, true), []);
  assert.deepEqual(second(true, false), ['top', 'middle']);
  assert.deepEqual(second(false, true), ['top', 'middle']);
});
