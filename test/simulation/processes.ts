/** A model of what runs inside each kind of pod. A shared pod's link is served by the agent's own code. */
import { Worker } from '../../src/agent/link/worker.ts';
import { INDEX_ANNOTATION } from '../../src/executors/job/status/observed.ts';
import {
  type AgentFrame,
  type AgentMessage,
  type AgentState,
  decodeFrame,
  encodeFrame,
  type OperatorFrame,
} from '../../src/protocol/frames.ts';
import { AGENT_CONTAINER, ORDER_FILE, SHARED_CONTAINER } from '../../src/protocol/pod.ts';
import type { AttemptReport, TaskPodOrder } from '../../src/protocol/work.ts';
import type { ApiServer } from './api-server.ts';
import { Attempts, type Variables } from './attempts.ts';
import type { AgentPipes } from './pipes.ts';
import type { Timeline } from './timeline.ts';
import type { Execution, Truth } from './truth.ts';

export interface Processes {
  start: (container: any) => void;
  signal: () => void;
  kill: () => void;
  agentDied?: () => void;
  toldExit?: (code: number) => void;
}

interface Sandbox {
  time: Timeline;
  server: ApiServer;
  truth: Truth;
  pod: any;
  pipes: AgentPipes;
  log: (container: string, text: string) => void;
  exit: (container: string, code: number, message?: string) => void;
}

function environment({ pod }: Sandbox): Variables {
  const { env = [] } = pod.spec.containers.at(-1);
  const index = pod.metadata.annotations[INDEX_ANNOTATION];
  return Object.fromEntries(env.map(({ name, value }: any) => [name, value?.replaceAll('$$', '$') ?? index]));
}

function orderOf({ pod, server }: Sandbox): TaskPodOrder {
  const { downwardAPI, configMap } = pod.spec.volumes.find(({ name }: any) => name === 'dagjob-payload');
  if (configMap) return JSON.parse(server.get('configmaps', configMap.name).data[ORDER_FILE]);
  const { fieldPath } = downwardAPI.items.find(({ path }: any) => path === ORDER_FILE).fieldRef;
  return JSON.parse(pod.metadata.annotations[fieldPath.split("'")[1]]);
}

/** A long last frame is only in the log. */
function exitAgent({ time, exit }: Sandbox, code: number, frame: AgentFrame): void {
  exit(AGENT_CONTAINER, code, time.chance(0.7) ? encodeFrame(frame) : undefined);
}

function bare(sandbox: Sandbox, attempts: Attempts): Pick<Processes, 'start'> {
  return {
    start({ name, command }) {
      if (command?.[0] === 'true') return attempts.later(50, () => sandbox.exit(name, 0));
      attempts.execute(environment(sandbox), {}, undefined, (execution) => {
        if (!execution) return;
        sandbox.log(name, 'a line of the log\n');
        execution.complete = execution.succeeded;
        sandbox.exit(name, execution.succeeded ? 0 : 1, execution.succeeded ? `${execution.value}\n` : undefined);
      });
    },
  };
}

