import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { layout } from '../../../src/draw/layout.ts';
import { compile } from '../../../src/plan/compile.ts';
import { countPartitions, partitionPhases } from '../../../src/client/partitions.ts';
import { cellsOf } from '../../../src/ui/web/cells.ts';
import { graphOf } from '../../../src/ui/views.ts';
import { boxesOf, fold } from '../../../src/ui/web/fold.ts';
import { href, parseRoute } from '../../../src/ui/web/route.ts';
import { along, criticalPath, spansOf, ticks, timeIn } from '../../../src/ui/web/spans.ts';

function graph(parents: Record<string, string[]>, more = {}) {
  const tasks = Object.entries(parents).map(([name, dependsOn]) => ({ name, dependsOn }));
  const { plan, errors } = compile({ defaults: { image: 'busybox', script: 'true' }, tasks, ...more });
  assert.equal(errors, undefined);
  return graphOf(plan);
}

const names = (count: number) => Array.from({ length: count }, (_, at) => `t${at}`);
const fan = (count: number) => ({
  start: [],
  ...Object.fromEntries(names(count).map((name) => [name, ['start']])),
  end: names(count),
});
const sizes = (folded: ReturnType<typeof fold>) => boxesOf(folded.blocks).map(({ tasks }) => tasks.length);

for (const fusion of ['none', 'container']) {
  test(`a fan folds into one pile, less the task that must be seen (fusion: ${fusion})`, () => {
    const drawn = graph(fan(398), { fusion });
    const folded = fold(drawn, { open: new Set(), shown: [] });
    assert.deepEqual(sizes(folded), [1, 398, 1]);
    assert.deepEqual(
      folded.edges.map(({ count }) => count),
      [398, 398],
    );
    assert.deepEqual(sizes(fold(drawn, { open: new Set(), shown: ['t7'] })), [1, 1, 397, 1]);
    const pile = boxesOf(folded.blocks)[1].id;
    const opened = fold(drawn, { open: new Set([pile]), shown: [] });
    assert.equal(sizes(opened).length, 400);
    assert.ok(opened.blocks.some((block) => block.opened.includes(pile)));
  });
}

test('a long stage folds, unless one of its tasks must be seen', () => {
  const chain = graph(Object.fromEntries(names(20).map((name, at) => [name, at ? [`t${at - 1}`] : []])), {
    fusion: 'container',
  });
  assert.deepEqual(sizes(fold(chain, { open: new Set(), shown: [] })), [20]);
  assert.equal(sizes(fold(chain, { open: new Set(), shown: ['t3'] })).length, 20);
});

test('any folding holds each task once, and has every edge pointing forwards', () => {
  const dags = fc.array(fc.array(fc.nat(), { maxLength: 2 }), { minLength: 1, maxLength: 60, size: 'max' });
  const property = fc.property(dags, fc.constantFrom('none', 'pod', 'container'), fc.nat(), (picks, fusion, pick) => {
    const parents = picks.map((own, at) => [
      `t${at}`,
      at ? [...new Set(own.map((one) => `t${one % Math.min(at, 6)}`))] : [],
    ]);
    const shown = `t${pick % picks.length}`;
    const { blocks, edges } = fold(graph(Object.fromEntries(parents), { fusion }), { open: new Set(), shown: [shown] });
    const boxes = boxesOf(blocks);
    assert.deepEqual(boxes.flatMap(({ tasks }) => tasks).sort(), names(picks.length).sort());
    const ids = blocks.flatMap(({ id, items }) => [id, ...items.map((item) => item.id)]);
    assert.ok(ids.includes(shown));
    for (const { from, to } of edges) assert.ok(ids.indexOf(from) < ids.indexOf(to));
    const groups = blocks.map(({ id, items }) => ({
      id,
      width: 9,
      nodes: items.map((item) => ({ id: item.id, width: 9, height: 9 })),
    }));
    for (const { path } of layout(groups, edges).edges) assert.doesNotMatch(path, /NaN/);
  });
  fc.assert(property, { seed: 1, numRuns: 25 });
});

test('an edge stops at a stage whose tasks lie side by side', () => {
  const drawn = graph(
    {},
    {
      fusion: 'container',
      tasks: [
        { name: 'start', fusion: 'none' },
        { name: 'a', dependsOn: ['start'] },
        { name: 'b', dependsOn: ['start'] },
        { name: 'z', dependsOn: ['a', 'b'] },
      ],
    },
  );
  const { edges } = fold(drawn, { open: 'all', shown: [] });
  assert.deepEqual(
    edges.map(({ from, to, count }) => `${from} ${to} ${count}`),
    ['start stage:1 2', 'a z 1', 'b z 1'],
  );
});

