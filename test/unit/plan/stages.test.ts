import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import type { Plan, PlanEdge, PlanTask } from '../../../src/plan/plan.ts';
import { chain, planOf, spec } from './specs.ts';

const layout = (plan: Plan) => plan.stages.map(({ tasks }) => tasks.map(({ name }) => name).join('+')).join(' ');
const sizes = (input: unknown) => planOf(input).stages.map(({ tasks }) => tasks.length);
const scripts = { defaults: { script: 'true' } };
const pure = { defaults: { script: 'true', pure: true } };
const shared = { fusion: 'container', ...scripts };
const sharing = (plan: Plan) => plan.tasks.map((task) => `${task.name}:${task.sharing}`).join(' ');
const DIAMOND = [{ a: {}, b: {}, c: {}, d: {} }, 'a>b a>c b>d c>d'] as const;

test('a word count has three stages', () => {
  const tasks = {
    list: {},
    download: { forEach: 'lines(tasks.list.result)', files: true, pure: true },
    count: {},
    report: { inputs: { COUNTS: 'tasks.count.results' } },
  };
  const plan = planOf(spec(tasks, 'list>download download>count:narrow count>report', scripts));
  assert.equal(layout(plan), 'list download+count report');
  assert.deepEqual(
    plan.stages.map(({ name, parents }) => [name, ...parents.map((parent) => parent.name)]),
    [['list'], ['count', 'list'], ['report', 'count']],
  );
});

test('a diamond is four stages, unless it is pure and narrow or has `fusion: container`', () => {
  const narrow = DIAMOND[1].replaceAll(/>\w/g, '$&:narrow');
  assert.equal(layout(planOf(spec(...DIAMOND, pure))), 'a b c d');
  assert.equal(layout(planOf(spec(DIAMOND[0], narrow, scripts))), 'a b c d');
  assert.equal(layout(planOf(spec(DIAMOND[0], narrow, pure))), 'a+b+c+d');
  assert.equal(layout(planOf(spec(...DIAMOND, shared))), 'a+b+c+d');
});

test('under `container` sinks share a stage, by settings, and never with finally', () => {
  const tasks = { a: {}, b: { image: 'other' }, c: {}, d: { approval: {} }, e: { partitions: 2 } };
  const plan = planOf(spec(tasks, '', { ...shared, finally: [{ name: 'f' }, { name: 'g' }] }));
  assert.equal(layout(plan), 'b a+c d e f+g');
  assert.equal(sharing(plan), 'a:run b:none c:run d:run e:run f:run g:run');
});

test('by default only the tasks of one stage share a pod', () => {
  const plan = planOf(spec({ a: {}, b: {}, c: { partitions: 2 } }, 'a>b:narrow b>c', pure));
  assert.equal(sharing(plan), 'a:stage b:stage c:none');
});

test('under `container` a task shares across stages, if there is anyone to share with', () => {
  const given = (a: object, b: object) => sharing(planOf(spec({ a, b }, 'a>b:wide', shared)));
  assert.equal(given({}, {}), 'a:run b:run');
  assert.equal(given({}, { image: 'other' }), 'a:none b:none');
  assert.equal(given({ partitions: 2 }, { image: 'other' }), 'a:run b:none');
  assert.equal(given({}, { partitions: 2, cache: { key: '1' } }), 'a:none b:none');
});

const FILES: [why: string, tasks: Record<string, object>, edges: string, rest: object, committed: boolean][] = [
  ['a narrow child takes them', {}, 'a>b:narrow', pure, false],
  [
    'two narrow children in its stage take them',
    { c: {}, d: {} },
    'a>b:narrow a>c:narrow b>d:narrow c>d:narrow',
    pure,
    false,
  ],
  ['it is pure under `container`', { a: { files: true, pure: true } }, 'a>b:narrow', shared, false],
  ['it is not pure', {}, 'a>b:narrow', scripts, true],
  ['it is not pure, though it shares a container', {}, 'a>b:narrow', shared, true],
  ['the edge is fused but not narrow', {}, 'a>b', { ...pure, fusion: 'container' }, true],
  ['the narrow edge is cut', { b: { image: 'other' } }, 'a>b:narrow', pure, true],
  ['a wide child takes them too', { c: {} }, 'a>b:narrow a>c:wide', pure, true],
  ['its child also waits for another stage', { c: {} }, 'a>b:narrow c>b:wide', pure, true],
  ['nobody takes them', {}, '', pure, true],
];

