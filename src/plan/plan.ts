import type { DagJobSpec } from '../api/spec.ts';
import type { FieldError } from '../api/status.ts';
import type { Fusion, Task, Trigger } from '../api/task.ts';
import type { Expression } from '../expression/expression.ts';

export type Compiled = { plan: Plan; errors?: undefined } | { plan?: undefined; errors: FieldError[] };

export interface Plan {
  /** With its template, if it had one, merged in. */
  spec: DagJobSpec;
  /** The targets and their ancestors, then the `finally` tasks. Parents come before children. */
  tasks: PlanTask[];
  byName: Map<string, PlanTask>;
  /** Parents come before children, and `finally` stages last. */
  stages: Stage[];
  outputs: Map<string, Expression>;
  /** Every task of the plan that `outputs` name. */
  outputReads: PlanTask[];
  /** Whether any task's files leave its pod. */
  needsStorage: boolean;
  timeoutMs?: number;
  finallyTimeoutMs: number;
  ttlMs?: number;
}

/** How a task is divided. A narrow child shares the very object of its first narrow parent. */
export type Shape =
  | { kind: 'single' }
  | { kind: 'fixed'; count: number; items?: unknown[] }
  | { kind: 'dynamic'; source: string; forEach: Expression };

export interface PlanTask {
  /** Its place in `Plan.tasks`. */
  index: number;
  name: string;
  /** With `defaults` and its preset merged in. */
  spec: Task & { image: string };
  finally: boolean;
  /** Named in `targets`, or a sink, or in `finally`. */
  target: boolean;
  fusion: Fusion;
  pure: boolean;
  /** Whose pod it runs in: its own, one for its partition of its stage, or one for all the run's tasks that are like it. */
  sharing: 'none' | 'stage' | 'run';
  stage: Stage;
  parents: PlanEdge[];
  children: PlanEdge[];
  shape: Shape;
  /** Before a shuffle: the children's number of partitions. */
  buckets?: number;
  /** Has `files`, and they are committed to the store: always, unless it is `pure` and only narrow children in its stage take them. */
  commitsFiles: boolean;
  /** It is `pure`, and may run again after a child has used its files, so it must be known whether they are the same. */
  comparesFiles: boolean;
  /** Some expression may read its result, or `cache` keeps it, so it must come back whole. */
  resultRead: boolean;
  resultLimit: number;
  /** Every task that its expressions name. */
  reads: PlanTask[];
  /** Those of `reads` that narrow edges alone lead from: their `.result` and `.phase` are the same partition's. */
  readsAligned: PlanTask[];
  /** Those of `readsAligned` whose `.results` or `.phases` it reads other than at `[partition]`: it waits for all of them. */
  readsWhole: PlanTask[];
  trigger: Trigger;
  inputs: Map<string, Expression>;
  when?: Expression;
  preferNodes?: Expression;
  concurrency?: { key: Expression; limit: number };
  cache?: { key: Expression; maxAgeMs?: number };
  approval?: { message?: string; timeoutMs?: number };
  tolerate: { count: number } | { percent: number };
  retries: number;
  disruptionRetries: number;
  backoff: { initialMs: number; factor: number; maxMs: number };
  timeoutMs?: number;
  startTimeoutMs: number;
}

export interface PlanEdge {
  from: PlanTask;
  to: PlanTask;
  type?: 'narrow' | 'wide' | 'shuffle';
  /** The parent has `files`, and the edge passes them. */
  files: boolean;
  /** Why its ends are in different stages, as a phrase; undefined if they are in one. */
  cut?: string;
}

export interface Stage {
  /** Its place in `Plan.stages`. */
  index: number;
  /** Its last task's name. */
  name: string;
  /** Parents before children. All have the same number of partitions, and the same container and `pod` settings. */
  tasks: PlanTask[];
  /** Some of its files stay on a pod's disk, so all of one partition's tasks must run in that pod. */
  keepsFiles: boolean;
  parents: Stage[];
}
