/** Every name that DagJob puts on, or reads from, a cluster object. */

export const GROUP = 'dagjob.dev';
export const VERSION = 'v1alpha1';
export const API_VERSION = `${GROUP}/${VERSION}`;

export const LABELS = {
  /** On everything that belongs to a run. */
  runUid: `${GROUP}/run-uid`,
  /** The run's name, cut to a label's length. */
  run: `${GROUP}/run`,
  stage: `${GROUP}/stage`,
  /** The ledger revision that a Job was created at. */
  revision: `${GROUP}/revision`,
  /** On pods that must share a node because they share a ReadWriteOnce claim. */
  claim: `${GROUP}/claim`,
  cache: `${GROUP}/cache`,
  /** On the Job that deletes a run's files, which must outlive the run's other Jobs. */
  cleans: `${GROUP}/cleans`,
  shard: `${GROUP}/shard`,
  kueueQueue: 'kueue.x-k8s.io/queue-name',
} as const;

export const ANNOTATIONS = {
  /** A `RetryRequest` as JSON. Each new value retries once. */
  retry: `${GROUP}/retry`,
  /** Each new value cancels once. */
  cancel: `${GROUP}/cancel`,
  /** `"true"` suspends. */
  suspend: `${GROUP}/suspend`,
  scheduledAt: `${GROUP}/scheduled-at`,
  timeZone: `${GROUP}/time-zone`,
  /** On a Job's pods: the ledger records that were not yet in status when it was created. */
  journal: `${GROUP}/journal`,
  /** On a pod whose task has an agent and no launcher: the task's exit code, for the agent to read. */
  exitCode: `${GROUP}/exit-code`,
} as const;

/** Followed by a task's name; the value is an `ApprovalDecision` as JSON. */
export const APPROVAL_PREFIX = `approval.${GROUP}/`;

/** Held by a run whose files are on storage that outlives it. */
export const FILES_FINALIZER = `${GROUP}/files`;

/** Holds a Job's pod back until the operator has seen that it is the one pod of its attempt. */
export const SCHEDULING_GATE = `${GROUP}/attempt`;