test('finally tasks are drawn after the sinks', () => {
  const { edges } = graph({ a: [], b: [] }, { finally: [{ name: 'tidy' }] });
  assert.deepEqual(
    edges.map(({ from, to, kind }) => `${from} ${to} ${kind}`),
    ['a tidy finally', 'b tidy finally'],
  );
});

const shortly = (task: object) =>
  spansOf({ name: 'a', phase: 'Running', ...task }, 100).map(({ kind, from, to }) => `${kind} ${from}-${to}`);

test('a task waits before its start and between its attempts', () => {
  const ran = [
    [5, 10],
    [20, null],
  ];
  assert.deepEqual(shortly({ readyAt: 0, ran }), ['waiting 0-5', 'running 5-10', 'waiting 10-20', 'running 20-100']);
  assert.deepEqual(shortly({ readyAt: 5, ran: [[5, 10]] }), ['running 5-10', 'waiting 10-100']);
  assert.deepEqual(shortly({ phase: 'Pending', readyAt: 40 }), ['waiting 40-100']);
  assert.deepEqual(shortly({ readyAt: 7, startedAt: 5, finishedAt: 9 }), ['running 5-9']);
  assert.deepEqual(shortly({ phase: 'Skipped', readyAt: 1, finishedAt: 2 }), []);
});

const ranFor = (times: Record<string, number[]>) =>
  new Map(Object.entries(times).map(([name, [from, to]]) => [name, [{ kind: 'running' as const, from, to }]]));

test('the critical path takes the slower branch, and passes through a task that never ran', () => {
  const diamond = graph(
    { a: [], slow: ['a'], quick: ['a'], skipped: ['slow', 'quick'], z: ['skipped'] },
    { fusion: 'none' },
  );
  const spans = ranFor({ a: [0, 1], slow: [1, 9], quick: [1, 2], z: [9, 10] });
  assert.deepEqual(criticalPath(diamond, spans), ['a', 'slow', 'z']);
});

test("the critical path counts a wait for the task before it in a pod, but not for that stage's other parents", () => {
  const stages = [['other'], ['a', 'b', 'z']].map((tasks) => ({ note: '', tasks }));
  const edges = ['other', 'a', 'b'].map((from) => ({ from, to: 'z', kind: 'narrow' as const }));
  const spans = ranFor({ other: [0, 1], a: [2, 50], b: [50, 52], z: [52, 53] });
  assert.deepEqual(criticalPath({ tasks: [], stages, edges }, spans), ['a', 'b', 'z']);
});

test('along a path, shared time counts once, and a gap is a wait', () => {
  assert.equal(timeIn(along(['a', 'b'], ranFor({ a: [0, 1], b: [4, 5] })), 'waiting'), 3);
  assert.equal(timeIn(along(['a', 'b'], ranFor({ a: [0, 10], b: [4, 12] })), 'running'), 12);
});

test('an axis has round marks, and few of them at any length', () => {
  assert.deepEqual(ticks(54_000, 4), [0, 15_000, 30_000, 45_000]);
  assert.ok(ticks(400 * 86_400_000, 8).length <= 9);
});

test('100,000 partitions fold into 100 cells, and the one that failed shows', () => {
  const phases = partitionPhases({
    phase: 'Running',
    partitions: { total: 100_000, succeeded: '0-77776', failed: '77777' },
  });
  const cells = cellsOf(phases, { from: 0, to: 100_000 });
  assert.equal(cells.length, 100);
  assert.deepEqual(cells[77], { from: 77_000, to: 78_000, counts: { Succeeded: 777, Failed: 1, Pending: 222 } });
  assert.deepEqual(countPartitions({ phase: 'Skipped', partitions: { total: 3 } }), { Skipped: 3 });
});

test('a link leads back to its place, and any other address to the runs', () => {
  const route = {
    page: 'run',
    namespace: 'n',
    name: 'r.1',
    task: 't',
    view: 'graph',
    partition: 0,
    attempt: 2,
  } as const;
  assert.deepEqual(parseRoute(href(route)), route);
  assert.deepEqual(parseRoute(href({ page: 'runs', schedule: 'n/s' })), { page: 'runs', schedule: 'n/s' });
  for (const hash of ['', '#', '#/%', '#/runs/n']) assert.equal(parseRoute(hash).page, 'runs');
});
