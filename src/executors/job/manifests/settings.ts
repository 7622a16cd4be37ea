import type { RunIdentity } from '../../../api/object-names.ts';
import type { Storage } from '../../../api/storage.ts';

/** What is the same for every pod of a run. */
export interface RunSettings {
  run: RunIdentity;
  /** The DagJob's own labels. */
  labels: Record<string, string>;
  agentImage: string;
  storage: Storage;
  /** The claim can be mounted on only one node at a time. */
  sharesNode: boolean;
}
