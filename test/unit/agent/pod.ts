// A pod on this machine: the real agent, and the real launcher in a PID namespace of its own.
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { TestContext } from 'node:test';
import { setTimeout } from 'node:timers/promises';
import { type AgentFrame, decodeFrame, encodeFrame, type OperatorMessage } from '../../../src/protocol/frames.ts';
import { folderVariables, LAUNCHER_FOLDER, launcherCommand } from '../../../src/protocol/pod.ts';
import type { AttemptWork, SharedTaskWork, TaskPodOrder, TaskWork } from '../../../src/protocol/work.ts';
import { make, scratch } from './trees.ts';

const INSTALL = join(import.meta.dirname, '../../../src/agent/launcher/install.sh');
export const PATH = '/usr/local/bin:/usr/bin:/bin';

export async function until<T>(t: TestContext, holds: () => T): Promise<NonNullable<T>> {
  for (;;) {
    const value = holds();
    if (value) return value;
    await setTimeout(5, undefined, { signal: t.signal });
  }
}

function start(t: TestContext, [program, ...args]: string[], env: object, cwd: string) {
  const child = spawn(program!, args, { env: { ...env }, cwd });
  const state = { child, log: '', errors: '', code: once(child, 'close').then(([code]) => code as number | null) };
  child.stdout.setEncoding('latin1').on('data', (text) => (state.log += text));
  child.stderr.setEncoding('latin1').on('data', (text) => (state.errors += text));
  child.stdin.on('error', () => undefined);
  t.after(() => child.kill('SIGKILL'));
  return state;
}

/** A command as process 1, whose output goes to real pipes as a container's does. */
export function container(t: TestContext, command: string[], env: object, cwd: string, user?: number) {
  const ids = user === undefined ? [] : [`--setuid=${user}`, `--setgid=${user}`];
  const root = process.getuid!() === 0 ? [] : ['--map-root-user'];
  const unshare = ['unshare', ...root, '--pid', '--mount-proc', '--kill-child', ...ids];
  const variables = Object.entries(env).map(([name, value]) => `${name}=${value}`);
  const piped = 'set -o pipefail; { "$@" 2>&1 >&3 3>&- </dev/null | cat >&2; } 3>&1 | cat';
  const argv = ['bash', '--norc', '-c', piped, 'bash', ...unshare, 'env', '-i', ...variables, ...command];
  t.after(() => state.child.exitCode === null && signal('SIGKILL'));
  const state = start(t, argv, { PATH }, cwd);
  const firstPid = () => {
    const rows = execFileSync('/bin/busybox', ['ps', '-o', 'pid,ppid,comm'], { encoding: 'utf8' })
      .split('\n')
      .map((row) => row.trim().split(/ +/));
    const family = [`${state.child.pid}`];
    for (const pid of family) family.push(...rows.filter((row) => row[1] === pid).map((row) => row[0]!));
    const maker = rows.find(([pid, , comm]) => comm === 'unshare' && family.includes(pid!));
    return (maker && rows.find((row) => row[1] === maker[0])?.[0]) ?? 'gone';
  };
  // It may have ended since it was listed.
  const signal = (name: NodeJS.Signals) => void spawnSync('/bin/busybox', ['kill', `-${name.slice(3)}`, firstPid()]);
  const enter = ['--pid', ...(root.length > 0 ? ['--user', '--preserve-credentials'] : [])];
  const exec = (hook: string[]) => execFileSync('nsenter', [`--target=${firstPid()}`, ...enter, ...hook]);
  return Object.assign(state, { signal, exec });
}

export interface Users {
  agent?: number;
  task?: number;
}

export function pod(t: TestContext, users: Users = {}) {
  const root = make(
    scratch(t),
    `mkdir -p dagjob/work dagjob/gate dagjob/pod store cgroup programs
     ln -s /bin/busybox /usr/bin/tini-static programs
     echo 'oom_kill 0' > cgroup/memory.events; touch dagjob/pod/exit-code termination-log; chmod -R a+rwX .`,
  );
  chmodSync(root, 0o777);
  const work = `${root}/dagjob/work`;
  return {
    root,
    work,
    store: { kind: 'volume', root: `${root}/store` } as const,
    install: () => execFileSync('/bin/busybox', ['sh', INSTALL, `${root}/programs`, `${work}/${LAUNCHER_FOLDER}`]),
    launcher: (argv: string[] = [], env: object = {}) =>
      container(
        t,
        [...launcherCommand(work, `${root}/cgroup`), ...argv],
        { PATH, ROOT: root, ...env },
        root,
        users.task,
      ),
    agent: (...args: string[]) => {
      const argv = [process.execPath, `${import.meta.dirname}/agent-in.ts`, root, ...args];
      const state = start(t, argv, { PATH, AGENT_USER: users.agent ?? '' }, root);
      const frames = () =>
        Buffer.from(state.log, 'latin1')
          .toString()
          .split('\n')
          .flatMap((line) => decodeFrame<AgentFrame>(line) ?? []);
      const message = () => readFileSync(`${root}/termination-log`, 'utf8');
      return Object.assign(state, { frames, message });
    },
    exists: (path: string) => existsSync(`${root}/${path}`),
  };
}

