import assert from 'node:assert/strict';
import { hash } from 'node:crypto';
import { describe, test } from 'node:test';
import { chain, outcomes, MAIN_FUSIONS, task, useBoard } from './scenes/board.ts';
import { byPartition, fullStatus, FUSIONS, printing } from './scenes/data.ts';

const board = useBoard('values');
const { ns } = board;

const TEXT = [
  '\uFEFF $(HOME) $$ $$(PATH) $HOME `id` ${x} {{y}} %s',
  `'single' "double" \\n \\ <a&b> \u0001\u001B[0m\u2028`,
  'é e\u0301 😀\tCRLF\r\nCR\r trailing \n\n',
].join('\n');
/** With characters that the API server takes only as escapes, so an expression adds them. */
const AWKWARD = `${TEXT}\u007F\u0085\uFFFF\n`;
const KIB = 1024;
const md5 = (text: string) => hash('md5', text);
const bytes = (count: number) => `head -c ${count} /dev/zero | tr '\\0' x`;

describe('values', { concurrency: 6 }, () => {
  for (const fusion of MAIN_FUSIONS) {
    test(`a value arrives byte for byte as an input, a result, an item and an argument (fusion: ${fusion})`, async () => {
      const items = [AWKWARD, '', '007', { b: [1.5, null], a: true }];
      const { status } = await ns.run(
        `bytes-${fusion}`,
        {
          fusion,
          parameters: { text: TEXT, rest: items.slice(1) },
          tasks: [
            printing('echo', `printf '%s\\n' "$TEXT"`, {
              inputs: { TEXT: String.raw`params.text + "\u007F\u0085\uFFFF\n"` },
            }),
            {
              name: 'sum',
              dependsOn: ['echo'],
              forEach: '[dyn(tasks.echo.result)] + params.rest',
              inputs: { COPY: 'item' },
              command: [
                'sh',
                '-c',
                'for text in "$DAGJOB_ITEM" "$1"; do printf %s "$text" | md5sum; done > "$DAGJOB_RESULT"',
              ],
              args: ['sh', '$(COPY)'],
            },
          ],
          outputs: { text: 'tasks.echo.result', sums: 'tasks.sum.results' },
        },
        'Succeeded',
      );
      assert.equal(status.outputs.text, AWKWARD);
      const texts = [AWKWARD, '', '007', '{"a":true,"b":[1.5,null]}'];
      assert.deepEqual(
        JSON.parse(status.outputs.sums),
        texts.map((text) => `${md5(text)}  -\n${md5(text)}  -`),
      );
    });
  }

  test('an input that cannot be a variable fails its task by name, and the largest that can arrives', async () => {
    const taking = (name: string, expression: string) =>
      printing(name, 'echo ${#VALUE}', { inputs: { FINE: '"fine"', VALUE: expression } });
    const { status } = await ns.run(
      'inputs',
      {
        parameters: { holes: [null], largest: 'x'.repeat(128 * KIB - 'VALUE='.length - 1) },
        tasks: [
          taking('null', 'params.holes[0]'),
          taking('zero', '"a\\u0000b"'),
          taking('over', 'params.largest + "x"'),
          taking('largest', 'params.largest'),
          taking('faulty', 'params.holes[7]'),
        ],
      },
      'Failed',
    );
    assert.deepEqual(outcomes({ status }), {
      null: 'Failed/InputInvalid',
      zero: 'Failed/InputInvalid',
      over: 'Failed/InputInvalid',
      largest: 'Succeeded',
      faulty: 'Failed/ExpressionFailed',
    });
    assert.match(status.tasks.null.message, /^VALUE is null/);
    assert.match(status.tasks.zero.message, /^VALUE holds a zero byte/);
    assert.match(status.tasks.over.message, /^VALUE is 131073 bytes.* 131072/);
    assert.match(status.tasks.faulty.message, /inputs\.VALUE/);
    assert.equal(status.tasks.largest.result, '131065');
  });

  for (const fusion of FUSIONS) {
    test(`a result that is read arrives whole up to its limit, and fails past it (fusion: ${fusion})`, async () => {
      const name = `limits-${fusion}`;
      const tasks = chain(
        printing('fits', bytes(4095)),
        printing('unread', bytes(5000)),
        printing('largest', bytes(KIB * KIB), { resultLimit: '1Mi' }),
        printing('over', bytes(4096)),
        printing('after', 'echo ran'),
      );
      const read = '[size(tasks.fits.result), size(tasks.largest.result), tasks.over.result == null]';
      const sizes = printing('sizes', 'echo "$READ"', { inputs: { READ: read } });
      await ns.run(name, { fusion, tasks, finally: [sizes] }, 'Failed');
      const status = await fullStatus(ns, name);
      assert.deepEqual(outcomes({ status }), {
        fits: 'Succeeded',
        unread: 'Succeeded',
        largest: 'Succeeded',
        over: 'Failed/ResultTooLarge',
        after: 'Skipped/UpstreamFailed',
        sizes: 'Succeeded',
      });
      assert.equal(status.tasks.sizes.result, '[4095,1048576,true]');
      assert.match(status.tasks.over.message, /4096 bytes.* 4095/);
      assert.deepEqual([status.tasks.unread.result, status.tasks.unread.resultCut], [undefined, true]);
    });
  }

  for (const fusion of MAIN_FUSIONS) {
    test(`results keep their places, whatever became of each partition (fusion: ${fusion})`, async () => {
      const name = `places-${fusion}`;
      const forEach = ['echo one', ':', 'echo', 'echo lost; exit 1', 'skip', "printf 'a\\377'", "printf 'a\\0b'"];
      const { status } = await ns.run(
        name,
        {
          fusion,
          tasks: [printing('each', 'eval "$DAGJOB_ITEM"', { forEach, when: 'item != "skip"', tolerateFailures: 2 })],
          outputs: { results: 'tasks.each.results', phases: 'tasks.each.phases.join(" ")' },
        },
        'Succeeded',
      );
      assert.deepEqual(JSON.parse(status.outputs.results), ['one', null, '', null, null, null, 'a\0b']);
      assert.equal(status.outputs.phases, 'Succeeded Succeeded Succeeded Failed Skipped Failed Succeeded');
      assert.equal((await fullStatus(ns, name)).tasks.each.byPartition[5].reason, 'ResultNotText');
    });
  }

  test('`forEach` over nothing succeeds; over text or too many items it fails before any pod', async () => {
    const each = (name: string, forEach: string) => ({ name, dependsOn: ['list'], forEach, script: 'exit 1' });
    const run = await ns.run(
      'lists',
      {
        tasks: [
          printing('list', 'seq 100001'),
          each('many', 'lines(tasks.list.result)'),
          each('text', 'dyn(tasks.list.result)'),
          { ...each('nothing', 'lines(tasks.list.result).filter(line, line == "none")'), files: true },
          { name: 'narrow', files: true, script: 'exit 1' },
          printing('next', 'echo "$RESULTS" $(ls "$DAGJOB_IN/narrow" || echo missing)', {
            dependsOn: ['narrow'],
            inputs: { RESULTS: 'tasks.narrow.results' },
          }),
        ],
        edges: [{ from: 'nothing', to: 'narrow', type: 'narrow' }],
      },
      'Failed',
    );
    assert.deepEqual(outcomes(run), {
      list: 'Succeeded',
      many: 'Failed/TooManyPartitions',
      text: 'Failed/ExpressionFailed',
      nothing: 'Succeeded',
      narrow: 'Succeeded',
      next: 'Succeeded',
    });
    const { many, text, next } = run.status.tasks;
    assert.match(many.message, /100001 items.* 100000/);
    assert.match(text.message, /forEach: gave text, not a list/);
    assert.equal(next.result, '[]');
    assert.equal((await ns.podsOf(run)).length, 2);
  });

  for (const fusion of FUSIONS) {
    test(`across a narrow edge, a partition does not wait for the others (fusion: ${fusion})`, async () => {
      const run = await board.start(`narrow-${fusion}`, {
        fusion,
        tasks: [task('a', '[ "$DAGJOB_PARTITION" = 1 ] || hold', { partitions: 2, parallelism: 2 }), task('b')],
        edges: [{ from: 'a', to: 'b', type: 'narrow' }],
      });
      const { status } = await run.until(({ tasks }) => tasks?.b.partitions?.succeeded && tasks.a.partitions.running);
      assert.deepEqual(status.tasks.a.partitions, { total: 2, running: '0', succeeded: '1' });
      assert.equal(status.tasks.b.partitions.succeeded, '1');
      run.open('a');
      await run.ends('Succeeded');
    });
  }

  for (const fusion of MAIN_FUSIONS) {
    test(`a retry submits only the partitions that are missing (fusion: ${fusion})`, async () => {
      const name = `missing-${fusion}`;
      const script = 'case "$DAGJOB_PARTITION" in 1) [ "$DAGJOB_ATTEMPT" = 2 ] ;; 2) is_open ;; esac';
      const run = await board.start(name, {
        fusion,
        tasks: [task('a', `${script}\necho "p$DAGJOB_PARTITION" > "$DAGJOB_RESULT"`, { partitions: 3, retries: 1 })],
      });
      const { a } = (await run.ends('Failed')).status.tasks;
      assert.deepEqual([a.reason, a.partitions], ['PartitionsFailed', { total: 3, succeeded: '0-1', failed: '2' }]);
      run.open('a');
      await run.retry();
      await run.ends('Succeeded');
      const starts = [0, 1, 2].map((at) => run.marks('start').filter(({ partition }) => partition === at).length);
      assert.deepEqual(starts, [1, 2, 3]);
      assert.deepEqual(byPartition((await fullStatus(ns, name)).tasks.a, 'result'), ['p0', 'p1', 'p2']);
    });
  }

  test('`preferNodes` steers each partition, and a node that is not there holds nothing up', async () => {
    const forEach = [['node1'], ['gone', 'Not a node!']];
    const run = await ns.run(
      'nodes',
      { tasks: [{ name: 'a', forEach, preferNodes: 'item', script: ':' }] },
      'Succeeded',
    );
    const preferred = (await ns.podsOf(run)).map(({ spec }) => [
      spec.containers[0].env.find(({ name }: any) => name === 'DAGJOB_PARTITION').value,
      spec.affinity.nodeAffinity.preferredDuringSchedulingIgnoredDuringExecution[0].preference.matchFields[0].values,
    ]);
    assert.deepEqual(Object.fromEntries(preferred), { 0: ['node1'], 1: ['gone'] });
  });
});
