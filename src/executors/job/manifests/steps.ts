/** `fusion: pod`: a container for each task, in order, with `fetch` before and `publish` after only where needed. */
import type { V1Container, V1EnvVar, V1VolumeMount } from '@kubernetes/client-node';
import { LIMITS } from '../../../api/limits.ts';
import type { Step } from '../../../ledger/records.ts';
import type { PlanTask } from '../../../plan/plan.ts';
import { agentContainer, storeAddress, userOf, WORK_VOLUME } from './agent.ts';
import { commandOf, containerSettings, literal, literalEnv, taskVariables } from './container.ts';
import { containerName } from '../../../api/object-names.ts';
import { INDEX_ANNOTATION } from '../status/observed.ts';
import { type Order, resultRule, type TaskOrder, type UnitOrder } from './order.ts';
import { addFile, type Payload, PAYLOAD_MOUNT } from './payload.ts';
import { type FetchOrder, PATHS, type PublishOrder, RESULT_FILE, workPaths } from '../../../protocol/work.ts';

const RESULT_FOLDER = '/dagjob/result';
const TERMINATION_LOG = '/dev/termination-log';

/** A shell that is process 1 ignores SIGTERM, so a stop would wait out the grace period. This one passes it on. */
const SIGNAL_RELAY = ['sh', '-c', literal(`trap 'trap "" TERM; kill 0; wait $!; exit' TERM; "$@" & wait $!`), 'dagjob'];

function runsInShell({ spec: { script } }: PlanTask): boolean {
  return script !== undefined && (!script.startsWith('#!') || /^#![^\n]*[/ ](ba|da|a|z)?sh\b/.test(script));
}

function partitionVariable(partition: number | 'index'): V1EnvVar {
  const name = 'DAGJOB_PARTITION';
  if (partition !== 'index') return { name, value: `${partition}` };
  return {
    name,
    valueFrom: { fieldRef: { fieldPath: `metadata.annotations['${INDEX_ANNOTATION}']` } },
  };
}

function workMounts({ task, sources }: TaskOrder, inPod: Set<PlanTask>, resultInFile: boolean): V1VolumeMount[] {
  const mount = (mountPath: string, subPath: string, readOnly?: boolean): V1VolumeMount => ({
    name: WORK_VOLUME.name,
    mountPath,
    subPath,
    readOnly,
  });
  const own = workPaths(task.name);
  const local = task.parents.filter(({ from, files }) => files && inPod.has(from));
  return [
    ...sources.map(({ parent }) => mount(`${PATHS.in}/${parent}`, `${own.in}/${parent}`, true)),
    ...local.map(({ from }) => mount(`${PATHS.in}/${from.name}`, workPaths(from.name).out, true)),
    ...(task.spec.files ? [mount(PATHS.out, own.out)] : []),
    ...(resultInFile ? [mount(RESULT_FOLDER, own.resultFolder)] : []),
  ];
}

/** A task finds an `emptyDir` empty, as it would in a pod of its own, unless the volume is there to be shared with a sidecar. */
function ownScratch({ name, spec: { pod } }: PlanTask, mount: V1VolumeMount): V1VolumeMount {
  const isScratch = pod?.volumes?.some((volume) => volume['name'] === mount.name && 'emptyDir' in volume);
  const shared = (pod?.sidecars as V1Container[] | undefined)?.some(({ volumeMounts }) =>
    volumeMounts?.some((other) => other.name === mount.name),
  );
  if (!isScratch || shared) return mount;
  const field = mount.subPathExpr ? 'subPathExpr' : 'subPath';
  return { ...mount, [field]: [name, mount[field]].filter(Boolean).join('/') };
}

/** Whether a child in the pod may run as a user who cannot read what the task wrote. */
function changesHands({ spec, children }: PlanTask, inPod: Set<PlanTask>): boolean {
  return children.some(({ to, files }) => {
    if (!files || !inPod.has(to)) return false;
    return userOf(spec) !== userOf(to.spec) || (userOf(spec) === undefined && spec.image !== to.spec.image);
  });
}

export function buildSteps(
  order: Order,
  indexed: boolean,
  payload: Payload,
): { steps: Step[]; containers: V1Container[] } {
  const inPod = new Set(order.tasks.map(({ task }) => task));
  const units = new Map<PlanTask, UnitOrder>(order.units.map((unit) => [unit.task, unit]));
  const handsOn = (task: PlanTask): boolean => units.get(task)!.commit !== undefined || changesHands(task, inPod);
  const containerCount = order.tasks.reduce(
    (sum, { task, sources }) => sum + 1 + Number(sources.length > 0) + Number(handsOn(task)),
    order.tasks[0]!.task.spec.pod?.sidecars?.length ?? 0,
  );
  const steps: Step[] = [];
  const containers: V1Container[] = [];

  for (const [at, taskOrder] of order.tasks.entries()) {
    const { task, sources } = taskOrder;
    const unit = units.get(task)!;
    const partition = partitionVariable(indexed ? 'index' : unit.partition);
    const store = storeAddress(order.storage);
    const addAgent = (kind: 'fetch' | 'publish', content: FetchOrder | PublishOrder): void => {
      const file = addFile(payload, `${task.name}.${kind}.json`, JSON.stringify(content));
      const agent = agentContainer(`dagjob-${kind}-${at}`, [kind, file], task.spec, order, content.store !== undefined);
      containers.push({ ...agent, env: [partition], volumeMounts: [...agent.volumeMounts, PAYLOAD_MOUNT] });
      steps.push({
        kind,
        task: task.name,
        container: agent.name,
        result: 'result' in content && content.result ? true : undefined,
      });
    };

    // A result that is read must be sure to fit the message, and be checked before any later task starts.
    const fitsMessage =
      at === order.tasks.length - 1 &&
      !steps.some((step) => step.kind === 'publish' && step.result) &&
      task.resultLimit <= LIMITS.defaultResultBytes &&
      task.resultLimit < Math.floor((12 * 1024) / containerCount);
    const publishes = handsOn(task) || (task.resultRead && !fitsMessage);

    if (sources.length > 0) addAgent('fetch', { task: task.name, store, sources });
    const filesBefore = payload.size;
    const command = commandOf(task, payload);
    const variables = {
      ...taskVariables(taskOrder, order, payload),
      DAGJOB_ATTEMPT: `${unit.attempt}`,
      DAGJOB_RESULT: publishes ? `${RESULT_FOLDER}/${RESULT_FILE}` : TERMINATION_LOG,
      DAGJOB_IN: PATHS.in,
      ...(task.spec.files && { DAGJOB_OUT: PATHS.out }),
      ...unit.variables,
    };
    const settings = containerSettings(task, order.memoryFactors.get(task));
    containers.push({
      ...settings,
      name: containerName(task.name),
      command: runsInShell(task) ? [...SIGNAL_RELAY, ...command!] : command,
      args: task.spec.args,
      workingDir: task.spec.workingDir,
      env: [partition, ...literalEnv(variables), ...((task.spec.env ?? []) as V1EnvVar[])],
      volumeMounts: [
        ...settings.volumeMounts!.map((mount) => (inPod.size > 1 ? ownScratch(task, mount) : mount)),
        ...workMounts(taskOrder, inPod, publishes),
        ...(payload.size > filesBefore ? [PAYLOAD_MOUNT] : []),
      ],
    });
    steps.push({ kind: 'task', task: task.name, container: containerName(task.name), result: !publishes || undefined });
    if (publishes)
      addAgent('publish', {
        task: task.name,
        store: unit.commit && store,
        commit: unit.commit,
        result: resultRule(task),
      });
  }
  return { steps, containers };
}
