/** Where things are in our pods, and the commands of their containers. */

export const AGENT_CONTAINER = 'dagjob-agent';
/** The task container of a shared pod. In any other it has its task's name. */
export const SHARED_CONTAINER = 'tasks';

export const PATHS = {
  /** In our image: Node, its loader and libraries, `agent/agent.js`, and the launcher. */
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
} as const;

/** In `PATHS.payload`. */
export const ORDER_FILE = 'order.json';
/** In `PATHS.podInfo`: empty until the operator has seen the task's container end, and then its exit code. */
export const EXIT_FILE = 'exit-code';

/** The variables that name the parts of an attempt's folder. */
export function folderVariables(folder: string, files: boolean): Record<string, string> {
  return {
    DAGJOB_RESULT: `${folder}/result`,
    DAGJOB_IN: `${folder}/in`,
    ...(files && { DAGJOB_OUT: `${folder}/out` }),
  };
}

/** The command that runs the agent in our image. */
export function agentCommand(...args: string[]): string[] {
  const { runtime } = PATHS;
  return [
    `${runtime}/ld.so`,
    '--library-path',
    `${runtime}/lib`,
    `${runtime}/node`,
    `${runtime}/agent/agent.js`,
    ...args,
  ];
}