for (const [why, tasks, edges, rest, committed] of FILES)
  test(`a task's files ${committed ? 'are committed' : 'stay in its pod'} if ${why}`, () => {
    const plan = planOf(spec({ a: { files: true }, b: {}, ...tasks }, edges, rest));
    const { commitsFiles, stage } = plan.byName.get('a')!;
    assert.deepEqual([commitsFiles, plan.needsStorage, stage.keepsFiles], [committed, committed, !committed]);
  });

const secret = { env: [{ name: 'A', valueFrom: { secretKeyRef: { name: 's', key: 'k' } } }] };
const mounting = (mount: object) => ({
  pod: { volumes: [{ name: 'v' }] },
  volumeMounts: [{ name: 'v', mountPath: '/v', ...mount }],
});
const CUTS: [a: object, b: object, type: string, rest: object, reason: string | undefined][] = [
  [{}, { pure: false }, ':narrow', pure, undefined],
  [{ pod: {} }, { when: undefined }, ':narrow', pure, undefined],
  [{ when: 'true', approval: {} }, {}, ':narrow', pure, undefined],
  [{ partitions: 2 }, { inputs: { X: 'tasks.a.result' } }, ':narrow', pure, undefined],
  [{}, { when: 'true', trigger: 'allDone' }, ':narrow', pure, undefined],
  [{ env: [{ name: 'A', value: '1' }], workingDir: '/' }, {}, '', shared, undefined],
  [{}, { inputs: { X: 'tasks.a.result' } }, '', shared, undefined],
  [{}, { when: 'true' }, '', shared, undefined],
  [{}, { trigger: 'allDone' }, '', shared, undefined],
  [{}, {}, '', pure, 'it is not narrow'],
  [{}, { pure: true }, ':narrow', scripts, 'a is not `pure`'],
  [{}, {}, ':wide', shared, 'it is wide'],
  [{ files: true }, { partitions: 2 }, ':shuffle', shared, 'it is a shuffle'],
  [{}, { fusion: 'none' }, ':narrow', pure, 'b has `fusion: none`'],
  [{}, { fusion: 'container' }, ':narrow', pure, 'only b has `fusion: container`'],
  [{}, { approval: {} }, ':narrow', pure, 'b needs approval'],
  [{}, { approval: {} }, '', shared, 'b needs approval'],
  [{ cache: { key: '1' } }, {}, ':narrow', pure, 'a has a cache'],
  [{}, { concurrency: { key: '1', limit: 1 } }, '', shared, 'b has a concurrency key'],
  [{ script: 'true' }, {}, '', { fusion: 'container' }, "b runs its image's entrypoint"],
  [mounting({ subPathExpr: '$(A)' }), mounting({ subPathExpr: '$(A)' }), '', shared, 'a has a `subPathExpr`'],
  [{ partitions: 2 }, { inputs: { X: 'tasks.a.results' } }, ':narrow', pure, 'b reads all partitions of a'],
  [{ partitions: 2 }, { partitions: 2 }, '', shared, 'a is partitioned and the edge is not narrow'],
  [{ pod: { nodeName: 'n' } }, {}, ':narrow', pure, 'they differ in `pod` settings'],
  [{ preferNodes: '"n"' }, {}, ':narrow', pure, 'they differ in `preferNodes`'],
  [{ resources: { requests: { cpu: 1 } } }, {}, ':narrow', pure, 'they differ in `resources`'],
  [{ image: 'other' }, {}, ':narrow', pure, 'they differ in `image`'],
  [{ image: 'other' }, {}, '', shared, 'they differ in `image`'],
  [{ imagePullPolicy: 'Always' }, {}, '', shared, 'they differ in `imagePullPolicy`'],
  [{ envFrom: [{ secretRef: { name: 's' } }] }, {}, '', shared, 'they differ in `envFrom`'],
  [{ securityContext: { runAsUser: 1 } }, {}, '', shared, 'they differ in `securityContext`'],
  [mounting({ readOnly: true }), mounting({}), '', shared, 'they differ in `volumeMounts`'],
  [secret, {}, '', shared, 'they differ in `env` entries with `valueFrom`'],
];

