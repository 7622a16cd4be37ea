/** What the scheduler asks to have run. The rest of this folder turns it into a Job. */
import type { Storage } from '../../../api/storage.ts';
import type { PlanTask } from '../../../plan/plan.ts';
import type { RunIdentity } from '../../../api/object-names.ts';
import type { Commit, ResultRule, Source } from '../../../protocol/work.ts';
import { LIMITS } from '../../../api/limits.ts';

export interface UnitOrder {
  task: PlanTask;
  partition: number;
  attempt: number;
  /** Its inputs and its item. */
  variables: Record<string, string>;
  commit?: Commit;
}

export interface TaskOrder {
  task: PlanTask;
  partitions: number;
  /** The files of parents that are not in the pod. */
  sources: Source[];
}

/** What is the same for every pod of a run. */
export interface Setting {
  run: RunIdentity;
  /** The DagJob's own labels. */
  labels: Record<string, string>;
  agentImage: string;
  storage: Storage;
  /** The claim can be mounted on only one node at a time. */
  sharesNode: boolean;
}

export interface Order extends Setting {
  /** Parents before children. */
  tasks: TaskOrder[];
  /** For an Indexed Job, those of its first pod. */
  units: UnitOrder[];
  /** By task, after OOM kills. */
  memoryFactors: Map<PlanTask, number>;
  preferredNodes: string[];
}

export function resultRule(task: PlanTask): ResultRule {
  return {
    read: task.resultRead,
    limit: task.resultRead ? task.resultLimit : Math.min(task.resultLimit, LIMITS.defaultResultBytes),
  };
}
