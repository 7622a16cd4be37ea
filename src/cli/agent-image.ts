/** Finds the operator's image. Its Deployment is not a tenant's to read, but the image is in a run's pods. */
import type { V1Container, V1Pod } from '@kubernetes/client-node';
import { AGENT_CONTAINER, agentCommand } from '../protocol/pod.ts';

/** The agent of a release with format 1 cannot read our orders. It had no `run`, and gave `serve` a path and not JSON. */
function isCurrentAgent({ name, command = [] }: V1Container): boolean {
  const [verb, argument = ''] = command.slice(command.indexOf(agentCommand().at(-1)!) + 1);
  return name === AGENT_CONTAINER && (verb === 'run' || (verb === 'serve' && argument.startsWith('{')));
}

export function agentImageIn(pods: V1Pod[]): string | undefined {
  return pods.flatMap(({ spec }) => [...(spec?.initContainers ?? []), ...(spec?.containers ?? [])]).find(isCurrentAgent)
    ?.image;
}