function oneTask(sandbox: Sandbox, attempts: Attempts): Omit<Processes, 'kill'> & Partial<Processes> {
  const { pod, pipes, time, truth, exit } = sandbox;
  const env = environment(sandbox);
  const { name: own } = pod.spec.containers.at(-1);
  const order = orderOf(sandbox);
  const attempt = { ...order.attempt, partition: Number(env.DAGJOB_PARTITION) };
  let seq = 0;
  let running: AgentState['running'] = [];
  let phase: 'waiting' | 'working' | 'gone' = 'waiting';
  const say = (message: AgentMessage): AgentFrame => {
    const frame = { ...message, seq: seq++ };
    pipes.print(encodeFrame(frame));
    return frame;
  };
  const leave = (report?: AttemptReport) => {
    if (phase === 'gone') return;
    phase = 'gone';
    if (report) say({ type: 'ended', report });
    const code = report?.kind === 'succeeded' ? 0 : 1;
    exitAgent(sandbox, code, say({ type: 'exit', running: report ? [] : running, reports: report ? [report] : [] }));
    if (order.launcher) attempts.later(20, () => exit(own, code));
  };
  const signal = () => {
    attempts.signalled = true;
    attempts.later(500, () => (attempts.cutOff(), phase === 'waiting' && leave()));
  };

  if (order.launcher) {
    return {
      signal,
      start({ name }) {
        if (name !== own) return;
        if (phase === 'gone') return attempts.later(20, () => exit(own, 1));
        phase = 'working';
        const onStarted = (startedAt: number) => {
          running = [{ id: attempt.id, startedAt }];
          say({ type: 'started', id: attempt.id, startedAt });
        };
        void attempts.run(order.task, attempt, env, onStarted).then(leave);
      },
      agentDied() {
        phase = 'gone';
        attempts.kill();
        time.after(time.between(1, 50), () => exit(own, 1));
      },
    };
  }

  let files: Variables | undefined;
  let ended: Execution | undefined;
  const loseOutput = () => {
    if (ended?.succeeded && !ended.complete) truth.runs.get(ended.run)!.bereft.add(ended.task);
  };
  return {
    signal: () => (loseOutput(), signal()),
    kill: () => (loseOutput(), attempts.kill()),
    start({ name }) {
      if (name === AGENT_CONTAINER) {
        const fetched = attempts.fetch(order.task, attempt);
        if ('files' in fetched) files = fetched.files;
        else leave({ ...fetched, id: attempt.id, finishedAt: time.now });
      } else if (!files) exit(own, 128, 'error mounting "/x" to rootfs at "/dagjob/gate/open"');
      else
        attempts.execute(env, files, undefined, (execution) => {
          if (!execution) return;
          ended = execution;
          if (phase === 'gone') loseOutput();
          exit(own, ended.succeeded ? 0 : 1);
        });
    },
    toldExit(code) {
      if (phase === 'gone' || attempts.killed || attempts.signalled) return;
      leave(code === 0 ? { ...attempts.conclude(attempt, ended!), id: attempt.id, finishedAt: time.now } : undefined);
    },
    agentDied() {
      phase = 'gone';
      loseOutput();
    },
  };
}

function shared(sandbox: Sandbox, attempts: Attempts): Omit<Processes, 'kill'> {
  const { pod, pipes, time, exit } = sandbox;
  const { slots } = JSON.parse(pod.spec.containers[0].command.at(-1));
  let worker: Worker | undefined;
  let exitCode: number | undefined;
  const endTasks = (code: number) => {
    exitCode = code;
    attempts.kill();
    time.after(time.between(1, 50), () => exit(SHARED_CONTAINER, code));
  };
  const startAgent = () =>
    new Worker({
      // Fewer than the pod has, so that attempts wait their turn.
      slots: Math.min(slots, time.pick([1, 2, 32])),
      clock: { now: () => time.now, after: (ms, action) => time.after(ms, () => attempts.killed || action()) },
      send: (frame) => pipes.print(encodeFrame(frame)),
      discard: (ids) => ids.forEach((id) => attempts.kept.delete(id)),
      run(task, attempt, onStarted) {
        const own = Object.fromEntries(task.env.map(({ name, value }) => [name, value]));
        const env = { ...task.variables, ...attempt.variables, ...own, DAGJOB_PARTITION: `${attempt.partition}` };
        return attempts.run(task, attempt, env, onStarted, slots > 1 ? 0.02 : 0);
      },
      exit(cause, frame) {
        exitAgent(sandbox, cause === 'stopped' ? 143 : 0, frame);
        endTasks(cause === 'stopped' ? 143 : 0);
      },
    });
  return {
    start({ name }) {
      if (name === SHARED_CONTAINER) return exitCode === undefined ? worker!.ready() : endTasks(exitCode);
      worker = startAgent();
      pipes.onLine = (line) => {
        const frame = decodeFrame<OperatorFrame>(line);
        if (frame && !attempts.killed) worker!.receive(frame);
      };
    },
    signal() {
      attempts.signalled = true;
      if (!attempts.killed) worker?.stop();
      attempts.later(500, () => attempts.cutOff());
    },
    agentDied: () => endTasks(1),
  };
}

export function processesOf(sandbox: Sandbox): Processes {
  const { time, truth, pod } = sandbox;
  const attempts = new Attempts(time, truth, pod.metadata.name);
  const [first] = pod.spec.containers;
  const model = first.name !== AGENT_CONTAINER ? bare : first.stdin ? shared : oneTask;
  return { signal: () => (attempts.signalled = true), kill: () => attempts.kill(), ...model(sandbox, attempts) };
}
