import type { RunIdentity } from '../../api/object-names.ts';
import type { RunEvent } from '../../engine/decision.ts';
import type { TaskGroup } from '../../kube/task-group.ts';
import type { Dependencies } from '../dependencies.ts';

/** What the parts that act for one run share. */
export interface RunContext {
  deps: Dependencies;
  run: RunIdentity;
  tasks: TaskGroup;
  /** Tells the engine what a request has found, and asks for a new decision. */
  report: (event: RunEvent) => void;
}
