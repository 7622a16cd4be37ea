/** Pods in which the agent works on a run's store alone: to delete its files, or to hand them to `dagjob files`. */
import type { RunIdentity } from '../../../api/object-names.ts';
import type { StoreAccess } from '../../../plan/storage.ts';
import { AGENT_CONTAINER } from '../../../protocol/pod.ts';
import { agentContainer } from './agent.ts';
import { literal } from './container.ts';
import { type PodTemplate, podTemplate } from './pod.ts';

export function storePod(run: RunIdentity, access: StoreAccess, agentImage: string, args: string[]): PodTemplate {
  const settings = { run, agentImage, storage: access.storage, sharesNode: access.sharesNode };
  const agent = agentContainer(AGENT_CONTAINER, args.map(literal), access, settings, true);
  return podTemplate({ containers: [agent] }, access.pod, settings);
}
