import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { drawDot } from '../../../src/draw/dot.ts';
import { type Box, layout } from '../../../src/draw/layout.ts';
import { drawMermaid } from '../../../src/draw/mermaid.ts';
import { drawSvg } from '../../../src/draw/svg.ts';
import { drawTerminal } from '../../../src/draw/terminal.ts';
import { compile } from '../../../src/plan/compile.ts';

function planOf(tasks: object[], rest: object = {}) {
  const { plan, errors } = compile({ defaults: { image: 'busybox' }, tasks, ...rest });
  assert.equal(errors, undefined);
  return plan!;
}

const plain = { strong: (text: string) => text, faint: (text: string) => text };

test('rails join a diamond, and every cut is explained', () => {
  const plan = planOf(
    [
      { name: 'a' },
      { name: 'b', dependsOn: ['a'] },
      { name: 'c', dependsOn: ['a'] },
      { name: 'd', dependsOn: ['b', 'c'], pure: true, script: 'x' },
      { name: 'e', script: 'x' },
    ],
    { edges: [{ from: 'd', to: 'e', type: 'narrow' }] },
  );
  const lines = drawTerminal(plan, plain);
  assert.deepEqual(
    lines.filter((line) => line.includes('●')),
    ['●   a', '├─● b', '● │ c', '●─╯ e'],
  );
  assert.ok(lines.some((line) => line.endsWith('d → e')));
  for (const { cut } of plan.tasks.flatMap((task) => task.parents)) assert.ok(lines.join('\n').includes(cut ?? ''));
});

test('a title stays text in every format', () => {
  const plan = planOf([{ name: 'end', displayName: '<script>"]\\N &amp; `x`\x1b[2J\n' }]);
  assert.match(drawSvg(plan, '</title>'), /&#60;script&#62;&#34;\]\\N &#38;amp;/);
  assert.equal(drawSvg(plan, '</title>').split('</title>').length, 2);
  assert.match(drawMermaid(plan), /t0\["#60;script#62;#34;#93;#92;N #38;amp#59; #96;x#96; #91;2J "\]/);
  assert.ok(drawDot(plan, 'x').includes('[label="<script>\\"]\\\\N &amp;amp; `x` [2J "]'));
  assert.ok(!drawTerminal(plan, plain).join('').includes('\x1b'));
});

test('stages do not overlap, hold their tasks, and come after their parents', () => {
  const apart = (a: Box, b: Box) =>
    a.x + a.width <= b.x || b.x + b.width <= a.x || a.y + a.height <= b.y || b.y + b.height <= a.y;
  const graphs = fc.array(fc.array(fc.nat(), { maxLength: 2 }), { minLength: 1, maxLength: 10 });
  const property = fc.property(graphs, fc.constantFrom('pod', 'container'), (picks, fusion) => {
    const name = (index: number) => (index === 0 ? 'constructor' : `t${index}`);
    const tasks = picks.map((some, at) => ({
      name: name(at),
      dependsOn: at ? [...new Set(some.map((n) => name(n % at)))] : [],
    }));
    const plan = planOf(tasks, { fusion });
    const drawing = layout(
      plan.stages.map((stage) => ({
        id: stage.name,
        width: 50,
        nodes: stage.tasks.map((task) => ({ id: task.name, width: 80, height: 30 })),
      })),
      plan.tasks.flatMap((task) => task.parents.map(({ from }) => ({ from: from.name, to: task.name }))),
    );
    for (const boxes of [drawing.groups, drawing.nodes]) {
      for (const a of boxes.values()) for (const b of boxes.values()) assert.ok(a === b || apart(a, b));
    }
    for (const stage of plan.stages) {
      const box = drawing.groups.get(stage.name)!;
      assert.ok(box.x + box.width <= drawing.width && box.y + box.height <= drawing.height);
      for (const parent of stage.parents) assert.ok(drawing.groups.get(parent.name)!.x < box.x);
      for (const task of stage.tasks) {
        const { x, y, width, height } = drawing.nodes.get(task.name)!;
        assert.ok(x > box.x && y > box.y && x + width < box.x + box.width && y + height < box.y + box.height);
      }
    }
  });
  fc.assert(property, { seed: 1, numRuns: 30 });
});

test('a graph too deep for dagre is still drawn', () => {
  const tasks = Array.from({ length: 3000 }, (_, at) => ({
    name: `t${at}`,
    dependsOn: at > 1 ? [`t${at - 1}`, `t${at - 2}`] : [],
  }));
  const svg = drawSvg(planOf(tasks), 'deep');
  assert.equal(svg.split('class="task"').length - 1, 3000);
  assert.doesNotMatch(svg, /NaN|undefined/);
});
