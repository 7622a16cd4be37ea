import assert from 'node:assert/strict';
import { mkdtempSync, readFileSync, readdirSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, describe, test } from 'node:test';
import { KUBECTL, dagjob, output } from './harness/commands.ts';
import { dagJob, eventually, useNamespace } from './harness/index.ts';

const ns = useNamespace('cli');
const folder = mkdtempSync(join(tmpdir(), 'cli-'));
after(() => rmSync(folder, { recursive: true }));

/** The output of a command that must end with this code. */
async function exits(code: number, args: string[], ...documents: object[]) {
  const input = documents.map((document) => JSON.stringify(document)).join('\n');
  const outcome = await dagjob([...args, '-n', ns.name], { input });
  const said = outcome.stdout + outcome.stderr;
  assert.equal(outcome.code, code, `dagjob ${args.join(' ')}:\n${said}`);
  return said;
}
const ok = (...args: string[]) => exits(0, args);
const refused = (...args: string[]) => exits(1, args);
const json = async (...args: string[]) => JSON.parse(await ok(...args, '-o', 'json'));

describe('the CLI', { concurrency: 4 }, () => {
  test('runs a manifest, then shows its results, logs and files', async () => {
    const script =
      'echo "saw $DAGJOB_ITEM"; printf "$DAGJOB_ITEM" | tee "$DAGJOB_OUT/word" > "$DAGJOB_RESULT"; chmod +x "$DAGJOB_OUT/word"';
    const manifest = dagJob('words', {
      parameters: { words: ['none'] },
      tasks: [{ name: 'Each_Word', forEach: 'params.words', files: true, script }],
      outputs: { all: 'tasks.Each_Word.results' },
    });
    const args = ['run', '-', '-p', 'words=["a","b"]'];
    assert.match(
      await exits(0, args, manifest),
      /dagjob\/words created[^]*Each_Word Succeeded {2}2\/2[^]*all: \["a","b"\]/,
    );
    assert.match(await exits(0, args, manifest), /dagjob\/words unchanged[^]*Nothing ran/);

    const { byPartition } = (await json('get', 'words')).status.tasks.Each_Word;
    assert.deepEqual(
      byPartition.map(({ item, result }) => [item, result]),
      [
        ['a', 'a'],
        ['b', 'b'],
      ],
    );
    assert.match(await ok('list', '--phase', 'Succeeded'), /^words +Succeeded +1\/1 /m);
    assert.equal(await ok('logs', 'words'), '[Each_Word/0] saw a\n[Each_Word/1] saw b\n');
    assert.equal(await ok('logs', 'words', 'Each_Word', '--partition', '1'), 'saw b\n');
    // Completion gives up after 3 s, which a busy machine can take to start it.
    const completed = async () =>
      (await dagjob(['__complete', '-n', ns.name, 'logs', 'words', 'E'])).stdout || undefined;
    assert.equal(await eventually(completed), 'Each_Word\n');

    const to = join(folder, 'words');
    assert.match(await ok('files', 'words', 'Each_Word', '--to', to), /^2 files/);
    assert.deepEqual(readdirSync(to), ['0', '1']);
    assert.equal(readFileSync(join(to, '1/word'), 'utf8'), 'b');
    assert.ok(statSync(join(to, '1/word')).mode & 0o100);
    assert.match(await refused('files', 'words', 'Each_Word', '--to', to), /not empty/);
    assert.match(await refused('retry', 'words'), /has succeeded.*--from/);
    assert.match(await refused('cancel', 'words'), /nothing to cancel/);
  });

  for (const fusion of ['pod', 'container']) {
    test(`explains a failure and retries it, with fusion: ${fusion}`, async () => {
      const name = `flaky-${fusion}`;
      const tasks = [
        { name: 'first', script: 'echo one; echo; echo three' },
        { name: 'second', dependsOn: ['first'], script: 'echo "try $DAGJOB_ATTEMPT"; test "$DAGJOB_ATTEMPT" = 2' },
        { name: 'third', dependsOn: ['second'], script: 'echo last' },
      ];
      assert.match(await exits(1, ['run', '-'], dagJob(name, { fusion, tasks })), /second failed: Error[^]*try 1/);
      assert.match(await ok('why', name, 'third'), /^third was skipped because of second, which failed/);
      assert.match(await ok('retry', name, '--dry-run'), /would run 2 tasks again\n {2}second\n {2}third\n$/);
      assert.equal(await ok('logs', name, 'first'), 'one\n\nthree\n');
      assert.equal(await ok('logs', name, 'first', '--tail', '1'), 'three\n');

      await ok('retry', name);
      const [followed] = await Promise.all([ok('logs', name, 'third', '-f'), ok('wait', name)]);
      assert.equal(followed, 'last\n');
      assert.equal(await ok('logs', name, 'second'), 'try 2\n');
      assert.equal(await ok('logs', name, 'second', '--attempt', '1'), 'try 1\n');
      assert.match(await ok('why', name, 'second'), /^second succeeded\. It ran again: .* Attempt 1 ended with Error/);
      const { metadata, status } = await json('get', name);
      assert.deepEqual([metadata.generation, status.tasks.first.attempts], [1, 1]);
    });
  }

  test('submits a template, and controls the run through annotations alone', async () => {
    const { spec } = dagJob('gate', {
      requiredParameters: ['who'],
      tasks: [{ name: 'ship', approval: {}, script: 'true' }],
    });
    await ns.apply({ ...dagJob('gate', {}), kind: 'DagTemplate', spec });
    assert.match(await refused('submit', '--from', 'gate'), /parameters.who: is required/);
    const name = (await ok('submit', '--from', 'gate', '-p', 'who=me')).trim().split('/')[1];
    const asks = () => ns.waitFor(name, ({ status }) => status.tasks?.ship?.approvalToken);
    await asks();
    assert.match(await refused('retry', name), /has not finished/);
    assert.match(await exits(124, ['wait', name, '--timeout', '300ms']), /Timed out/);

    await ok('suspend', name);
    await ns.waitFor(name, ({ status }) => status.phase === 'Suspended');
    await ok('resume', name);
    await ok('reject', name, '--note', 'not today');
    assert.match(await refused('wait', name), /Failed.*not today/);
    assert.match(await refused('approve', name, 'ship'), /not waiting for approval/);

    await ok('retry', name);
    await asks();
    await ok('cancel', name);
    assert.match(await refused('watch', name), /Cancelled/);
    await ok('retry', name);
    await asks();
    await ok('approve', name);
    await ok('wait', name);
    assert.equal((await ns.get('dagjob', name)).metadata.generation, 1);
  });

  test('runs what is in the file, even over what kubectl applied before', async () => {
    const tasks = ['a', 'b'].map((name) => ({ name, script: 'true' }));
    const before = dagJob('edited', { suspend: true, tasks, edges: [{ from: 'a', to: 'b' }] });
    await output(KUBECTL, ['-n', ns.name, 'apply', '-f', '-'], { input: JSON.stringify(before) });
    await exits(0, ['run', '-', '--no-wait'], dagJob('edited', { tasks }));
    const { spec } = await ns.get('dagjob', 'edited');
    assert.deepEqual([spec.edges, spec.suspend], [undefined, true]);
    assert.match(await refused('resume', 'edited'), /spec.suspend/);
  });

  test('applies a template with its run, under a generated name', async () => {
    const template = { ...dagJob('skip', { tasks: [{ name: 'a', when: 'false' }] }), kind: 'DagTemplate' };
    const run = { ...dagJob('', { templateRef: { name: 'skip' } }), metadata: { generateName: 'skip-' } };
    assert.match(
      await exits(0, ['run', '-'], run, template),
      /^dagtemplate\/skip created\ndagjob\/skip-\w+ created\n[^]*a Skipped/,
    );
  });
});
