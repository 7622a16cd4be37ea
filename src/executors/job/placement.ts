/** Which pod an attempt runs in, and how long a shared pod stays when it has nothing to do. */
import { digest } from '../../api/digest.ts';
import type { AttemptSpec } from '../../engine/attempts.ts';
import { unitEnding } from '../../engine/record.ts';
import type { Run } from '../../engine/run.ts';
import type { JobRecord } from '../../ledger/records.ts';
import { containerDigest } from '../../plan/cuts.ts';
import type { Plan, PlanTask } from '../../plan/plan.ts';
import { usesStore } from '../../plan/storage.ts';
import { podSignature } from './manifests/task-pod.ts';

export type SharedRecord = JobRecord & { kind: 'shared' };

/** Attempts side by side in a pod that is shared by the run. */
export const SLOTS = 32;
/** The load that such a pod holds, running or waiting its turn, before there is another. It bounds its unsaved reports too. */
const POD_LOAD = 500;
/** How long a pod waits for more work, and how long a second one of its kind does. */
const LINGER_MS = 10_000;
const SPARE_LINGER_MS = 2000;

/** The tasks that can run in one another's pods. */
export interface Group {
  id: string;
  tasks: PlanTask[];
  usesStore: boolean;
}

export interface Groups {
  of: Map<PlanTask, Group>;
  byId: Map<string, Group>;
}

export function groupTasks(plan: Plan, storage: unknown): Groups {
  const sharing = plan.tasks.filter((task) => task.sharing !== 'none');
  const kinds = Map.groupBy(
    sharing,
    (task) => `${containerDigest(task)} ${task.sharing === 'run' ? task.finally : task.stage.name}`,
  );
  const groups: Groups = { of: new Map(), byId: new Map() };
  for (const [kind, tasks] of kinds) {
    const store = tasks.some(usesStore);
    // `finally` tasks get the main tasks' pod, unless they differ in needing the store.
    const id = digest([kind.split(' ')[0], store && storage], 12);
    const group = { id, tasks, usesStore: store };
    for (const task of tasks) groups.of.set(task, group);
    groups.byId.set(id, {
      ...group,
      tasks: [...(groups.byId.get(id)?.tasks ?? []), ...(tasks[0]!.sharing === 'run' ? tasks : [])],
    });
  }
  return groups;
}

/** What an attempt needs of a shared pod. Undefined if it gets a pod to itself. */
export function sharedPodFor(attempt: AttemptSpec, groups: Groups): SharedRecord | undefined {
  const { task, partition, alone, memoryFactor, preferredNodes } = attempt;
  if (task.sharing === 'none' || (task.sharing === 'run' && alone && !task.stage.keepsFiles)) return undefined;
  const { id } = groups.of.get(task)!;
  if (task.sharing === 'run' && !alone)
    return { kind: 'shared', held: {}, group: id, nodes: preferredNodes.join() || undefined };
  return { kind: 'shared', held: {}, group: `${id}*${memoryFactor}`, lane: { stage: task.stage.name, partition } };
}

/** Equal for pods that can run the same attempts, wherever they were placed. */
export function podKind({ group, lane }: SharedRecord): string {
  return lane ? `${group}/${lane.stage}/${lane.partition}` : group;
}

export interface OpenPod {
  name: string;
  record: SharedRecord;
  attempts: number;
  load: number;
}

/** Of the pods of the right kind. Where the user has said how many run at once, none waits its turn inside a pod. */
export function choosePod<Pod extends OpenPod>(
  pods: Pod[],
  wanted: SharedRecord,
  load: number,
  limited: boolean,
): Pod | undefined {
  if (wanted.lane) return pods[0];
  const near = pods.filter(({ record }) => record.nodes === wanted.nodes);
  return (
    near.find((pod) => pod.attempts < SLOTS && pod.load + load <= POD_LOAD) ??
    (limited ? undefined : near.find((pod) => pod.load + load <= POD_LOAD))
  );
}

/** Partitions from 0 up whose pods would differ only by index share an Indexed Job. */
export function intoJobs(attempts: AttemptSpec[]): AttemptSpec[][] {
  return [...Map.groupBy(attempts, ({ task }) => task).values()].flatMap((own) => {
    const sorted = own.toSorted((a, b) => a.partition - b.partition);
    const signature = sorted.length > 1 ? podSignature(sorted[0]!) : '';
    const odd = sorted.findIndex(
      (attempt, at) => attempt.partition !== at || (at > 0 && podSignature(attempt) !== signature),
    );
    const together = sorted.splice(0, odd < 0 ? sorted.length : odd);
    return [...(together.length > 0 ? [together] : []), ...sorted.map((attempt) => [attempt])];
  });
}

/** How long a shared pod with no work stays. `spare` says that an older one of its kind is there too. */
export function lingerMs(run: Readonly<Run>, groups: Groups, { group, lane }: SharedRecord, spare: boolean): number {
  const { plan, ledger, hold } = run;
  if (hold?.reason === 'Suspended') return 0;
  const expected = lane
    ? plan.byName
        .get(lane.stage)
        ?.stage.tasks.some((task) => task.sharing !== 'none' && !unitEnding(run, task, lane.partition))
    : groups.byId.get(group)?.tasks.some(({ name }) => !ledger.task(name).end);
  return expected ? (spare ? SPARE_LINGER_MS : LINGER_MS) : 0;
}
