import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { describe, test } from 'node:test';
import { setTimeout } from 'node:timers/promises';
import { encodeFrame } from '../../../src/protocol/frames.ts';
import { sharedPod, until, type Work } from './pod.ts';
import { AWKWARD_TREE, make } from './trees.ts';

const notRoot = process.getuid!() !== 0;
const LOCAL = { kind: 'local', digest: true } as const;
const LIST = 'cd "$DAGJOB_IN/a"; find . -printf "%p %y %m %U %l\\n" | sort | cksum > "$DAGJOB_RESULT"';
const after = (file: string) => `until [ -e ${file} ]; do sleep 0.02; done`;
const from = (key: string, move: boolean) => ({ localInputs: [{ parent: 'a', key, move }] });
const attemptFolders = (work: string) => readdirSync(work).filter((name) => name.startsWith('attempt'));

describe('a shared pod', { concurrency: 3, timeout: 120_000 }, () => {
  test('runs attempts with their own variables and folders, and exits with 0 when closed', async (t) => {
    const { run, send, agent, tasks, work } = sharedPod(t, { env: { 'app.mode': 'm', SECRET: 'hunter2' } });
    const script = `${work}/payload/abc-s.script`;
    const printed = ['printenv', 'app.mode', 'DAGJOB_PARTITION', 'DAGJOB_ATTEMPT', 'ITEM', 'DERIVED'];
    const [a, b, own] = await run(
      { name: 'a', sh: 'ls -A "$TMPDIR"; touch "$TMPDIR/f"; printf "$TMPDIR" > "$DAGJOB_RESULT"' },
      { name: 'b', argv: [script], payload: { [script]: '#!/bin/sh\nprintf "$TMPDIR" > "$DAGJOB_RESULT"' } },
      {
        name: 'own',
        sh: 'printf "$TMPDIR $PWD" > "$DAGJOB_RESULT"',
        env: [{ name: 'TMPDIR', value: '/x' }],
        workingDir: `${work}/new/é`,
      },
      {
        name: 'env',
        argv: printed,
        env: [{ name: 'DERIVED', value: '$(SECRET)!' }],
        attempt: { partition: 7, number: 2, variables: { ITEM: '$(SECRET)' } },
      },
    );
    assert.ok(a.result.startsWith(work) && b.result.startsWith(work) && a.result !== b.result);
    assert.equal(own.result, `/x ${work}/new/é`);
    assert.deepEqual(attemptFolders(work), []);
    assert.throws(() => execFileSync('grep', ['-rqD', 'skip', 'hunter2', work]), { status: 1 });
    send({ type: 'saved', ids: ['a', 'b', 'env'] });
    send({ type: 'close' });
    assert.deepEqual(await Promise.all([agent.code, tasks.code]), [0, 0]);
    assert.equal(tasks.log, ['m', '7', '2', '$(SECRET)', 'hunter2!'].map((line) => `[env 7 #2] ${line}\n`).join(''));
    const exit: any = agent.frames().at(-1);
    assert.deepEqual([exit.reports, agent.message(), agent.errors], [[own], encodeFrame(exit), '']);
  });

  test('gives each attempt its own failure', async (t) => {
    const { run, root, logged } = sharedPod(t);
    make(
      root,
      `printf '#!/no/such\\n' > lost; printf '#!/usr/bin/env no-such\\n' > lost-env; echo true > text; touch plain
      sed 's,/ld-,/ld.,' /bin/true > loaderless; chmod +x lost lost-env text loaderless`,
    );
    const cases: [Work, RegExp][] = [
      [
        { name: 'exit', sh: 'seq 11; echo oops > /dev/stderr; printf last; exit 3' },
        /^Error 3 exited with code 3\n4\n5\n6\n7\n8\n9\n10\n11\noops\nlast$/,
      ],
      [{ name: 'own127', sh: 'no-such-program' }, /^Error 127/],
      [{ name: 'false', argv: ['false'] }, /^Error 1 /],
      [{ name: 'signal', sh: 'kill -SEGV $$' }, /^Error 139/],
      [{ name: 'absent', argv: ['no-such'] }, /^StartError 128 cannot start "no-such": it is not in the image/],
      [
        { name: 'applet', argv: ['true'], env: [{ name: 'PATH', value: '/nowhere' }] },
        /^StartError 128 .* not on PATH/,
      ],
      [{ name: 'plain', argv: ['./plain'] }, /^StartError 128 .* may execute/],
      [{ name: 'text', argv: ['./text'] }, /^StartError 128 .* does not start with #!/],
      [{ name: 'lost', argv: ['./lost'] }, /^StartError 128 .* interpreter "\/no\/such"/],
      [{ name: 'lost-env', argv: ['./lost-env'] }, /^StartError 128 .* interpreter "no-such"/],
      [{ name: 'loader', argv: ['./loaderless'] }, /^StartError 128 .* interpreter ".*\/ld\./],
      [{ name: 'folder', workingDir: '/dev/null/x' }, /^StartError 128 cannot use workingDir/],
      [{ name: 'zero', argv: ['echo', '\0'] }, /^StartError 128 .* zero byte/],
      [{ name: 'huge', argv: ['echo', 'x'.repeat(2 ** 17)] }, /^StartError 128 .* too large/],
      [{ name: 'slow', sh: 'trap "exit 0" TERM; sleep 600 & wait', timeoutMs: 1000 }, /^Timeout 0 timed out after 1s/],
      [{ name: 'at-once', sh: 'sleep 600', timeoutMs: 0 }, /^Timeout 143/],
      [{ name: 'patient', sh: 'sleep 0.1; exit 4', timeoutMs: 2 ** 32 }, /^Error 4/],
      [{ name: 'large', sh: 'seq 9999 > "$DAGJOB_RESULT"' }, /^ResultTooLarge/],
      [{ name: 'pipe', files: true, sh: 'mkfifo "$DAGJOB_OUT/p"' }, /^FilesInvalid/],
    ];
    const reports = await run(...cases.map(([work]) => work));
    for (const [at, [{ name }, expected]] of cases.entries()) {
      const { reason, exitCode, message } = reports[at].failure ?? {};
      assert.match(`${reason} ${exitCode} ${message}`, expected, name);
    }
    await logged('[exit 0 #1] last\n');
  });

  test("kills all that an attempt leaves before it reports, and nothing of another's", async (t) => {
    const { begin, run, report, root, exists } = sharedPod(t);
    const daemon = (file: string) =>
      `(setsid sh -c 'trap "" TERM; echo $$ > ${file}; exec sleep 600' >/dev/null 2>&1 &); ${after(file)}`;
    const alive = (file: string) => `kill -0 "$(cat ${file})"`;
    begin({ name: 'other', sh: `${daemon('theirs')}; ${after('go')}; ${alive('theirs')}` });
    await until(t, () => exists('theirs'));
    await run({ name: 'leaves', sh: `${daemon('mine')}; until [ -s mine ]; do :; done; exit 1` });
    const [probe] = await run({ name: 'probe', sh: alive('mine') });
    assert.match(probe.failure.message, /No such process/);
    writeFileSync(`${root}/go`, '');
    assert.equal((await report('other')).kind, 'succeeded');
  });

  for (const users of [{}, { agent: 65532, task: 1000 }]) {
    test(
      `gives a child the same tree from its disk as from a store, as ${JSON.stringify(users)}`,
      { skip: notRoot && 'task' in users },
      async (t) => {
        const { run, send, work } = sharedPod(t, { users });
        for (const [round, more] of ['', '; ln -s "$PWD/tool" latest'].entries()) {
          const sh = `mkdir -m 500 "$TMPDIR/d"; cd "$DAGJOB_OUT"; ${AWKWARD_TREE}${more}`;
          const [id, key] = [`kept${round}`, `k${round}`];
          const [kept, stored] = await run(
            { name: id, files: true, sh, attempt: { output: LOCAL } },
            { name: key, files: true, sh, attempt: { output: { kind: 'store', key, digest: true } } },
          );
          assert.match(kept.digest, /^\w{64}$/);
          assert.equal(kept.digest, stored.digest);
          const [fetched, copied, moved, late] = await run(
            {
              name: `f${round}`,
              sh: LIST,
              inputs: [{ parent: 'a', layout: 'one', outputs: [{ key, partitions: '0' }] }],
            },
            { name: `c${round}`, sh: `${LIST}; rm -f tool || :`, attempt: from(id, false) },
            { name: `m${round}`, sh: LIST, attempt: from(id, true) },
            { name: `l${round}`, sh: LIST, attempt: { ...from(id, false), partition: 3 } },
          );
          assert.match(fetched.result, /^\d+ \d{4}/);
          assert.deepEqual([copied.result, moved.result], [fetched.result, fetched.result]);
          assert.deepEqual(
            [late.failure.reason, late.failure.missing],
            ['FilesLost', [{ parent: 'a', key: id, partitions: '3' }]],
          );
        }
        await run({ name: 'unused', files: true, sh: 'echo > "$DAGJOB_OUT/f"', attempt: { output: LOCAL } });
        assert.equal(readdirSync(`${work}/kept`).length, 1);
        send({ type: 'discard', ids: ['unused', 'unknown'] });
        await until(t, () => readdirSync(`${work}/kept`).length === 0);
        assert.deepEqual(attemptFolders(work), []);
      },
    );
  }

  test('keeps the lines of attempts that print much at once whole and in order', async (t) => {
    const { run, send, tasks } = sharedPod(t);
    await run(...['a', 'b', 'c'].map((name) => ({ name, argv: ['seq', '100000'] })));
    send({ type: 'close' });
    await tasks.code;
    const lines = Object.groupBy(tasks.log.trimEnd().split('\n'), (line) => line.slice(0, 9));
    assert.deepEqual(Object.keys(lines).sort(), ['[a 0 #1] ', '[b 0 #1] ', '[c 0 #1] ']);
    for (const own of Object.values(lines))
      assert.ok(own!.length === 100_000 && own!.every((line, at) => line.slice(9) === `${at + 1}`));
  });

  test('tells the victim of a kill for memory from those beside it', async (t) => {
    const { run } = sharedPod(t);
    const count = (kills: number) => `echo oom_kill ${kills} 1<> cgroup/memory.events`;
    const beside = (n: number) => ({ name: `beside${n}`, sh: `touch up${n}; ${after(`done${n}`)}` });
    const kinds = async (...works: Work[]) => (await run(...works)).map(({ kind, failure }) => failure?.reason ?? kind);
    const killed = (n: number) => `${after(`up${n}`)}; ${count(n)}; touch done${n}; sleep 0.1`;
    assert.deepEqual(await kinds({ name: 'victim', sh: `${killed(1)}; kill -9 $$` }, beside(1)), [
      'crowded',
      'succeeded',
    ]);
    assert.deepEqual(await kinds({ name: 'parent', sh: killed(2) }, beside(2)), ['crowded', 'crowded']);
    assert.deepEqual(await kinds({ name: 'alone', sh: count(3) }), ['OOMKilled']);
    assert.deepEqual(await kinds({ name: 'next', sh: 'kill -9 $$' }), ['Error']);
  });

  test('at TERM reports what had ended, cuts off what runs, and starts no more', async (t) => {
    const { begin, logged, agent, tasks } = sharedPod(t, { slots: 1 });
    begin({ name: 'a' }, { name: 'b', sh: 'trap "echo bye; exit 0" TERM; sleep 600 & echo up; wait' }, { name: 'c' });
    await logged('up');
    agent.child.kill();
    tasks.signal('SIGTERM');
    assert.deepEqual(await Promise.all([agent.code, tasks.code]), [143, 143]);
    const { running, reports }: any = agent.frames().at(-1);
    assert.deepEqual([running.map(({ id }: any) => id), reports.map(({ id }: any) => id)], [['b'], ['a']]);
    assert.equal(tasks.log, '[b 0 #1] up\n[b 0 #1] bye\n');
  });

  test('ends when its container, a slot or the agent dies', async (t) => {
    for (const victim of ['container', 'slot', 'agent']) {
      const { begin, logged, agent, tasks } = sharedPod(t);
      begin({ name: 'a', sh: `echo up; ${victim === 'slot' ? 'kill -9 $PPID;' : ''} sleep 600` });
      if (victim !== 'slot') await logged('up');
      if (victim === 'container') tasks.signal('SIGKILL');
      if (victim === 'agent') agent.child.kill('SIGKILL');
      assert.notEqual(await tasks.code, 0);
      assert.equal(await agent.code, victim === 'agent' ? null : 1);
      if (victim !== 'agent')
        assert.match(agent.message(), /"running":\[\{"id":"a","startedAt":\d+\}\],"reports":\[\]/);
    }
  });

  test('goes on working, and answers no pings, while nobody reads its output', async (t) => {
    const { begin, send, report, agent, exists, root } = sharedPod(t, { slots: 1 });
    agent.child.stdout.pause();
    const result = { limit: 2 ** 20, read: true };
    begin(
      { name: 'big', result, sh: 'printf %1000000s x > "$DAGJOB_RESULT"' },
      { name: 'mark', sh: 'sleep 0.1; touch full' },
    );
    await until(t, () => exists('full'));
    for (let pings = 0; pings < 100; pings++) send({ type: 'ping' });
    begin({ name: 'last', sh: 'echo ran > ran' });
    await until(t, () => exists('ran'));
    await setTimeout(100);
    agent.child.stdout.resume();
    await report('last');
    assert.equal(readFileSync(`${root}/ran`, 'utf8'), 'ran\n');
    const frames = agent.frames();
    assert.ok(frames.every(({ type, seq }, at) => type !== 'pong' && seq === at));
  });
});
