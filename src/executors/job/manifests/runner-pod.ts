/** `fusion: container`: the agent, which has the store, and beside it the runner in the tasks' own image. */
import type { V1Container, V1EnvVar } from '@kubernetes/client-node';
import { agentContainer, storeAddress, WORK_MOUNT } from './agent.ts';
import { commandOf, containerSettings, taskVariables } from './container.ts';
import { type Order, resultRule, type TaskOrder } from './order.ts';
import { addFile, type Payload, PAYLOAD_MOUNT } from './payload.ts';
import type { PodParts } from './pod.ts';
import {
  AGENT_CONTAINER,
  agentCommand,
  PATHS,
  RUNNER_CONTAINER,
  runnerCommand,
  type RunnerOrder,
  type RunnerTask,
} from '../../../protocol/work.ts';

const RUNTIME_MOUNT = { name: 'dagjob-runtime', mountPath: PATHS.runtimeCopy };

function runnerTask(taskOrder: TaskOrder, order: Order, payload: Payload): RunnerTask {
  const { task, sources } = taskOrder;
  const { args = [], env = [], workingDir, parallelism, files = false } = task.spec;
  return {
    name: task.name,
    argv: [...commandOf(task, payload)!, ...args],
    env: env.filter(({ valueFrom }) => !valueFrom).map(({ name, value = '' }) => ({ name, value })),
    variables: taskVariables(taskOrder, order, payload),
    workingDir,
    timeoutMs: task.timeoutMs,
    slots: parallelism,
    result: resultRule(task),
    files,
    parents: task.parents.filter(({ cut }) => cut === undefined).map(({ from, files }) => ({ name: from.name, files })),
    sources,
  };
}

export function buildRunner(order: Order, slots: number, payload: Payload): PodParts {
  const { task } = order.tasks[0]!;
  const usesStore = order.units.some(({ commit }) => commit) || order.tasks.some(({ sources }) => sources.length > 0);
  const runnerOrder: RunnerOrder = {
    store: usesStore ? storeAddress(order.storage) : undefined,
    slots,
    tasks: order.tasks.map((taskOrder) => runnerTask(taskOrder, order, payload)),
    units: order.units.map((unit) => ({ ...unit, task: unit.task.name })),
  };
  const file = addFile(payload, 'runner.json', JSON.stringify(runnerOrder));
  const agent = agentContainer(AGENT_CONTAINER, ['serve', file], task.spec, order, usesStore);
  const settings = containerSettings(task, Math.max(1, ...order.memoryFactors.values()));
  const containers: V1Container[] = [
    {
      ...agent,
      volumeMounts: [...agent.volumeMounts, PAYLOAD_MOUNT, RUNTIME_MOUNT],
      // The kubelet starts the next container when this hook returns. An init container would cost a second more.
      lifecycle: { postStart: { exec: { command: agentCommand(PATHS.runtime, 'install') } } },
    },
    {
      ...settings,
      name: RUNNER_CONTAINER,
      command: runnerCommand(file),
      env: task.spec.env?.filter(({ valueFrom }) => valueFrom) as V1EnvVar[] | undefined,
      volumeMounts: [...settings.volumeMounts!, WORK_MOUNT, PAYLOAD_MOUNT, { ...RUNTIME_MOUNT, readOnly: true }],
    },
  ];
  return { containers, volumes: [{ name: RUNTIME_MOUNT.name, emptyDir: {} }] };
}
