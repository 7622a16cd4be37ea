import assert from 'node:assert/strict';
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { describe, test } from 'node:test';
import { setTimeout } from 'node:timers/promises';
import { encodeFrame } from '../../../src/protocol/frames.ts';
import { container, type OneTask, PATH, pod, runTask, taskPod, until } from './pod.ts';
import { make, scratch } from './trees.ts';

const COMMITS = { task: { files: true }, attempt: { output: { kind: 'store', key: 'k/{}' } } } satisfies OneTask;
const LOST = { inputs: [{ parent: 'p', layout: 'each' as const, outputs: [{ key: 'p/{}', partitions: '2-3' }] }] };
const notRoot = process.getuid!() !== 0;
const stopPod = ({ agent, tasks }: any) => (agent.child.kill(), tasks.signal('SIGTERM'));

/** Counts each TERM in the log, and takes a while to save after the first. */
const saver = (name: string) =>
  `perl -e '$| = 1; $SIG{TERM} = sub { print "${name} TERM\\n"; $t = 1 }; open F, ">${name}"; ` +
  `select undef, undef, undef, 0.02 until $t; select undef, undef, undef, 0.1 for 1..5; print "${name} saved\\n"'`;

describe('a pod with one task', { concurrency: 3, timeout: 120_000 }, () => {
  test('reports a success in frames and in its termination message', async (t) => {
    const sh = 'echo out; echo err > /dev/stderr; printf é > "$DAGJOB_RESULT"; echo > "$DAGJOB_OUT/f"';
    const { agent, codes, exit, report, log, errors, exists } = await runTask(t, { sh, ...COMMITS });
    assert.deepEqual([codes, log, errors], [[0, 0], 'out\n', 'err\n']);
    assert.deepEqual(
      agent.frames().map(({ type, seq }) => `${seq} ${type}`),
      ['0 started', '1 ended', '2 exit'],
    );
    assert.deepEqual([report.kind, report.result, exit.running], ['succeeded', 'é', []]);
    assert.equal(agent.message(), encodeFrame(exit));
    assert.ok(exists('store/k/0/index'));
  });

  test('leaves no termination message that would be cut', async (t) => {
    const { agent, report } = await runTask(t, { sh: 'printf %4090s x > "$DAGJOB_RESULT"' });
    assert.deepEqual([report.result.length, agent.message()], [4090, '']);
  });

  test("gives the task its container's variables and arguments, and no others", async (t) => {
    const env = { 'app.mode': 'a b', IFS: ':', PWD: '/x', SHLVL: '7', ODD: "'\n\\$(x) é\x01", E: '', path: 'p' };
    const { log, root, work } = await runTask(t, { argv: ['cat', '/proc/self/environ'], env });
    const all = { PATH, ROOT: root, DAGJOB_RESULT: `${work}/attempt/result`, DAGJOB_IN: `${work}/attempt/in`, ...env };
    const bytes = (words: string[]) => Buffer.from(words.map((word) => `${word}\0`).join('')).toString('latin1');
    assert.equal(log, bytes(Object.entries(all).map(([name, value]) => `${name}=${value}`)));

    const everyByte = String.fromCharCode(...Array.from({ length: 0x7ff }, (_, code) => code + 1));
    const argv = ['sh', '-c', 'cat /proc/$$/cmdline; exit', '', 'stop', '-x', '--', '*', everyByte];
    assert.equal((await runTask(t, { argv })).log, bytes(argv));
  });

  test('starts the program on PATH, with default signals, no stray descriptors and a session', async (t) => {
    const status = await runTask(t, { argv: ['grep', '-E', '^Sig(Blk|Ign)', '/proc/self/status'] });
    // Under make, all processes inherit glibc's own signal 32 as ignored, and glibc lets no program undo that.
    assert.match(status.log, /^SigBlk:\t0+\nSigIgn:\t0{8}[08]0{7}\n$/);
    // This process may have been given more descriptors, which all its children get.
    const descriptors = ['ls', '/proc/self/fd'];
    const plain = container(t, descriptors, { PATH }, '/');
    assert.equal(await plain.code, 0);
    assert.equal((await runTask(t, { argv: descriptors })).log, plain.log);
    const sh = `readlink /proc/$$/fd/0 /proc/$$/exe; [ $(cut -d' ' -f6 /proc/$$/stat) = $$ ]`;
    const { log, codes } = await runTask(t, { argv: ['bash', '-ec', `${sh}; ls --version | head -c 7`] });
    assert.match(log, /^\/dev\/null\n\S*\/bash\nls \(GNU$/);
    assert.deepEqual(codes, [0, 0]);
  });

  test('passes on exit codes, and says nothing in the log of a signal', async (t) => {
    for (const [sh, code] of [
      ['exit 1', 1],
      ['exit 127', 127],
      ['kill -KILL $$', 137],
      ['kill -INT $$', 130],
    ] as const) {
      const { codes, report, errors } = await runTask(t, { sh });
      assert.deepEqual([codes, errors], [[1, code], '']);
      assert.deepEqual(report.failure, { reason: 'Error', exitCode: code, message: `exited with code ${code}` });
    }
  });

  test('never starts the task after a failure to fetch, though its container comes later', async (t) => {
    const { agent, launch, exists } = taskPod(t, { sh: 'touch ran', task: LOST });
    assert.equal(await agent.code, 1);
    const { report } = agent.frames()[0] as any;
    assert.deepEqual(report.failure.missing, [{ parent: 'p', key: 'p/{}', partitions: '2-3' }]);
    assert.deepEqual([await launch().code, report.startedAt, exists('ran')], [125, undefined, false]);
  });

  test("at a timeout, gives a script's children one TERM each and time to save", async (t) => {
    const sh = `setsid ${saver('worker')} & ${saver('child')}; echo not reached`;
    const { report, log, codes } = await runTask(t, { sh, task: { timeoutMs: 1500 } });
    assert.deepEqual(log.split('\n').sort(), ['', 'child TERM', 'child saved', 'worker TERM', 'worker saved']);
    assert.deepEqual([report.failure.reason, codes], ['Timeout', [1, 143]]);
  });

  test('signals only the main process of a command, and kills the rest when that exits by itself', async (t) => {
    const script = `trap 'sleep 0.3; exit 0' TERM; ${saver('child')} & until [ -e child ]; do sleep 0.05; done; echo up; wait`;
    const { log, codes, exit } = await runTask(t, { argv: ['sh', '-c', script] }, stopPod);
    assert.deepEqual([log, codes, exit.reports, exit.running[0].id], ['up\n', [143, 143], [], 't/0/a']);
  });

  test('kills a task that outlasts the grace period', async (t) => {
    const { report } = await runTask(t, { sh: 'trap "" TERM; sleep 600', graceSeconds: 1, task: { timeoutMs: 500 } });
    assert.deepEqual([report.failure.reason, report.failure.exitCode], ['Timeout', 137]);
    assert.ok(report.finishedAt - report.startedAt >= 1450);
  });

  test("stops the task at either container's TERM, and does not report it", async (t) => {
    const sh = 'trap "echo bye; exit 0" TERM; sleep 600 & echo up; wait';
    for (const stop of [({ agent }: any) => agent.child.kill(), ({ tasks }: any) => tasks.signal('SIGTERM')]) {
      const { log, codes, exit, exists } = await runTask(t, { sh, ...COMMITS }, stop);
      assert.deepEqual([log, exit.reports, exists('store/k')], ['up\nbye\n', [], false]);
      assert.ok(!codes.includes(0));
    }
  });

  test('commits a task that ended before the TERM, though the agent hears of both at once', async (t) => {
    const sh = 'echo > "$DAGJOB_OUT/f"; echo up; until [ -e go ]; do sleep 0.02; done; touch gone';
    const { report, codes, exists } = await runTask(t, { sh, ...COMMITS }, async (running) => {
      running.agent.child.kill('SIGSTOP');
      writeFileSync(`${running.root}/go`, '');
      await until(t, () => running.exists('gone'));
      await setTimeout(500);
      stopPod(running);
      running.agent.child.kill('SIGCONT');
    });
    assert.deepEqual([report.kind, codes[0], exists('store/k/0/index')], ['succeeded', 0, true]);
  });

  test('ends when either side dies', async (t) => {
    const sh = 'echo up; sleep 600';
    const orphaned = await runTask(t, { sh }, ({ agent }) => agent.child.kill('SIGKILL'));
    assert.equal(orphaned.codes[1], 125);
    const { codes, exit } = await runTask(t, { sh }, ({ tasks }) => tasks.signal('SIGKILL'));
    assert.deepEqual([codes[0], exit.reports, typeof exit.running[0].startedAt], [1, [], 'number']);
  });

  test('ends at TERM when the other side never came', async (t) => {
    const { agent, exists } = taskPod(t, {});
    await until(t, () => exists('dagjob/work/attempt'));
    agent.child.kill();
    assert.equal(await agent.code, 143);
    assert.deepEqual(agent.frames(), [{ type: 'exit', running: [{ id: 't/0/a' }], reports: [], seq: 0 }]);

    const alone = pod(t);
    alone.install();
    const tasks = alone.launcher(['true']);
    await setTimeout(1000);
    tasks.signal('SIGTERM');
    assert.equal(await tasks.code, 143);
  });

  test('blames a kill for memory on the task even if it exits with 0, under cgroup v2 and v1', async (t) => {
    for (const file of ['memory.events', 'memory/memory.oom_control']) {
      const at = pod(t);
      make(
        `${at.root}/cgroup`,
        `rm memory.events; mkdir memory; printf 'oom_kill_disable 0\\noom_kill 0\\n' > ${file}`,
      );
      const { agent, launch } = taskPod(t, { sh: `printf 'oom_kill_disable 0\\noom_kill 1\\n' > cgroup/${file}` }, at);
      assert.deepEqual(await Promise.all([agent.code, launch().code]), [1, 0]);
      assert.equal((agent.frames()[1] as any).report.failure.reason, 'OOMKilled');
    }
  });

  test(
    "passes on files and a result that are private to a user who is not the agent's",
    { skip: notRoot },
    async (t) => {
      const sh = 'umask 077; cd "$DAGJOB_OUT"; mkdir d; echo secret > d/f; id -u > "$DAGJOB_RESULT"';
      const { report, root } = await runTask(t, { sh, ...COMMITS, users: { agent: 65532, task: 1000 } });
      assert.deepEqual([report.failure, report.result], [undefined, '1000\n']);
      assert.match(readFileSync(`${root}/store/k/0/data`, 'latin1'), /secret/);
    },
  );

  test("gives the exit code of a task that leaves another user's process behind", { skip: notRoot }, async (t) => {
    const tools = make(scratch(t), 'cp /usr/bin/setpriv sudo; chmod 4755 sudo; chmod 755 .');
    const sh = `${tools}/sudo --reuid=0 sleep 600 & until ! kill -0 $!; do sleep 0.05; done; exit 3`;
    const { report, agent } = await runTask(t, { sh, users: { agent: 1000, task: 1000 } });
    assert.match(agent.errors, /cannot be killed/);
    assert.equal(report.failure.exitCode, 3);
  });
});

describe("a pod that runs its image's entrypoint", { concurrency: 3, timeout: 60_000 }, () => {
  test('opens the gate, and commits when the operator says that the task exited with 0', async (t) => {
    const { agent, work, root, exists } = taskPod(t, { launcher: false, ...COMMITS });
    await until(t, () => exists('dagjob/gate/open'));
    mkdirSync(`${work}/attempt/out/d`);
    writeFileSync(`${work}/attempt/result`, 'r');
    writeFileSync(`${root}/dagjob/pod/exit-code`, '0');
    assert.equal(await agent.code, 0);
    assert.deepEqual([(agent.frames()[0] as any).report.result, exists('store/k/0/data')], ['r', true]);
  });

  test('keeps the gate shut without its inputs', async (t) => {
    const { agent, root } = taskPod(t, { launcher: false, task: LOST });
    assert.deepEqual([await agent.code, readdirSync(`${root}/dagjob/gate`)], [1, []]);
    assert.match(agent.message(), /FilesLost/);
  });

  test('has no report after another code, or TERM', async (t) => {
    for (const code of [1, 143]) {
      const { agent, root, exists } = taskPod(t, { launcher: false, ...COMMITS });
      await until(t, () => exists('dagjob/gate/open'));
      if (code === 1) writeFileSync(`${root}/dagjob/pod/exit-code`, '10');
      else agent.child.kill();
      assert.deepEqual([await agent.code, exists('store/k')], [code, false]);
      assert.deepEqual(agent.frames(), [{ type: 'exit', running: [{ id: 't/0/a' }], reports: [], seq: 0 }]);
    }
  });
});
