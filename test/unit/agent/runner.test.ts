import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { describe, test, type TestContext } from 'node:test';
import { setTimeout } from 'node:timers/promises';
import type { RunnerOrder, RunnerTask, RunnerUnit } from '../../../src/protocol/work.ts';
import { AWKWARD_TREE, make, scratch } from './trees.ts';

type Task = Partial<RunnerTask> & { name: string; sh?: string; after?: string[]; unit?: Partial<RunnerUnit> };

function start(t: TestContext, root: string, command: string) {
  const argv = [`${import.meta.dirname}/agent-in.ts`, root, command, `${root}/order`];
  const child = spawn(process.execPath, argv, { env: { PATH: process.env.PATH, ROOT: root } });
  const state = { child, log: '', code: once(child, 'close').then(([code]) => code) };
  child.stdout.setEncoding('utf8').on('data', (text) => (state.log += text));
  child.stderr.on('data', (text) => t.diagnostic(String(text)));
  t.after(() => child.kill('SIGKILL'));
  return state;
}

function prepare(t: TestContext, tasks: Task[], slots = 8) {
  const root = make(scratch(t), 'mkdir work store cgroup; echo "oom_kill 0" > cgroup/memory.events');
  const order: RunnerOrder = {
    store: { kind: 'volume', root: `${root}/store` },
    slots,
    tasks: tasks.map(({ sh, after = [], ...task }) => ({
      argv: ['sh', '-ec', sh?.replaceAll('$', '$$$$') ?? ''],
      env: [],
      variables: {},
      result: { limit: 4096, read: true },
      files: false,
      parents: after.map((name) => ({ name, files: tasks.find((task) => task.name === name)!.files ?? false })),
      sources: [],
      ...task,
    })),
    units: tasks.map(({ name, unit }) => ({ task: name, partition: 0, attempt: 1, variables: {}, ...unit })),
  };
  writeFileSync(`${root}/order`, JSON.stringify(order));
  return root;
}

function pod(t: TestContext, tasks: Task[], slots?: number) {
  const root = prepare(t, tasks, slots);
  const [agent, runner] = [start(t, root, 'serve'), start(t, root, 'run')];
  const finished = Promise.all([agent.code, runner.code]).then((codes) => {
    const reports = agent.log
      .split('\n')
      .filter(Boolean)
      .map((line) => JSON.parse(line));
    const ended = Object.fromEntries(reports.filter(({ event }) => event === 'ended').map((line) => [line.task, line]));
    const events = reports.map(({ event, task }) => `${event} ${task ?? ''}`.trim());
    return { root, codes, ended, events, log: runner.log };
  });
  const logged = async (text: string) => {
    while (!runner.log.includes(text)) await setTimeout(10, undefined, { signal: t.signal });
  };
  return { agent, runner, finished, logged };
}

function isRunning(pid: string) {
  return existsSync(`/proc/${pid}`) && !readFileSync(`/proc/${pid}/stat`, 'utf8').includes(') Z ');
}

