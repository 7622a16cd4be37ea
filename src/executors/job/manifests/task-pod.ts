/** The pod of one attempt: a bare container, or one with an agent beside it if it moves files or a large result. */
import type { V1Container, V1EnvVar } from '@kubernetes/client-node';
import { LIMITS } from '../../../api/limits.ts';
import { ANNOTATIONS } from '../../../api/names.ts';
import { containerName } from '../../../api/object-names.ts';
import { formatRanges, parseRanges } from '../../../api/ranges.ts';
import type { AttemptSpec } from '../../../engine/attempts.ts';
import type { JobRecord } from '../../../ledger/records.ts';
import type { StoredInput } from '../../../protocol/files.ts';
import {
  AGENT_CONTAINER,
  EXIT_FILE,
  folderVariables,
  GATE_FOLDER,
  gateCommand,
  installCommand,
  launcherCommand,
  ORDER_FILE,
  PATHS,
} from '../../../protocol/pod.ts';
import type { TaskPodOrder } from '../../../protocol/work.ts';
import { INDEX_ANNOTATION, terminationMessageBytes } from '../status/observed.ts';
import { agentContainer, beforeTask, WORK_MOUNT } from './agent.ts';
import {
  type AddFile,
  commandOf,
  containerSettings,
  literal,
  literalEnv,
  shellOf,
  taskVariables,
} from './container.ts';
import { addFile, type Payload, PAYLOAD_MOUNT } from './payload.ts';
import { graceSecondsOf, type PodParts } from './pod.ts';
import type { RunSettings } from './settings.ts';
import { attemptWork, movesFiles, taskWork } from './work.ts';

const TERMINATION_LOG = '/dev/termination-log';
const POD_INFO_VOLUME = 'dagjob-pod';
const GATE_VOLUME = 'dagjob-gate';

/**
 * A shell that is process 1 ignores TERM, and none passes it on. So the script runs under a second shell, a hook
 * signals every process once, and that shell stays until they have ended. The script is in the foreground, since a
 * shell makes what it starts with `&` ignore INT and QUIT. What that shell says, such as "Killed", is not logged.
 */
const STAY = `trap 'while kill -0 -1; do sleep 0.1 || sleep 1; done; exit 143' TERM; exec 3>&2 2>/dev/null; (exec "$@" 2>&3 3>&-); exit`;
const SIGNAL_ALL = 'kill -TERM 1 -1';

/** Whether the attempt's pod has an agent, and how that learns of the task's end. */
export function agentOf(attempt: AttemptSpec): JobRecord['agent'] {
  const { spec, resultRead, resultLimit } = attempt.task;
  const fits = terminationMessageBytes(1 + (spec.pod?.sidecars?.length ?? 0)) > LIMITS.defaultResultBytes;
  if (!movesFiles(attempt) && fits && !(resultRead && resultLimit > LIMITS.defaultResultBytes)) return undefined;
  return spec.script === undefined && spec.command === undefined ? 'entrypoint' : 'launcher';
}

/** Equal for the attempts that one Indexed Job can run. */
export function podSignature(attempt: AttemptSpec): string {
  const { task, number, tag, variables, output, preferredNodes, memoryFactor } = attempt;
  return JSON.stringify([task.name, number, tag, variables, output, preferredNodes, memoryFactor]);
}

/** The narrow inputs of several partitions together. Each pod takes its own. */
function narrowInputs(attempts: AttemptSpec[]): StoredInput[] {
  const all = attempts.flatMap(({ inputs }) => inputs.filter(({ layout }) => layout === 'same'));
  return [...Map.groupBy(all, ({ parent }) => parent)].map(([parent, inputs]) => {
    const byKey = Map.groupBy(
      inputs.flatMap(({ outputs }) => outputs),
      ({ key }) => key,
    );
    const outputs = [...byKey].map(([key, same]) => ({
      key,
      partitions: formatRanges(same.flatMap(({ partitions }) => parseRanges(partitions))),
    }));
    return { parent, layout: 'same', outputs };
  });
}

function withLauncher(agent: V1Container, task: V1Container): PodParts {
  return {
    containers: [
      { ...agent, lifecycle: beforeTask(installCommand()) },
      { ...task, command: [...launcherCommand(), ...task.command!] },
    ],
  };
}

