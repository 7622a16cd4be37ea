/** Where things are in our pods, and the commands of their containers. */

export const AGENT_CONTAINER = 'dagjob-agent';
/** The task container of a shared pod. In any other it has its task's name. */
export const SHARED_CONTAINER = 'tasks';

export const PATHS = {
  /** In our image: Node, its loader and libraries, `agent/agent.js`, and the launcher's programs. */
  runtime: '/opt/dagjob/runtime',
  /** Read-only, in a pod that has one task: its order, script and config. */
  payload: '/dagjob/payload',
  /** The pod's scratch volume, in the agent's container and the task's. */
  work: '/dagjob/work',
  /** In a shared pod: where the agent writes scripts and configs. */
  sharedPayload: '/dagjob/work/payload',
  /** In a pod that has one task: the folder of its attempt. */
  attempt: '/dagjob/work/attempt',
  /** The claim, in the agent's container only. */
  store: '/dagjob/store',
  /** The pod's own annotations, in the agent's container, if the task has no launcher. */
  podInfo: '/dagjob/pod',
  /** If the task has no launcher: a volume that is read-only in its container, with a mount at `GATE_FOLDER` in it. */
  gate: '/dagjob/gate',
} as const;

/** In `PATHS.payload`. */
export const ORDER_FILE = 'order.json';
/** In `PATHS.podInfo`: empty until the operator has seen the task's container end, and then its exit code. */
export const EXIT_FILE = 'exit-code';

/** In `PATHS.gate`. The agent makes it when the inputs are there, and until then the task's container cannot start. */
export const GATE_FOLDER = 'open';
/** In `PATHS.work`: the launcher's programs and pipes. */
export const LAUNCHER_FOLDER = 'launcher';

/** The variables that name the parts of an attempt's folder. */
export function folderVariables(folder: string, files: boolean): Record<string, string> {
  return {
    DAGJOB_RESULT: `${folder}/result`,
    DAGJOB_IN: `${folder}/in`,
    ...(files && { DAGJOB_OUT: `${folder}/out` }),
  };
}

/**
 * After a burst of attempts, V8's optimisers and its grown young heap would hold 25 MiB for good. Such flags slow
 * Node's start, so only an agent that stays for many attempts has them.
 */
const STAY_SMALL = ['--max-semi-space-size=1', '--no-opt', '--no-maglev'];

/** The command that runs the agent in our image. */
export function agentCommand(...args: string[]): string[] {
  const { runtime } = PATHS;
  return [
    `${runtime}/ld.so`,
    '--library-path',
    `${runtime}/lib`,
    `${runtime}/node`,
    ...(args[0] === 'serve' ? STAY_SMALL : []),
    `${runtime}/agent/agent.js`,
    ...args,
  ];
}

function hookCommand(script: string, ...args: string[]): string[] {
  return [`${PATHS.runtime}/busybox`, 'sh', `${PATHS.runtime}/agent/${script}`, ...args];
}

/** The agent's `postStart` hook where the task has a launcher: copies that to the work volume. */
export function installCommand(): string[] {
  return hookCommand('install.sh', PATHS.runtime, `${PATHS.work}/${LAUNCHER_FOLDER}`);
}

/** The agent's `postStart` hook where the task has no launcher: returns when the task may start. */
export function gateCommand(): string[] {
  return hookCommand('gate.sh', `${PATHS.gate}/${GATE_FOLDER}`);
}

/** The command of a task's container. In a pod that has one task, that task's command and arguments follow it. */
export function launcherCommand(work: string = PATHS.work, cgroup = '/sys/fs/cgroup'): string[] {
  const folder = `${work}/${LAUNCHER_FOLDER}`;
  const busybox = `${folder}/busybox`;
  // The task's variables must not steer our shells.
  return [`${folder}/tini-static`, '-s', '--', busybox, 'env', '-i', busybox, 'sh', `${folder}/launcher.sh`, cgroup];
}
