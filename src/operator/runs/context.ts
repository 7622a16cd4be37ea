import type { Observed } from '../../engine/observed.ts';
import type { RunIdentity } from '../../api/object-names.ts';
import type { TaskGroup } from '../../kube/task-group.ts';
import type { Dependencies } from '../dependencies.ts';

/** What the parts that act for one run share. */
export interface RunContext {
  deps: Dependencies;
  run: RunIdentity;
  facts: Observed;
  tasks: TaskGroup;
  /** Shared by all runs: how many have a status to save. */
  backlog: { size: number };
  /** Asks for a new decision, because something has changed about this Job, or about the run. */
  requeue: (job?: string) => void;
}