/**
 * The kubelet starts the task's container even if the agent has failed, or its image is missing. But the runtime
 * cannot make a mount point in a read-only volume, so that start fails unless the agent has made it.
 */
function withGate(agent: V1Container, task: V1Container): PodParts {
  const exitCode = { path: EXIT_FILE, fieldRef: { fieldPath: `metadata.annotations['${ANNOTATIONS.exitCode}']` } };
  const gate = { name: GATE_VOLUME, mountPath: PATHS.gate };
  const podInfo = { name: POD_INFO_VOLUME, mountPath: PATHS.podInfo };
  const nested = [PATHS.gate, `${PATHS.gate}/${GATE_FOLDER}`].map((mountPath) => ({
    ...gate,
    mountPath,
    readOnly: true,
  }));
  return {
    containers: [
      { ...agent, lifecycle: beforeTask(gateCommand()), volumeMounts: [...agent.volumeMounts!, gate, podInfo] },
      { ...task, volumeMounts: [...task.volumeMounts!, ...nested] },
    ],
    volumes: [
      { name: GATE_VOLUME, emptyDir: {} },
      { name: POD_INFO_VOLUME, downwardAPI: { items: [exitCode] } },
    ],
  };
}

/** Several attempts are partitions from 0 up, with one `podSignature`. */
export function taskPod(attempts: AttemptSpec[], settings: RunSettings, payload: Payload): PodParts {
  const attempt = attempts[0]!;
  const { task, preferredNodes } = attempt;
  const agent = agentOf(attempt);
  const partition: V1EnvVar = {
    name: 'DAGJOB_PARTITION',
    ...(attempts.length > 1
      ? { valueFrom: { fieldRef: { fieldPath: `metadata.annotations['${INDEX_ANNOTATION}']` } } }
      : { value: `${attempt.partition}` }),
  };
  const add: AddFile = (name, content) => addFile(payload, name, content);
  const command = commandOf(task, add);
  const variables = {
    ...taskVariables(attempt, settings.run, add),
    DAGJOB_ATTEMPT: `${attempt.number}`,
    ...folderVariables(PATHS.attempt, task.spec.files === true),
    ...(!agent && { DAGJOB_RESULT: TERMINATION_LOG }),
    ...attempt.variables,
  };
  const own = containerSettings(task, attempt.memoryFactor);
  const container: V1Container = {
    ...own,
    name: containerName(task.name),
    command,
    args: task.spec.args,
    workingDir: task.spec.workingDir,
    env: [partition, ...literalEnv(variables), ...((task.spec.env ?? []) as V1EnvVar[])],
    volumeMounts: [...own.volumeMounts!, ...(payload.size > 0 ? [PAYLOAD_MOUNT] : []), ...(agent ? [WORK_MOUNT] : [])],
  };
  if (!agent) {
    // With -p, only the script's own bash reads $BASH_ENV.
    const shell = shellOf(task)?.flatMap((word) => (word.endsWith('bash') ? [word, '-p'] : [word]));
    const relay = shell && {
      command: [...shell, '-c', literal(STAY), task.name, ...command!],
      lifecycle: { preStop: { exec: { command: [...shell, '-c', SIGNAL_ALL] } } },
    };
    return { containers: [{ ...container, ...relay }], preferredNodes };
  }

  const { id, number, output } = attemptWork(attempt);
  const order: TaskPodOrder = {
    graceSeconds: graceSecondsOf(task.spec.pod),
    launcher: agent === 'launcher',
    task: taskWork(attempt, settings),
    attempt: { id, task: task.name, number, output, inputs: narrowInputs(attempts) },
  };
  const file = add(ORDER_FILE, JSON.stringify(order));
  const beside = agentContainer(AGENT_CONTAINER, ['run', file], task.spec, settings, movesFiles(attempt));
  const ours = { ...beside, env: [partition], volumeMounts: [...beside.volumeMounts, PAYLOAD_MOUNT] };
  return { ...(agent === 'launcher' ? withLauncher : withGate)(ours, container), preferredNodes };
}
