/** Pods in which the agent works on a run's store alone: to delete its files, or to hand them to `dagjob files`. */
import type { Storage } from '../../../api/storage.ts';
import type { TaskSettings } from '../../../api/task.ts';
import type { Plan } from '../../../plan/plan.ts';
import { agentContainer } from './agent.ts';
import { literal } from './container.ts';
import type { RunIdentity } from '../../../api/object-names.ts';
import { type PodTemplate, podTemplate } from './pod.ts';
import { AGENT_CONTAINER } from '../../../protocol/work.ts';

/** A store, and the settings of a task that can reach it. */
export interface Site extends Pick<TaskSettings, 'pod' | 'securityContext'> {
  storage: Storage;
  sharesNode: boolean;
}

export function siteOf(plan: Plan, storage: Storage, sharesNode: boolean): Site {
  const { pod = {}, securityContext } = (plan.tasks.find((task) => task.commitsFiles) ?? plan.tasks[0]!).spec;
  const { serviceAccountName, imagePullSecrets, nodeSelector, tolerations } = pod;
  return {
    storage,
    sharesNode,
    securityContext,
    pod: { serviceAccountName, imagePullSecrets, nodeSelector, tolerations, securityContext: pod.securityContext },
  };
}

export function errandPod(run: RunIdentity, site: Site, agentImage: string, args: string[]): PodTemplate {
  const setting = { run, agentImage, storage: site.storage, sharesNode: site.sharesNode };
  return podTemplate(
    { containers: [agentContainer(AGENT_CONTAINER, args.map(literal), site, setting, true)] },
    site.pod,
    setting,
  );
}