for (const [a, b, type, rest, reason] of CUTS)
  test(`${reason ?? 'fused'}: ${JSON.stringify([a, b, type])}`, () => {
    const plan = planOf(spec({ a, b }, `a>b${type}`, rest));
    assert.deepEqual([plan.tasks[1]!.parents[0]!.cut, layout(plan)], [reason, reason ? 'a b' : 'a+b']);
  });

test('a stage has no bound on its tasks, scripts or results', () => {
  const edges = Array.from({ length: 1000 }, (_, at) => ({ from: `t${at}`, to: `t${at + 1}`, type: 'narrow' }));
  const container = { fusion: 'container' };
  assert.deepEqual(sizes(chain(1001, () => ({ pure: true }), { edges })), [1001]);
  assert.deepEqual(sizes(chain(1001, undefined, container)), [1001]);
  assert.deepEqual(sizes(chain(1001, () => ({ dependsOn: [] }), container)), [1001]);
  assert.deepEqual(sizes(chain(5, () => ({ config: 'x'.repeat(200_000) }), container)), [5]);
  const outputs = { all: `[${[0, 1, 2, 3, 4].map((index) => `tasks.t${index}.result`).join()}]` };
  assert.deepEqual(sizes(chain(5, () => ({ resultLimit: '1Mi' }), { ...container, outputs })), [5]);
});

const rarely = <T>(...values: T[]) =>
  fc.oneof({ weight: 9, arbitrary: fc.constant(undefined) }, { weight: 1, arbitrary: fc.constantFrom(...values) });

const sketch = fc.record({
  fusion: fc.constantFrom('pod', 'container'),
  tasks: fc.array(
    fc.record({
      place: fc.nat(),
      parents: fc.array(fc.tuple(fc.nat(3), fc.constantFrom(undefined, undefined, 'narrow', 'narrow', 'wide')), {
        maxLength: 2,
      }),
      pure: fc.constantFrom(true, true, true, undefined),
      files: fc.boolean(),
      reads: rarely(0, 1, 2),
      division: rarely<object>({ partitions: 2 }, { forEach: '[1]' }),
      fields: rarely<object>(
        { fusion: 'none' },
        { fusion: 'pod' },
        { when: 'true' },
        { trigger: 'allDone' },
        { approval: {} },
        { cache: { key: '1' } },
        { image: 'other' },
        { pod: { nodeName: 'n' } },
        { resources: { requests: { cpu: 1 } } },
      ),
    }),
    { minLength: 1, maxLength: 14, size: 'max' },
  ),
  target: rarely(0, 3, 7),
});

/** A valid spec, with its tasks in any order. */
const anySpec = sketch.map(({ fusion, tasks, target }) => {
  const edges: object[] = [];
  const divided: boolean[] = [];
  const ancestors: number[][] = [];
  const written = tasks.map(({ place, parents, pure, files, reads, division, fields }, index) => {
    let follows: boolean | undefined;
    ancestors.push([]);
    for (const [back, wanted] of new Map(parents)) {
      const from = index - 1 - back;
      if (from < 0) continue;
      const type = wanted === 'narrow' && (follows ??= divided[from]) !== divided[from] ? undefined : wanted;
      edges.push({ from: `t${from}`, to: `t${index}`, type });
      ancestors[index]!.unshift(from, ...ancestors[from]!.slice(0, 2));
    }
    divided.push(follows ?? division !== undefined);
    const read = reads === undefined ? undefined : ancestors[index]![reads];
    const inputs = read === undefined ? undefined : { X: `tasks.t${read}.phases` };
    return {
      place,
      task: { name: `t${index}`, pure, files, inputs, ...fields, ...(follows === undefined && division) },
    };
  });
  return {
    fusion,
    defaults: { image: 'busybox', script: 'true' },
    tasks: written.sort((a, b) => a.place - b.place).map(({ task }) => task),
    edges,
    targets: target === undefined ? undefined : [`t${target % tasks.length}`],
  };
});

const same = (a: unknown, b: unknown) => JSON.stringify(a) === JSON.stringify(b);

