// What a child gets from its parent, and what it does not, whichever pods they run in.
import assert from 'node:assert/strict';
import { existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { before, describe, test } from 'node:test';
import { loadStockImages, stockImage } from './harness/index.ts';
import { chain, evict, outcomes, task, useBoard } from './scenes/board.ts';
import { fullStatus, FUSIONS, printing } from './scenes/data.ts';
import { inForm, inLine, placed, WAYS } from './scenes/ways.ts';

const board = useBoard('handover');
const { ns } = board;
const making = (script: string, name = 'make') => ({ name, files: true, script });

describe('from parent to child', { concurrency: 8 }, () => {
  before(() => loadStockImages('own-user', 'sh-entrypoint'));

  for (const fusion of FUSIONS) {
    test(`files outlast a child's failure, eviction and retry, so the parent runs once (fusion: ${fusion})`, async () => {
      const queue = `queue-${fusion}`;
      mkdirSync(join(board.folder, queue));
      for (const message of ['a', 'b', 'c']) writeFileSync(join(board.folder, queue, message), message);
      const take = task('take', `find /board/${queue} -type f -exec mv {} "$DAGJOB_OUT" ';'`, { files: true });
      const script = `case $DAGJOB_ATTEMPT in 1 | 3) exit 1 ;; 2) hold ;; esac
        ls "$DAGJOB_IN/take" | wc -l > "$DAGJOB_RESULT"`;
      const run = await board.start(queue, inLine(fusion, take, task('count', script, { retries: 1 })));
      await evict(ns, await run.holding('count'));
      await run.ends('Failed');
      await run.retry();
      const { count } = (await run.ends('Succeeded')).status.tasks;
      assert.deepEqual([count.result, run.starts], ['3', 'take count count count count']);
    });
  }

  for (const way of WAYS) {
    test(`a link to a full path in $DAGJOB_OUT leads to the parent's file (${way})`, async () => {
      const make = making(`cd "$DAGJOB_OUT"; mkdir deep; echo parent > v1
        ln -s "$DAGJOB_OUT/v1" latest; ln -s "$DAGJOB_OUT" deep/top`);
      const read = 'echo child > "$DAGJOB_OUT/v1"; cd "$DAGJOB_IN/make"; cat latest deep/top/v1';
      const run = await ns.run(`link-${way}`, inLine(way, make, printing('take', read, { files: true })), 'Succeeded');
      assert.equal(run.status.tasks.take.result, 'parent\nparent');
    });

    test(`a private file of a user that only the image names is passed on (${way})`, async () => {
      const make = making(
        'umask 077; mkdir "$DAGJOB_OUT/own"; id -u > "$DAGJOB_OUT/own/f"; echo hi > "$DAGJOB_RESULT"',
      );
      const defaults = { image: stockImage('own-user'), securityContext: { runAsNonRoot: true } };
      const spec = { ...inLine(way, make, printing('take', 'id -u; cat "$DAGJOB_IN/make/own/f"')), defaults };
      const { tasks } = (await ns.run(`private-${way}`, spec, 'Succeeded')).status;
      assert.deepEqual([tasks.make.result, tasks.take.result], ['hi', '1234\n1234']);
    });
  }

  for (const way of ['pod', 'pure', 'container']) {
    test(`a link into $DAGJOB_IN fails the task that leaves it (${way})`, async () => {
      const tasks = [
        making('echo data > "$DAGJOB_OUT/f"'),
        making('ln -s "$DAGJOB_IN/make/f" "$DAGJOB_OUT/borrowed"', 'link'),
        printing('take', 'cat "$DAGJOB_IN/link/borrowed"'),
      ];
      const run = await ns.run(`borrowed-${way}`, inLine(way, ...tasks), 'Failed');
      assert.deepEqual(outcomes(run), {
        make: 'Succeeded',
        link: 'Failed/FilesInvalid',
        take: 'Skipped/UpstreamFailed',
      });
      assert.match(run.status.tasks.link.message, /borrowed/);
    });

    test(`results of 3,500 bytes that nothing reads are kept (${way})`, async () => {
      // The first has a bare container by default, and the others an agent.
      const tasks = ['a', 'b', 'c', 'd'].map((name) =>
        printing(name, `yes ${name} | tr -d '\\n' | head -c 3500`, { files: name === 'b' || name === 'd' }),
      );
      await ns.run(`unread-${way}`, inLine(way, ...tasks), 'Succeeded');
      for (const [name, { result }] of Object.entries<any>((await fullStatus(ns, `unread-${way}`)).tasks))
        assert.ok(result === name.repeat(3500), `${name} has ${result?.length ?? 'no'} bytes`);
    });
  }

  for (const way of ['pod', 'container']) {
    test(`a sparse file takes no more room than its data (${way})`, async () => {
      const make = making('cd "$DAGJOB_OUT"; echo head > f; truncate -s 100M f; echo tail >> f');
      const take = printing(
        'take',
        'cd "$DAGJOB_IN/make"; stat -c %s f; head -n 1 f; tail -c 5 f; du -m f | awk \'{ print $1 < 20 }\'',
      );
      const storage = { volume: { template: { storageClassName: 'sized', size: '20Mi' } } };
      const spec = { fusion: way, storage, tasks: [make, take], edges: [{ from: 'make', to: 'take', type: 'wide' }] };
      const run = await ns.run(`sparse-${way}`, spec, 'Succeeded');
      assert.equal(run.status.tasks.take.result, `${100 * 2 ** 20 + 5}\nhead\ntail\n1`);
    });
  }

  for (const place of ['files', 'pure', 'container']) {
    // The kubelet takes up to a minute to measure a pod and evict it, so the task measures what it would.
    test(`what DagJob puts in a pod leaves the task its ephemeral storage (${place})`, async () => {
      const defaults = { resources: { limits: { 'ephemeral-storage': '100Mi' } } };
      const spec = { ...placed(place, printing('measure', 'du -sm /dagjob | cut -f 1')), defaults };
      const { result } = (await ns.run(`room-${place}`, spec, 'Succeeded')).status.tasks.measure;
      assert.ok(Number(result) <= 10, `${result} MiB`);
    });
  }

  for (const edge of ['plain', 'narrow']) {
    test(`by default a child finds nothing that its parent left in scratch space (a ${edge} edge)`, async () => {
      const script = 'for folder in /dev/shm /tmp /scratch; do ls -A $folder; touch $folder/left; done; echo looked';
      const tasks = [printing('a', script, { files: edge === 'narrow' }), printing('b', script)];
      const defaults = {
        pod: { volumes: [{ name: 'scratch', emptyDir: {} }] },
        volumeMounts: [{ name: 'scratch', mountPath: '/scratch' }],
      };
      const spec = edge === 'narrow' ? inLine('pod', ...tasks) : { tasks: chain(...tasks) };
      const run = await ns.run(`scratch-${edge}`, { ...spec, defaults }, 'Succeeded');
      assert.equal(run.status.tasks.b.result, 'looked');
    });
  }

  for (const way of ['pod', 'pure', 'container']) {
    test(`\`subPathExpr\` is worked out from each task's and partition's own variables (${way})`, async () => {
      const folder = `sub-${way}`;
      const writing = (name: string) => ({
        name,
        script: 'touch "/own/$DAGJOB_TASK"',
        env: [{ name: 'DIR', value: `${folder}/${name}` }],
      });
      const volumeMounts = [{ name: 'board', mountPath: '/own', subPathExpr: '$(DIR)-$(DAGJOB_PARTITION)' }];
      const spec = inLine(way, { ...writing('a'), partitions: 2 }, writing('b'));
      await (await board.start(folder, { ...spec, defaults: { volumeMounts, startTimeout: '30s' } })).ends('Succeeded');
      const expected = ['a-0', 'a-1', 'b-0', 'b-1'];
      assert.deepEqual(readdirSync(join(board.folder, folder)).sort(), expected);
      for (const own of expected) assert.ok(existsSync(join(board.folder, folder, own, own[0])), own);
    });
  }

  test('a script, a command and an entrypoint each take files and pass them on', async () => {
    const passing = (form: string, parent: string) =>
      inForm(
        form,
        making(`{ cat "$DAGJOB_IN/${parent}/f"; echo ${form}; } | tee "$DAGJOB_OUT/f" > "$DAGJOB_RESULT"`, form),
      );
    const tasks = [
      making('echo make > "$DAGJOB_OUT/f"'),
      passing('entrypoint', 'make'),
      passing('command', 'entrypoint'),
      passing('script', 'command'),
    ];
    const run = await ns.run('forms', inLine('pure', ...tasks), 'Succeeded');
    assert.equal(run.status.tasks.script.result, 'make\nentrypoint\ncommand\nscript');
  });
});
