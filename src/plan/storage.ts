import type { FieldError } from '../api/status.ts';
import type { Storage } from '../api/storage.ts';
import type { TaskSettings } from '../api/task.ts';
import { origin } from './inherit.ts';
import type { Plan, PlanTask } from './plan.ts';
import { createProblems, quoted } from './problems.ts';
import { sharedLayers } from './tasks.ts';

/** A store, and the settings of a task that can reach it. */
export interface StoreAccess extends Pick<TaskSettings, 'pod' | 'securityContext'> {
  storage: Storage;
  /** The claim can be mounted on only one node at a time. */
  sharesNode: boolean;
}

export function storeAccess(plan: Plan, storage: Storage, sharesNode: boolean): StoreAccess {
  const { pod = {}, securityContext } = (plan.tasks.find((task) => task.commitsFiles) ?? plan.tasks[0]!).spec;
  const { serviceAccountName, imagePullSecrets, nodeSelector, tolerations } = pod;
  return {
    storage,
    sharesNode,
    securityContext,
    pod: { serviceAccountName, imagePullSecrets, nodeSelector, tolerations, securityContext: pod.securityContext },
  };
}

export function outlivesRun({ s3, volume }: Storage): boolean {
  return s3 !== undefined || volume?.claimName !== undefined;
}

/** What cannot work on the storage that the run gets. `sharesNode`: its claim is ReadWriteOnce. */
export function checkStorage(plan: Plan, storage: Storage, sharesNode: boolean): FieldError[] {
  const problems = createProblems();
  const fieldOf = locator(plan);

  if (!outlivesRun(storage))
    for (const task of plan.tasks)
      if (task.cache && task.spec.files)
        problems.add(
          fieldOf(task, 'cache'),
          'cached files need storage that outlives the run: set `storage.s3` or `storage.volume.claimName`',
        );

  if (!sharesNode || storage.s3) return problems.list();
  // A node's name is not always its hostname label, so those two are never compared.
  const demands = new Map<string, { value: string; task: PlanTask }>();
  for (const task of plan.tasks.filter(usesStore)) {
    const { nodeName, nodeSelector = {} } = task.spec.pod ?? {};
    const wanted = Object.entries(nodeSelector).map(([label, value]) => ({ keys: ['nodeSelector', label], value }));
    if (nodeName) wanted.push({ keys: ['nodeName'], value: nodeName });
    for (const { keys, value } of wanted) {
      const other = demands.get(keys.join());
      if (!other) demands.set(keys.join(), { value, task });
      else if (other.value !== value)
        problems.add(
          fieldOf(task, 'pod', ...keys),
          `is ${quoted(value)}, but ${quoted(other.value)} for task ${quoted(other.task.name)}, and pods that share a ` +
            'ReadWriteOnce claim need one node; use a ReadWriteMany claim or `storage.s3`',
        );
    }
  }
  return problems.list();
}

export function usesStore({ commitsFiles, parents }: PlanTask): boolean {
  return commitsFiles || parents.some(({ files, from }) => files && from.commitsFiles);
}

/** Finds where a field of a planned task is written. */
function locator({ spec }: Plan): (task: PlanTask, ...keys: string[]) => string {
  const { defaults, presets } = sharedLayers(spec);
  const written = new Map(
    (['tasks', 'finally'] as const).flatMap((section) =>
      (spec[section] ?? []).map(
        (settings, at) => [settings.name, { field: `spec.${section}[${at}]`, settings }] as const,
      ),
    ),
  );
  return (task, ...keys) => {
    const preset = task.spec.preset === undefined ? [] : [presets.get(task.spec.preset)!];
    return origin([written.get(task.name)!, ...preset, ...defaults], ...keys);
  };
}