/** The rules once more, written from the manual and not from the planner. */
function mayFuse({ from, to, type }: PlanEdge, ofRun: string): boolean {
  const [a, b] = [from.spec, to.spec];
  const [modeA, modeB] = [a.fusion ?? ofRun, b.fusion ?? ofRun];
  if (type === 'wide' || modeA === 'none' || modeA !== modeB || !same(a.pod, b.pod)) return false;
  if (a.cache || b.cache || b.approval || !same([a.image, a.resources], [b.image, b.resources])) return false;
  if (modeA === 'pod' && !(a.pure && type === 'narrow')) return false;
  if (type === 'narrow')
    return from.shape === to.shape || (from.shape.kind !== 'dynamic' && same(from.shape, to.shape));
  return from.shape.kind === 'single' && to.shape.kind === 'single';
}

function mayJoin(task: PlanTask, ofRun: string): boolean {
  const { stage } = task.children[0]!.to;
  const readWhole = stage.tasks.some(({ spec: { inputs } }) => inputs?.X === `tasks.${task.name}.phases`);
  return (
    task.children.every((edge) => mayFuse(edge, ofRun) && edge.to.stage === stage) &&
    !(readWhole && task.shape.kind !== 'single')
  );
}

test('on random graphs, a task joins its children exactly when the rules allow, and stages form a DAG', () => {
  const seen = { pod: 0, container: 0, apart: 0 };
  fc.assert(
    fc.property(anySpec, (input) => {
      const plan = planOf(input);
      const needed = new Set(input.targets ?? input.tasks.map(({ name }) => name));
      for (const name of needed) for (const edge of input.edges as any[]) if (edge.to === name) needed.add(edge.from);
      assert.deepEqual(layout(plan).split(/[ +]/).sort(), [...needed].sort());

      for (const task of plan.tasks) {
        assert.ok(task.stage.tasks.includes(task));
        for (const { to, cut } of task.children) {
          assert.ok(task.index < to.index);
          assert.equal(cut === undefined, task.stage === to.stage);
        }
        if (task.children.length === 0) continue;
        const joined = task.children.some(({ to }) => to.stage === task.stage);
        assert.equal(joined, mayJoin(task, input.fusion), task.name);
        seen[joined ? input.fusion : 'apart']++;
      }
      plan.stages.forEach((stage, index) => {
        const above = new Set(stage.tasks.flatMap(({ parents }) => parents.map(({ from }) => from.stage.index)));
        above.delete(index);
        assert.deepEqual(
          stage.parents.map((parent) => parent.index),
          [...above].sort((a, b) => a - b),
        );
        assert.ok(stage.index === index && stage.parents.every((parent) => parent.index < index));
        assert.ok(stage.tasks.every((task, at) => at === 0 || stage.tasks[at - 1]!.index < task.index));
        assert.equal(stage.name, stage.tasks.at(-1)!.name);
      });
    }),
    { seed: 2, numRuns: 1000 },
  );
  assert.ok(Math.min(...Object.values(seen)) > 200, JSON.stringify(seen));
});

test('on random graphs, tasks share only where the user said so, and only files that can be made again stay in a pod', () => {
  const seen = { kept: 0, committed: 0, none: 0, stage: 0, run: 0 };
  fc.assert(
    fc.property(anySpec, (input) => {
      const plan = planOf(input);
      const keeps = (task: PlanTask) => task.spec.files === true && !task.commitsFiles;
      for (const task of plan.tasks) {
        const { spec: own, stage, children } = task;
        const fusion = own.fusion ?? input.fusion;
        seen[task.sharing]++;
        if (fusion === 'pod') assert.equal(task.sharing, stage.tasks.length > 1 ? 'stage' : 'none');
        if (fusion === 'none' || own.cache) assert.deepEqual([task.sharing, stage.tasks.length], ['none', 1]);
        if (fusion === 'container' && stage.tasks.length > 1) assert.equal(task.sharing, 'run');
        assert.equal(stage.keepsFiles, stage.tasks.some(keeps));
        if (!own.files) assert.equal(task.commitsFiles, false);
        else seen[keeps(task) ? 'kept' : 'committed']++;
        if (!keeps(task)) continue;
        assert.ok(own.pure && children.length > 0);
        assert.ok(children.every(({ to, type }) => type === 'narrow' && to.stage === stage));
      }
      assert.equal(
        plan.needsStorage,
        plan.tasks.some((task) => task.spec.files && !keeps(task)),
      );
    }),
    { seed: 3, numRuns: 1000 },
  );
  assert.ok(Math.min(...Object.values(seen)) > 100, JSON.stringify(seen));
});
