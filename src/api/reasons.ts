/** Every reason that a run or a task can show: what it means, and what to do. docs/reasons.md is made from this. */
export const REASONS = {
  // Waiting
  WaitingForParents: ['A parent has not ended.', 'Nothing; `dagjob why` names the parent.'],
  WaitingForTemplate: ['The DagTemplate does not exist yet.', 'Apply it.'],
  WaitingForStorage: [
    'The claim is missing or was refused, or there is no default StorageClass.',
    'Fix the claim, or set `storage`.',
  ],
  WaitingForKey: [
    'Others hold the `concurrency` key.',
    'Wait, or raise the limit. The message gives the place in the queue.',
  ],
  WaitingForApproval: ['The task has `approval`.', '`dagjob approve` or `dagjob reject`.'],
  WaitingForSlot: [
    '`parallelism` is used up, or the run has as many pods starting as it may.',
    'Wait, or raise `parallelism`.',
  ],
  WaitingForPodToEnd: [
    "The last attempt's pod is shutting down, or its node does not answer.",
    'If the node is gone for good, delete it or taint it `node.kubernetes.io/out-of-service`.',
  ],
  WaitingForAgent: [
    "The operator cannot reach the agent in the task's pod, or its log. Nothing is run again meanwhile.",
    "Check that the API server can reach the pod's kubelet, as `kubectl logs` needs too.",
  ],
  CheckingCache: ['The image digest or the cache entry is being looked up.', 'Nothing.'],
  BackingOff: ['An attempt failed, and the next waits for `backoff`.', 'Read the message for the failure.'],
  Starting: ['The pod is being created, or its image pulled.', 'Nothing.'],
  Queued: ['The Job is suspended, as Kueue does until it admits it.', 'Look at the queue.'],
  QuotaExceeded: ['A ResourceQuota is full. The wait costs no retry and no timeout.', 'Free or raise the quota.'],
  Unschedulable: [
    'No node fits, or the chosen node has not taken the pod. The wait costs no retry and no timeout.',
    'Add a node, or ask for less.',
  ],
  Suspended: ['The run is suspended.', '`dagjob resume`, or unset `suspend`.'],
  Draining: ['The work was edited, and running pods finish first.', 'Wait, or `dagjob cancel`.'],
  ApiUnavailable: ['A request to the API server failed, and is being repeated.', 'Read the message.'],
  // Waiting, then failed after `startTimeout`
  ImageUnavailable: [
    'The image cannot be pulled. The task fails after `startTimeout`.',
    'Fix the name or the pull secret.',
  ],
  ConfigMissing: [
    'A Secret, ConfigMap or volume is missing or wrong. The task fails after `startTimeout`.',
    'Create or fix it.',
  ],
  AdmissionRefused: [
    'The cluster refuses the Job or its pods. The task fails after `startTimeout`, or at once if the Job is malformed.',
    'Fix what the message names.',
  ],
  // Failed
  Error: [
    'The task exited with a code other than 0.',
    'Read the log lines in the message; fix and apply, or `dagjob retry`.',
  ],
  StartError: ['The command could not be started.', 'Check `command`, the shebang and `workingDir` against the image.'],
  OOMKilled: [
    'The task, or one of its processes, was killed for memory.',
    'Raise the limit, or set `retries` and `memoryOnRetry`.',
  ],
  Timeout: ['The attempt, or the run, passed its `timeout`.', 'Raise it, then `dagjob retry`.'],
  Evicted: [
    'The pod was evicted or preempted. Tried again within `disruptionRetries`.',
    'Raise `disruptionRetries`, or use steadier nodes.',
  ],
  PodLost: ['The pod, its Job or its node went away. Tried again within `disruptionRetries`.', 'Find what deleted it.'],
  StorageFailed: [
    'The store did not answer or refused. Tried again within `disruptionRetries`.',
    'Fix the store or its credentials.',
  ],
  StorageFull: ['The store or the node has no room.', 'Give it more, then `dagjob retry`.'],
  FilesInvalid: ['What the task left in `$DAGJOB_OUT` cannot be passed on.', 'Fix what the message names.'],
  FilesLost: [
    'Files are gone from the store, and the task that made them is not `pure`, or has lost them too often.',
    'Find what deletes them, then run the command in the message.',
  ],
  OutputChanged: [
    'A `pure` task ran again and gave other output, and a task that cannot be repeated has used the first.',
    '`dagjob retry` runs it and all that follows it.',
  ],
  OutcomeLost: [
    'The attempt may have run to its end, and its outcome or result cannot be read. It is not run again unasked.',
    'Check what it did, then `dagjob retry`.',
  ],
  ResultTooLarge: [
    "A result that something reads is over `resultLimit`, or over the run's total.",
    'Raise the limit, or pass files.',
  ],
  ResultNotText: [
    'A result that something reads is not UTF-8 text, or holds U+FFFD, which Kubernetes puts for other bytes.',
    'Encode it, or pass files.',
  ],
  ExpressionFailed: ['An expression failed, or gave the wrong type.', 'Fix the expression that the message names.'],
  InputInvalid: [
    'An input or item is null, too large or holds a zero byte.',
    'Test for null in the expression, or pass files.',
  ],
  TooManyPartitions: ['`forEach` gave more items than a task may have.', 'Put several items in a partition.'],
  PartitionMismatch: ['Narrow parents have different numbers of partitions.', 'Make one of the edges `wide`.'],
  PartitionsFailed: [
    'More partitions failed than `tolerateFailures` allows.',
    'Read the first failure in the message; `dagjob retry` runs only the failed.',
  ],
  Rejected: ['The approval was rejected.', '`dagjob retry` asks again.'],
  ApprovalTimeout: ['Nobody decided in time.', '`dagjob retry` asks again.'],
  // Skipped or cancelled
  UpstreamFailed: ['An ancestor failed.', 'Fix the ancestor, or set `trigger`.'],
  UpstreamSkipped: ['A parent was skipped.', 'Set `trigger` if the task should go on.'],
  ConditionFalse: ['`when` was false, or `anyFailed` saw no failure.', 'Nothing.'],
  NotNeeded: ['It is `pure`, and only tasks that were found in the cache needed it.', 'Nothing.'],
  RunStopped: ['The run was cancelled, timed out, or stopped at a failure.', '`dagjob retry`.'],
  // Succeeded, or run again
  CacheHit: ['The outcome came from the cache.', "Change the cache's key to run it."],
  FilesNeeded: [
    'It had succeeded and is `pure`, but its files are needed and gone, or were made of files that have changed.',
    'Nothing. An edge that is not `narrow` keeps files past their pod.',
  ],
  Edited: ['It runs again because its work, or an ancestor, changed.', 'Nothing.'],
  Retried: ['It runs again because of `dagjob retry`.', 'Nothing.'],
  // The run
  Running: ['Tasks are running.', 'Nothing.'],
  Succeeded: ['Every task succeeded or was skipped.', 'Nothing.'],
  TaskFailed: ['A task failed.', 'Fix and apply, or `dagjob retry`.'],
  Cancelled: ['The run was cancelled.', '`dagjob retry`.'],
  InvalidSpec: [
    'The spec has errors. A run that was going goes on with its last valid spec.',
    'Fix the fields in `status.errors`.',
  ],
  StateLost: [
    "A ConfigMap that holds part of the run's status was deleted or damaged.",
    'Change `runId`, or `dagjob retry`, to run everything again.',
  ],
} as const satisfies Record<string, readonly [meaning: string, remedy: string]>;

export type Reason = keyof typeof REASONS;
