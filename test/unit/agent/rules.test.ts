import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { commandOf } from '../../../src/agent/attempt/environment.ts';
import { AttemptLog, LONGEST_LINE } from '../../../src/agent/attempt/log.ts';
import { MemoryKills } from '../../../src/agent/attempt/memory-kills.ts';
import { descendants, parseProcessTable } from '../../../src/agent/launcher/process-table.ts';
import { splitter } from '../../../src/agent/splitter.ts';

test('references are expanded as the kubelet does', () => {
  const env = [
    { name: 'EARLY', value: '$(LATE) $(INPUT)' },
    { name: 'LATE', value: '$(FROM)' },
  ];
  const cases = {
    '$(EARLY)': '$(LATE) $$ $(FROM)',
    '$(LATE)$(LATE)': 'ff',
    '$$(LATE) $$$(LATE) $$': '$(LATE) $f $',
    '$(NONE) $() $(LATE $x $': '$(NONE) $() $(LATE $x $',
    '$(a$$b) $(toString) $(PATH)': '$(a$$b) $(toString) $(PATH)',
    '$(open $$': '$(open $',
  };
  const container = new Map(Object.entries({ FROM: 'f', PATH: '/bin' }));
  const task = { argv: Object.keys(cases), env, variables: {}, files: false };
  const command = commandOf(task, { partition: 0, number: 1, variables: { INPUT: '$$ $(FROM)' } }, '/a', container);
  assert.deepEqual(command.argv, Object.values(cases));
  assert.deepEqual([command.env.get('INPUT'), command.env.get('PATH')], ['$$ $(FROM)', '/bin']);
});

test('log lines are whole and prefixed however the output is chunked', () => {
  const chunks = fc.array(fc.string({ unit: fc.constantFrom('a', '\n', '\r', '\xff') }));
  const property = fc.property(chunks, (pieces) => {
    const log = new AttemptLog('> ');
    const written = [...pieces.flatMap((piece) => [...log.add(Buffer.from(piece, 'latin1'))]), ...log.flush()];
    const lines = pieces.join('').match(/[^\n]*\n|[^\n]+/g) ?? [];
    assert.equal(
      Buffer.concat(written).toString('latin1'),
      lines.map((line) => `> ${line.replace('\n', '')}\n`).join(''),
    );
  });
  fc.assert(property, { seed: 1 });
});

test('a line with no end is written before it grows large', () => {
  const log = new AttemptLog('');
  assert.equal([...log.add(Buffer.alloc(LONGEST_LINE - 1, 'x'))].length, 0);
  assert.equal([...log.add(Buffer.from('é'))][0].length, LONGEST_LINE + 2);
  assert.equal(Buffer.byteLength(log.tail()), 1024);
});

test('among several attempts, a kill for memory goes to the one that died of it', () => {
  const memory = new MemoryKills();
  const [early, victim, late] = [memory.start(2), memory.start(2), memory.start(3)];
  memory.end(late, 3, true);
  memory.end(early, 3, false);
  assert.deepEqual([memory.verdict(late, 3, true), memory.verdict(early, 3, false)], [undefined, 'crowded']);
  memory.end(victim, 3, true);
  assert.deepEqual([memory.verdict(victim, 3, true), memory.verdict(early, 3, false)], ['crowded', undefined]);
});

test("a process's name cannot hide its parent", () => {
  const rows = ['5 (init) S 1 5 5 0', '6 (a) S 1 1 ) S 5 6 6 0', '7 (x\ny) R 6 6 6 0', '8 (other) S 1 8 8 0'];
  const table = parseProcessTable(`cut: /proc/9/stat: No such file or directory\n${rows.join('\n')}\n`);
  assert.deepEqual([descendants(table, 5).map(({ pid }) => pid), table.vanished], [[6, 7], [9]]);
});

test('a stream is split however it is chunked, and only a piece that is too long is dropped', () => {
  const property = fc.property(fc.array(fc.string({ unit: fc.constantFrom('a', 'b', '\n') })), (chunks) => {
    const pieces: string[] = [];
    const add = splitter(10, 3, (piece) => pieces.push(piece.toString()));
    for (const chunk of chunks) add(Buffer.from(chunk));
    const whole = chunks.join('').split('\n').slice(0, -1);
    assert.deepEqual(
      pieces,
      whole.filter(({ length }) => length <= 3),
    );
  });
  fc.assert(property, { seed: 1 });
});