const TASK: TaskWork = { name: 't', result: { limit: 4095, read: true }, files: false, shell: true, inputs: [] };

export interface OneTask {
  sh?: string;
  argv?: string[];
  env?: object;
  task?: Partial<TaskWork>;
  attempt?: Partial<AttemptWork>;
  graceSeconds?: number;
  launcher?: boolean;
  users?: Users;
}

/** Starts the agent of a pod that has one task. `launch` starts the task's container. */
export function taskPod(t: TestContext, spec: OneTask, at = pod(t, spec.users)) {
  const order: TaskPodOrder = {
    graceSeconds: spec.graceSeconds ?? 20,
    launcher: spec.launcher ?? true,
    task: { ...TASK, store: at.store, shell: !spec.argv, ...spec.task },
    attempt: { id: 't/0/a', task: 't', number: 1, ...spec.attempt },
  };
  writeFileSync(`${at.root}/order`, JSON.stringify(order));
  const agent = at.agent('run', `${at.root}/order`);
  if (order.launcher) at.install();
  const env = { ...folderVariables(`${at.work}/attempt`, order.task.files), ...spec.env };
  const launch = () => at.launcher(spec.argv ?? ['sh', '-ec', spec.sh ?? ''], env);
  return { ...at, agent, launch };
}

/** Runs such a pod to its end. `meanwhile` is called when the task has printed `up`. */
export async function runTask(t: TestContext, spec: OneTask, meanwhile?: (running: any) => unknown) {
  const { agent, launch, ...at } = taskPod(t, spec);
  const tasks = launch();
  if (meanwhile) {
    await until(t, () => tasks.log.includes('up\n'));
    await meanwhile({ ...at, agent, tasks });
  }
  const codes = await Promise.all([agent.code, tasks.code]);
  const exit: any = agent.frames().find(({ type }) => type === 'exit');
  return { ...at, agent, codes, exit, report: exit?.reports[0], log: tasks.log, errors: tasks.errors };
}

export type Work = Partial<SharedTaskWork> & { name: string; sh?: string; attempt?: Partial<AttemptWork> };

export function sharedPod(t: TestContext, { slots = 8, graceSeconds = 20, env = {}, users = {} as Users } = {}) {
  const at = pod(t, users);
  const agent = at.agent('serve', JSON.stringify({ slots, graceSeconds }));
  at.install();
  const tasks = at.launcher([], env);
  let seq = 0;
  const send = (message: OperatorMessage) =>
    agent.child.stdin.write(encodeFrame({ ...message, session: [1, 1], seq: seq++ }));
  send({ type: 'hello' });
  /** Each attempt's id is its task's name, unless it says otherwise. */
  const begin = (...works: Work[]) =>
    send({
      type: 'start',
      tasks: works.map(({ sh = '', ...task }) => ({
        ...TASK,
        store: at.store,
        argv: ['sh', '-ec', sh.replaceAll('$', '$$$$')],
        env: [],
        variables: {},
        payload: {},
        ...task,
      })),
      attempts: works.map(({ name, attempt }) => ({ id: name, task: name, partition: 0, number: 1, ...attempt })),
    });
  const report = (id: string): Promise<any> =>
    until(
      t,
      () =>
        agent.frames().flatMap((frame) => (frame.type === 'ended' && frame.report.id === id ? frame.report : []))[0],
    );
  const run = (...works: Work[]) => {
    begin(...works);
    return Promise.all(works.map(({ name, attempt }) => report(attempt?.id ?? name)));
  };
  const logged = (text: string) => until(t, () => tasks.log.includes(text));
  return { ...at, agent, tasks, send, begin, report, run, logged };
}
