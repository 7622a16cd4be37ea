/** What a task's process is started with, under any `fusion`. */
import type { V1Container, V1EnvVar, V1ResourceRequirements, V1VolumeMount } from '@kubernetes/client-node';
import type { RunIdentity } from '../../../api/object-names.ts';
import type { AttemptSpec } from '../../../engine/attempts.ts';
import type { PlanTask } from '../../../plan/plan.ts';
import { resourcesOf } from '../../../plan/resources.ts';

/** Hands a file to the pod, and gives its path there. */
export type AddFile = (name: string, content: string) => string;

const INLINE_SCRIPT_BYTES = 16 * 1024;

/** Undoes the kubelet's expansion of `$(NAME)` and `$$`, so that text arrives as it is. */
export function literal(text: string): string {
  return text.replaceAll('$', () => '$$');
}

export function literalEnv(variables: Record<string, string>): V1EnvVar[] {
  return Object.entries(variables).map(([name, value]) => ({ name, value: literal(value) }));
}

/** A script that was saved with CRLF line ends would have a carriage return at the end of each line's last word. */
function scriptOf({ spec: { script } }: PlanTask): string | undefined {
  return script === undefined || /(?<!\r)\n/.test(script) ? script : script.replaceAll('\r\n', '\n');
}

/** The command of the shell that runs the task's script, if one does. */
export function shellOf(task: PlanTask): string[] | undefined {
  const script = scriptOf(task);
  if (!script?.startsWith('#!')) return script === undefined ? undefined : ['sh'];
  const [, shell] = /^#![ \t]*((?:\S*\/|\S*\/(?:env|busybox)[ \t]+)(?:ba|da|a|k|z)?sh)(?:\s|$)/.exec(script) ?? [];
  return shell?.split(/[ \t]+/);
}

/** The task's `command`, or the one that runs its script. */
export function commandOf(task: PlanTask, addFile: AddFile): string[] | undefined {
  const { name } = task;
  const script = scriptOf(task);
  if (script === undefined) return task.spec.command;
  if (script.startsWith('#!')) return [addFile(`${name}.script`, script)];
  if (script.length > INLINE_SCRIPT_BYTES) return ['sh', '-e', addFile(`${name}.script`, script)];
  return ['sh', '-ec', '--', literal(script), name];
}

/** Our variables that are the same for all of a task's partitions. */
export function taskVariables(
  { task, partitions }: AttemptSpec,
  run: RunIdentity,
  addFile: AddFile,
): Record<string, string> {
  const { config } = task.spec;
  return {
    DAGJOB_RUN: run.name,
    DAGJOB_TASK: task.name,
    DAGJOB_PARTITIONS: `${partitions}`,
    ...(task.buckets !== undefined && { DAGJOB_BUCKETS: `${task.buckets}` }),
    ...(config !== undefined && { DAGJOB_CONFIG: addFile(`${task.name}.config.json`, JSON.stringify(config)) }),
  };
}

/** The settings that the task passes to its container unchanged. */
export function containerSettings(task: PlanTask, memoryFactor?: number): Omit<V1Container, 'name'> {
  const { image, imagePullPolicy, envFrom, securityContext, volumeMounts = [] } = task.spec;
  const resources = resourcesOf(task, memoryFactor) as V1ResourceRequirements | undefined;
  return {
    image,
    imagePullPolicy,
    envFrom,
    securityContext,
    resources,
    volumeMounts: volumeMounts as unknown as V1VolumeMount[],
  };
}
