import assert from 'node:assert/strict';
import { test } from 'node:test';
import { chain, errorsOf, planOf, spec } from './specs.ts';

const names = (tasks: { name: string }[]) => tasks.map(({ name }) => name);

test('a task is laid over its preset, and that over the defaults', () => {
  const defaults = {
    args: ['d'],
    env: [
      { name: 'A', value: 'd' },
      { name: 'B', value: 'd' },
      { name: 'C', value: 'd' },
    ],
    inputs: { I: '1', J: '2' },
    config: { db: { host: 'h', port: 1 } },
    pod: { labels: { team: 'd' } },
  };
  const presets = { p: { image: 'p', args: ['p'], pod: { labels: { tier: 'p' } } } };
  const own = {
    preset: 'p',
    env: [
      { name: 'J', value: 't' },
      { name: 'A', value: 't' },
    ],
    inputs: { C: '3' },
    config: { db: { port: null } },
  };
  const merged = planOf(spec({ a: own }, '', { defaults, presets })).tasks[0]!.spec;
  assert.equal(merged.image, 'p');
  assert.deepEqual(merged.args, ['p']);
  assert.deepEqual(
    merged.env!.map(({ name, value }) => name + value),
    ['At', 'Bd', 'Jt'],
  );
  assert.deepEqual(merged.inputs, { I: '1', C: '3' });
  assert.deepEqual(merged.config, { db: { host: 'h', port: null } });
  assert.deepEqual(merged.pod, { labels: { team: 'd', tier: 'p' } });
});

test("a task's own command and partitions displace their inherited counterparts", () => {
  const defaults = { script: 's', forEach: [1] };
  const [a, b] = planOf(spec({ a: { command: ['c'], partitions: 0 }, b: {} }, '', { defaults })).tasks;
  assert.deepEqual([a!.spec.script, a!.shape], [undefined, { kind: 'fixed', count: 0 }]);
  assert.deepEqual([b!.spec.script, b!.shape], ['s', { kind: 'fixed', count: 1, items: [1] }]);
});

test("a narrow child has its parent's shape, whatever it inherits", () => {
  const tasks = { a: { forEach: [1, 2] }, b: {}, c: { partitions: 2 } };
  const [a, b, c] = planOf(spec(tasks, 'a>b:narrow b>c:narrow', { defaults: { forEach: '[1]' } })).tasks;
  assert.equal(b!.shape, a!.shape);
  assert.equal(c!.shape, a!.shape);
});

test('a typed edge wins over dependsOn for the same pair', () => {
  const plan = planOf(spec({ a: {}, b: { dependsOn: ['a'] } }, 'a>b:wide'));
  assert.deepEqual(
    plan.tasks[1]!.parents.map(({ type }) => type),
    ['wide'],
  );
});

test('targets keep their ancestors and finally, and the rest reads as skipped', () => {
  const rest = { targets: ['b'], finally: [{ name: 'f' }], outputs: { x: '[tasks.c.phase, tasks.c.result]' } };
  const plan = planOf(spec({ c: {}, b: {}, a: {}, d: {} }, 'a>b b>c', rest));
  assert.deepEqual(
    plan.tasks.map(({ index, name, target }) => `${index} ${name} ${target}`),
    ['0 a false', '1 b true', '2 f true'],
  );
  assert.deepEqual([plan.byName.get('b')!.children, plan.byName.has('c'), plan.outputReads], [[], false, []]);
  assert.deepEqual(plan.outputs.get('x')!.evaluate({} as any), ['Skipped', null]);
});

test('a result is kept whole if it is read, and gets 1Mi if a forEach reads it', () => {
  const tasks = {
    list: {},
    capped: { resultLimit: '8Ki' },
    watched: {},
    cached: { cache: { key: '1' } },
    shown: {},
    fan: { forEach: 'lines(tasks.list.result) + lines(tasks.capped.result)', when: 'tasks.watched.phase != ""' },
  };
  const plan = planOf(spec(tasks, 'list>fan capped>fan watched>fan', { outputs: { x: 'tasks.shown.result' } }));
  assert.deepEqual(
    plan.tasks.map(({ resultRead, resultLimit }) => resultRead && resultLimit),
    [1024 * 1024, 8192, false, 4095, 4095, false],
  );
  assert.deepEqual(names(plan.outputReads), ['shown']);
});

test('reads are aligned along narrow edges alone, and whole unless indexed by the partition', () => {
  const inputs = { A: 'tasks.a.result', B: 'tasks.b.results[partition]', C: 'tasks.c.phases', W: 'tasks.w.results' };
  const tasks = { w: { partitions: 2 }, a: { partitions: 2 }, b: {}, c: {}, d: { inputs } };
  const d = planOf(spec(tasks, 'w>a a>b:narrow b>c:narrow c>d:narrow')).byName.get('d')!;
  assert.deepEqual([d.reads, d.readsAligned, d.readsWhole].map(names), [['a', 'b', 'c', 'w'], ['a', 'b', 'c'], ['c']]);
  assert.deepEqual(
    [...d.inputs.values()].map(({ perPartition }) => perPartition),
    [true, true, false, false],
  );
  assert.equal(d.inputs.get('A')!.field, 'spec.tasks[4].inputs.A');
});

test('finally tasks read any main task, and their own ancestors', () => {
  const f = { name: 'f', inputs: { A: 'tasks.a.result' } };
  const g = { name: 'g', when: 'tasks.f.phase == "Failed"' };
  assert.deepEqual(errorsOf(spec({ a: {} }, '', { finally: [f, { ...g, dependsOn: ['f'] }] })), []);
  assert.match(errorsOf(spec({ a: {} }, '', { finally: [f, g] }))[0]!, /not an ancestor/);
});

test('a task is not pure unless it, its preset or the defaults say so', () => {
  const presets = { yes: { pure: true }, no: { pure: false } };
  const tasks = {
    a: {},
    b: { preset: 'yes' },
    c: { preset: 'no' },
    d: { preset: 'yes', pure: false },
    e: { preset: 'no', pure: true },
    f: { cache: { key: '1' } },
  };
  const pure = (defaults: object) => names(planOf(spec(tasks, '', { presets, defaults })).tasks.filter((t) => t.pure));
  assert.deepEqual(pure({}), ['b', 'e']);
  assert.deepEqual(pure({ pure: true }), ['a', 'b', 'e', 'f']);
});

test("a shuffle gives its parent the child's count as buckets", () => {
  assert.equal(planOf(spec({ a: { files: true }, b: { forEach: [1, 2, 3] } }, 'a>b:shuffle')).tasks[0]!.buckets, 3);
});

test('a chain 10,000 deep, written backwards, in which each task reads a far ancestor', () => {
  const input = chain(10_000, (index) => (index > 0 ? { inputs: { X: `tasks.t${index >> 1}.result` } } : {}));
  input.tasks.reverse();
  const plan = planOf(input);
  assert.ok(plan.tasks.every(({ name }, index) => name === `t${index}`));
  assert.deepEqual(names(plan.tasks[9999]!.reads), ['t4999']);
});
