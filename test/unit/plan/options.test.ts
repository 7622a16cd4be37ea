import assert from 'node:assert/strict';
import { test } from 'node:test';
import { compile } from '../../../src/plan/compile.ts';
import { errorsOf, planOf, spec } from './specs.ts';

test('`unfused` gives every task a pod and commits all files, whatever the spec says', () => {
  const tasks = { a: { files: true }, b: {}, c: { fusion: 'container', partitions: 2 } };
  const input = spec(tasks, 'a>b:narrow', { defaults: { script: 'true', pure: true } });
  const written = structuredClone(input);
  assert.deepEqual([planOf(input).stages.length, planOf(input).needsStorage], [2, false]);
  const plan = compile(input, { unfused: true }).plan!;
  assert.deepEqual([plan.stages.length, plan.needsStorage], [3, true]);
  assert.deepEqual(
    plan.tasks.map(({ sharing }) => sharing),
    ['none', 'none', 'none'],
  );
  assert.deepEqual(input, written);
});

test('`accepted` plans a spec that a check would now refuse', () => {
  const input = spec({ a: { resources: { requests: { cpu: 2 }, limits: { cpu: 1 } } }, b: {} }, 'a>b');
  assert.match(errorsOf(input).join(), /more than the limit/);
  assert.deepEqual(
    compile(input, { accepted: true }).plan?.tasks.map(({ name }) => name),
    ['a', 'b'],
  );
});

test('`accepted` still refuses a cycle', () => {
  const { plan, errors } = compile(spec({ a: {}, b: {} }, 'a>b b>a'), { accepted: true });
  assert.equal(plan, undefined);
  assert.match(errors![0]!.message, /cycle/);
});
