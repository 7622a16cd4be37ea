import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { before, describe, test } from 'node:test';
import { loadBareImage, loadEntrypointImage, useNamespace } from './harness/index.ts';
import { chain, outcomes, MAIN_FUSIONS } from './scenes/board.ts';

const ns = useNamespace('containers');

const AWKWARD = `$$ $$$ $(HOME) $$(HOME) $(DAGJOB_TASK) \${X} {{ x }} \`id\` \\n "q" 'q' %s\t é 日本 🙂 \r trailing `;
const md5 = (text: string) => createHash('md5').update(text).digest('hex');
const hashing = (text: string) => `md5sum > "$DAGJOB_RESULT" <<'END'\n${text}\nEND\n`;
const results = ({ status }: any) =>
  Object.fromEntries(Object.entries<any>(status.tasks).map(([name, { result }]) => [name, result]));

describe("a task's container", { concurrency: true }, () => {
  let bare: string;
  let entrypoint: string;
  before(async () => {
    bare = await loadBareImage();
    entrypoint = await loadEntrypointImage();
  });

  for (const fusion of MAIN_FUSIONS) {
    test(`gets its script, config and inputs byte for byte (fusion: ${fusion})`, async () => {
      const large = `${AWKWARD}\n`.repeat(3000);
      const config = { text: AWKWARD, list: [1, 0.5, null, { deep: true }] };
      const run = await ns.run(
        `bytes-${fusion}`,
        {
          fusion,
          parameters: { text: AWKWARD },
          tasks: chain(
            { name: 'inline', script: hashing(AWKWARD) },
            { name: 'large', script: hashing(large) },
            { name: 'shebang', script: `#!/bin/sh\nfalse\n${hashing(AWKWARD)}` },
            { name: 'awk', script: '#!/bin/awk -f\nBEGIN { print "$$(A)" 6 * 7 > ENVIRON["DAGJOB_RESULT"] }' },
            { name: 'config', config, script: 'cat "$DAGJOB_CONFIG" > "$DAGJOB_RESULT"' },
            {
              name: 'input',
              inputs: { TEXT: 'params.text' },
              command: ['sh', '-c', 'printf "%s|%s" "$TEXT" "$0" > "$DAGJOB_RESULT"'],
              args: ['$(TEXT)'],
            },
            { name: 'Own_Name', script: 'echo $DAGJOB_RUN $DAGJOB_TASK $DAGJOB_ATTEMPT > "$DAGJOB_RESULT"' },
          ),
        },
        'Succeeded',
      );
      const { config: seenConfig, ...seen } = results(run);
      assert.deepEqual(JSON.parse(seenConfig), config);
      assert.deepEqual(seen, {
        inline: `${md5(`${AWKWARD}\n`)}  -`,
        large: `${md5(`${large}\n`)}  -`,
        shebang: `${md5(`${AWKWARD}\n`)}  -`,
        awk: '$$(A)42',
        input: `${AWKWARD}|${AWKWARD}`,
        Own_Name: `bytes-${fusion} Own_Name 1`,
      });
    });

    test(`runs an image's own entrypoint, and an image with no shell (fusion: ${fusion})`, async () => {
      const securityContext = { runAsUser: 1234, readOnlyRootFilesystem: true };
      const tasks = chain(
        { name: 'plain', image: entrypoint },
        { name: 'args', image: entrypoint, args: ['one two', 'three'] },
        { name: 'bare', image: bare, command: ['/echo', 'no shell here'], securityContext },
      );
      const run = await ns.run(`images-${fusion}`, { fusion, tasks }, 'Succeeded');
      assert.deepEqual(results(run), {
        plain: 'entrypoint: default',
        args: 'entrypoint: one two three',
        bare: undefined,
      });
      assert.match((await ns.dagjob('logs', `images-${fusion}`, 'bare')).stdout, /^no shell here$/m);
    });

    test(`merges defaults, a preset and its own fields (fusion: ${fusion})`, async () => {
      const env = (values: object) => Object.entries(values).map(([name, value]) => ({ name, value }));
      const run = await ns.run(
        `presets-${fusion}`,
        {
          fusion,
          defaults: { script: 'echo "$A $B $C $PWD" > "$DAGJOB_RESULT"', env: env({ A: 'd', B: 'd', C: 'd' }) },
          presets: { special: { env: env({ B: 'p', C: 'p' }), workingDir: '/bin' } },
          tasks: chain({ name: 'plain' }, { name: 'special', preset: 'special', env: env({ C: 't' }) }),
        },
        'Succeeded',
      );
      assert.deepEqual(results(run), { plain: 'd d d /', special: 'd p t /bin' });
    });

    test(`fails at a script's first error, and names a command that cannot start (fusion: ${fusion})`, async () => {
      const tasks = [
        { name: 'stops', script: 'false\necho went on' },
        { name: 'missing', command: ['/no/such/program'] },
        { name: 'interpreter', script: '#!/no/such/interpreter\n' },
      ];
      const run = await ns.run(`errors-${fusion}`, { fusion, tasks }, 'Failed');
      const { stops, missing, interpreter } = run.status.tasks;
      assert.deepEqual([stops.exitCode, stops.message], [1, 'exited with code 1']);
      assert.equal(outcomes(run).missing, 'Failed/StartError');
      assert.match(missing.message, /\/no\/such\/program/);
      assert.match(interpreter.message, /\/no\/such\/interpreter/);
    });
  }
});
