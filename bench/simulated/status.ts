/** What a kubelet would write of a pod. */
import type { V1Container, V1ContainerState, V1ContainerStatus, V1Pod, V1PodStatus } from '@kubernetes/client-node';
import { type AgentFrame, encodeFrame } from '../../src/protocol/frames.ts';
import { AGENT_CONTAINER } from '../../src/protocol/pod.ts';

const TERMINATED = 143;

function statusOf({ spec }: V1Pod, phase: string, stateOf: (name: string) => V1ContainerState): V1PodStatus {
  const statuses = (containers: V1Container[] | undefined, state = stateOf): V1ContainerStatus[] | undefined =>
    containers?.map(({ name, image = '' }) => ({
      name,
      image,
      imageID: image,
      ready: phase === 'Running',
      restartCount: 0,
      state: state(name),
    }));
  return {
    phase,
    startTime: new Date(),
    initContainerStatuses: statuses(spec!.initContainers, () => exited(0)),
    containerStatuses: statuses(spec!.containers),
  };
}

function exited(exitCode: number, message?: string): V1ContainerState {
  const now = new Date();
  const reason = exitCode === 0 ? 'Completed' : 'Error';
  return { terminated: { exitCode, reason, message, startedAt: now, finishedAt: now } };
}

export function running(pod: V1Pod): V1PodStatus {
  return statusOf(pod, 'Running', () => ({ running: { startedAt: new Date() } }));
}

/** `exit` is the last frame of its agent, if it has one. */
export function succeeded(pod: V1Pod, exit?: AgentFrame): V1PodStatus {
  return statusOf(pod, 'Succeeded', (name) =>
    exited(0, name === AGENT_CONTAINER ? exit && encodeFrame(exit) : undefined),
  );
}

export function killed(pod: V1Pod): V1PodStatus {
  return statusOf(pod, 'Failed', () => exited(TERMINATED));
}
