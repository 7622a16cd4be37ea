/** What a task's process is started with, under any `fusion`. */
import type { V1Container, V1EnvVar, V1ResourceRequirements, V1VolumeMount } from '@kubernetes/client-node';
import { parseQuantity } from '../../../api/units.ts';
import type { PlanTask } from '../../../plan/plan.ts';
import type { Order, TaskOrder } from './order.ts';
import { addFile, type Payload } from './payload.ts';
import { type Failure, PATHS } from '../../../protocol/work.ts';

const INLINE_SCRIPT_BYTES = 16 * 1024;

/** Undoes the kubelet's expansion of `$(NAME)` and `$$`, so that text arrives as it is. */
export function literal(text: string): string {
  return text.replaceAll('$', () => '$$');
}

export function literalEnv(variables: Record<string, string>): V1EnvVar[] {
  return Object.entries(variables).map(([name, value]) => ({ name, value: literal(value) }));
}

/** The task's `command`, or the one that runs its script. */
export function commandOf({ name, spec: { script, command } }: PlanTask, payload: Payload): string[] | undefined {
  if (script === undefined) return command;
  if (script.startsWith('#!')) return [addFile(payload, `${name}.script`, script)];
  if (script.length > INLINE_SCRIPT_BYTES) return ['sh', '-e', addFile(payload, `${name}.script`, script)];
  return ['sh', '-ec', '--', literal(script), name];
}

/** The kernel says that a script is not found when it is the script's interpreter that is missing. */
export function missingInterpreter({ name, spec: { script = '' } }: PlanTask, failure: Failure): Failure | undefined {
  const [, interpreter] = /^#![ \t]*([^ \t\n]+)/.exec(script) ?? [];
  const notFound = new RegExp(`${PATHS.payload}/${name}\\.script"?: (no such file|not found)`, 'i');
  const unstarted = failure.reason === 'StartError' && failure.message.includes(`${name}.script`);
  if (interpreter === undefined || !(unstarted || notFound.test(failure.message))) return undefined;
  const message = `cannot start ${JSON.stringify(interpreter).slice(1, -1)}, the script's interpreter: it is not in the image`;
  return { reason: 'StartError', message, exitCode: failure.exitCode };
}

/** Our variables that are the same for all of a task's partitions. */
export function taskVariables({ task, partitions }: TaskOrder, order: Order, payload: Payload): Record<string, string> {
  const { config } = task.spec;
  return {
    DAGJOB_RUN: order.run.name,
    DAGJOB_TASK: task.name,
    DAGJOB_PARTITIONS: `${partitions}`,
    ...(task.buckets !== undefined && { DAGJOB_BUCKETS: `${task.buckets}` }),
    ...(config !== undefined && {
      DAGJOB_CONFIG: addFile(payload, `${task.name}.config.json`, JSON.stringify(config)),
    }),
  };
}

export function resourcesOf({ spec: { resources } }: PlanTask, memoryFactor = 1): V1ResourceRequirements | undefined {
  if (!resources) return undefined;
  const scaled = (amounts: Record<string, string | number> = {}): Record<string, string> =>
    Object.fromEntries(
      Object.entries(amounts).map(([name, amount]) => [
        name,
        name === 'memory' && memoryFactor > 1
          ? `${Math.ceil((parseQuantity(amount) * memoryFactor) / 2 ** 20)}Mi`
          : `${amount}`,
      ]),
    );
  return {
    ...resources,
    requests: scaled(resources.requests),
    limits: scaled(resources.limits),
  } as V1ResourceRequirements;
}

/** The settings that the task passes to its container unchanged. */
export function containerSettings(task: PlanTask, memoryFactor?: number): Omit<V1Container, 'name'> {
  const { image, imagePullPolicy, envFrom, securityContext, volumeMounts = [] } = task.spec;
  const resources = resourcesOf(task, memoryFactor);
  return {
    image,
    imagePullPolicy,
    envFrom,
    securityContext,
    resources,
    volumeMounts: volumeMounts as unknown as V1VolumeMount[],
  };
}