describe('the runner', { concurrency: 3, timeout: 60_000 }, () => {
  test('hands files down a diamond, each child with a tree of its own', async (t) => {
    const list =
      'cd "$DAGJOB_IN/a"; find . -printf "%p %y %m %l\\n" | grep -av "^\\. " | sort | cksum > "$DAGJOB_RESULT"';
    const sources = [{ parent: 'a', layout: 'one' as const, outputs: [{ key: 'a/{}', partitions: '0' }] }];
    const { codes, ended, events, root } = await pod(
      t,
      [
        { name: 'a', files: true, sh: `cd "$DAGJOB_OUT"; ${AWKWARD_TREE}`, unit: { commit: { key: 'a/{}' } } },
        {
          name: 'b',
          after: ['a'],
          files: true,
          sh: `${list}; echo spoilt > numbers; rm tool; echo b > "$DAGJOB_OUT/f"`,
        },
        { name: 'c', after: ['a'], files: true, sh: `${list}; tail -n1 numbers > "$DAGJOB_OUT/f"` },
        { name: 'd', after: ['b', 'c'], sh: 'cat "$DAGJOB_IN"/*/f > "$DAGJOB_RESULT"' },
        { name: 'stored', parents: [{ name: 'd', files: false }], sources, sh: list },
      ],
      1,
    ).finished;
    assert.deepEqual(codes, [0, 0]);
    assert.deepEqual(events, [
      ...['a', 'b', 'c', 'd', 'stored'].flatMap((n) => [`started ${n}`, `ended ${n}`]),
      'done',
    ]);
    assert.equal(atob(ended.d.result), 'b\n200000\n');
    assert.equal(ended.c.result, ended.b.result);
    assert.equal(ended.stored.result, ended.b.result);
    assert.deepEqual(
      readdirSync(`${root}/work`).filter((name) => name.startsWith('unit')),
      [],
    );
  });

  test('gives each unit its own failure, and runs nothing below one', async (t) => {
    const gone = [{ parent: 'p', layout: 'each' as const, outputs: [{ key: 'p/{}', partitions: '2-3' }] }];
    const { codes, ended, log } = await pod(t, [
      { name: 'exit', sh: 'seq 11; echo oops > /dev/stderr; printf last; exit 3', unit: { partition: 7, attempt: 2 } },
      { name: 'below', after: ['exit'], unit: { partition: 7 } },
      { name: 'signal', sh: 'kill -SEGV $$' },
      { name: 'absent', argv: ['no-such-program'] },
      { name: 'path', argv: ['true'], env: [{ name: 'PATH', value: '/nowhere' }] },
      { name: 'folder', workingDir: '/dev/null/x' },
      { name: 'slow', sh: 'trap "exit 0" TERM; sleep 60 & wait', timeoutMs: 200 },
      { name: 'patient', sh: 'sleep 0.1', timeoutMs: 2 ** 32 },
      { name: 'large', sh: 'seq 9999 > "$DAGJOB_RESULT"' },
      { name: 'pipe', files: true, sh: 'mkfifo "$DAGJOB_OUT/p"' },
      { name: 'lost', sources: gone },
    ]).finished;
    assert.deepEqual(codes, [0, 0]);
    const outcomes = Object.entries(ended).map(([name, { failure }]) => [
      name,
      [failure?.reason, failure?.exitCode].join(' ').trim(),
    ]);
    assert.deepEqual(Object.fromEntries(outcomes), {
      exit: 'Error 3',
      signal: 'Error 139',
      absent: 'StartError 128',
      path: 'StartError 128',
      folder: 'StartError 128',
      slow: 'Timeout 0',
      patient: '',
      large: 'ResultTooLarge',
      pipe: 'FilesInvalid',
      lost: 'FilesLost',
    });
    assert.equal(ended.exit.failure.message, 'exited with code 3\n4\n5\n6\n7\n8\n9\n10\n11\noops\nlast');
    assert.match(ended.slow.failure.message, /^timed out after /);
    assert.deepEqual(ended.lost.failure.missing, [{ parent: 'p', partitions: '2-3' }]);
    assert.match(log, /^\[exit 7 #2\] last$/m);
  });

  test('ends what a unit leaves running, by force if need be, and does not wait for a daemon', async (t) => {
    const { ended } = await pod(t, [
      { name: 'leaves', sh: 'sleep 60 & printf $! > "$DAGJOB_RESULT"' },
      { name: 'deaf', sh: 'trap "" TERM; sleep 60', timeoutMs: 200 },
      {
        name: 'daemon',
        sh: `setsid sh -c 'printf $$ > "$DAGJOB_RESULT"; exec sleep 60' & until [ -s "$DAGJOB_RESULT" ]; do sleep 0.05; done`,
      },
    ]).finished;
    process.kill(Number(atob(ended.daemon.result)));
    assert.equal(isRunning(atob(ended.leaves.result)), false);
    assert.deepEqual([ended.deaf.failure.reason, ended.deaf.failure.exitCode], ['Timeout', 137]);
  });

  test('blames a kill for memory on the unit that was running, even on exit code 0', async (t) => {
    const sh = 'cd "$ROOT/cgroup"; echo "oom_kill 1" > memory.events; echo 67108864 > memory.max';
    const { ended } = await pod(t, [{ name: 'hungry', sh }, { name: 'next' }], 1).finished;
    assert.equal(ended.hungry.failure.reason, 'OOMKilled');
    assert.match(ended.hungry.failure.message, /the limit is 64Mi/);
    assert.equal(ended.next.failure, undefined);
  });

  test('passes SIGTERM on, and reports only what had finished', async (t) => {
    const { agent, runner, finished, logged } = pod(t, [
      { name: 'a' },
      { name: 'b', after: ['a'], sh: 'trap "echo bye; exit 0" TERM; sleep 60 & echo up; wait' },
      { name: 'c', after: ['b'] },
    ]);
    await logged('up');
    agent.child.kill();
    runner.child.kill();
    const { codes, events, log } = await finished;
    assert.deepEqual(events, ['started a', 'ended a', 'started b']);
    assert.deepEqual(codes, [1, 143]);
    assert.match(log, /bye/);
  });

  test('kills its tasks when the agent has gone', async (t) => {
    const { agent, finished, logged } = pod(t, [{ name: 'a', sh: 'echo $$ up; sleep 60' }]);
    await logged('up');
    agent.child.kill('SIGKILL');
    const { codes, log } = await finished;
    assert.equal(codes[1], 1);
    assert.equal(isRunning(/(\d+) up/.exec(log)![1]), false);
  });

  test('an agent with no runner waits until SIGTERM', async (t) => {
    const root = prepare(t, [{ name: 'a' }]);
    const agent = start(t, root, 'serve');
    while (!existsSync(`${root}/work/agent.sock`)) await setTimeout(10);
    agent.child.kill();
    assert.deepEqual([await agent.code, agent.log], [143, '']);
  });
});
