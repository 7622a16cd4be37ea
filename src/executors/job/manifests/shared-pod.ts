/** A pod that is made for a kind of container, and is given its attempts over its link. */
import type { V1EnvVar } from '@kubernetes/client-node';
import type { AttemptSpec } from '../../../engine/attempts.ts';
import { AGENT_CONTAINER, installCommand, launcherCommand, SHARED_CONTAINER } from '../../../protocol/pod.ts';
import type { SharedPodOrder } from '../../../protocol/work.ts';
import { agentContainer, beforeTask, WORK_MOUNT } from './agent.ts';
import { containerSettings } from './container.ts';
import { graceSecondsOf, type PodParts } from './pod.ts';
import type { RunSettings } from './settings.ts';

export interface SharedPodSpec {
  /** The attempt that it is made for. Only what all of its kind have in common is used. */
  first: AttemptSpec;
  slots: number;
  usesStore: boolean;
}

export function sharedPod({ first, slots, usesStore }: SharedPodSpec, settings: RunSettings): PodParts {
  const { task, memoryFactor, preferredNodes } = first;
  const order: SharedPodOrder = { graceSeconds: graceSecondsOf(task.spec.pod), slots };
  const agent = agentContainer(AGENT_CONTAINER, ['serve', JSON.stringify(order)], task.spec, settings, usesStore);
  const own = containerSettings(task, memoryFactor);
  const tasks = {
    ...own,
    name: SHARED_CONTAINER,
    command: launcherCommand(),
    env: task.spec.env?.filter(({ valueFrom }) => valueFrom) as V1EnvVar[] | undefined,
    volumeMounts: [...own.volumeMounts!, WORK_MOUNT],
  };
  return { containers: [{ ...agent, stdin: true, lifecycle: beforeTask(installCommand()) }, tasks], preferredNodes };
}
