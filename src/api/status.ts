import * as z from 'zod';
import { textMap } from './scalars.ts';

export const RUN_PHASES = ['Pending', 'Running', 'Suspended', 'Succeeded', 'Failed', 'Cancelled', 'Invalid'] as const;
export const TASK_PHASES = ['Pending', 'Running', 'Succeeded', 'Failed', 'Skipped', 'Cancelled'] as const;

const time = z.iso.datetime();
const taskPhase = z.enum(TASK_PHASES);

export const condition = z.object({
  type: z.string().describe('`Ready`, `Reconciling`, `Stalled` or `Finished`.'),
  status: z.enum(['True', 'False', 'Unknown']).describe('Whether it holds.'),
  reason: z.string().describe('Why, in a word.'),
  message: z.string().describe('Why, in a sentence.'),
  observedGeneration: z.int().describe('The generation that it speaks of.'),
  lastTransitionTime: time.describe('When `status` last changed.'),
});

export const fieldError = z.object({
  field: z.string().describe('A path such as `spec.tasks[2].image`.'),
  message: z.string().describe('What is wrong with it.'),
});

const ranges = (what: string): z.ZodOptional<z.ZodString> =>
  z.string().optional().describe(`${what}, as ranges: \`0-97,99\`.`);

const taskStatus = z.object({
  phase: taskPhase.describe('Where the task stands.'),
  reason: z.string().optional().describe('Why, in a word.'),
  message: z.string().optional().describe("Why, in a sentence. After a failure, the log's last lines too."),
  attempts: z.int().optional().describe('Attempts started; for partitions, the most of any.'),
  exitCode: z.int().optional().describe('Of the last attempt.'),
  result: z.string().optional().describe('What the task wrote to `$DAGJOB_RESULT`, less one final newline.'),
  resultCut: z.boolean().optional().describe('The result is not shown whole here.'),
  rerun: z.string().optional().describe('Why the task ran again.'),
  pod: z.string().optional().describe("The last attempt's pod."),
  readyAt: time.optional().describe('When its parents had ended.'),
  startedAt: time.optional().describe('When its first attempt started.'),
  finishedAt: time.optional().describe('When it ended.'),
  approvalToken: z.string().optional().describe('While it waits for approval: what a decision must name.'),
  partitions: z
    .object({
      total: z.int().describe('How many there are.'),
      running: ranges('Running partitions'),
      succeeded: ranges('Succeeded partitions'),
      failed: ranges('Failed partitions'),
      skipped: ranges('Skipped partitions'),
      cancelled: ranges('Cancelled partitions'),
    })
    .optional()
    .describe('For a partitioned task.'),
});

const stageStatus = z.object({
  name: z.string().describe("The stage's name."),
  phase: taskPhase.describe('Where its tasks stand.'),
  tasks: z.array(z.string()).describe('Its tasks, in order.'),
});

const storedLedger = z.object({
  format: z.int().describe('The version of this encoding.'),
  pages: z.array(z.string()).optional().describe('Owned ConfigMaps that hold the older records.'),
  journal: z.string().optional().describe('An owned ConfigMap that may hold records newer than status.'),
  records: z.string().describe('The newest records.'),
  requests: z.string().describe('A digest of the annotations that have been acted on.'),
  runId: z.string().optional().describe('The `runId` that the records belong to.'),
  stores: z.array(z.string()).optional().describe("Where the run's files must be deleted when it is."),
  expiresAt: time.optional().describe('When `ttl` passes, until the pods and files are gone.'),
});

export const dagJobStatus = z
  .object({
    phase: z.enum(RUN_PHASES).describe('Where the run stands.'),
    reason: z.string().describe('Why, in a word.'),
    message: z.string().describe('What the run is doing or waiting for, or how it ended.'),
    progress: z.string().describe('Tasks ended, of all: `7/10`.'),
    stageProgress: z.string().describe('Stages ended, of all.'),
    startedAt: time.describe('When the run started.'),
    finishedAt: time.describe('When it ended.'),
    duration: z.string().describe('From its start to its end.'),
    inFinally: z.boolean().describe('Only `finally` tasks are left.'),
    observedGeneration: z.int().describe('The generation that this status speaks of.'),
    errors: z.array(fieldError).describe('What is wrong with the spec.'),
    warnings: z.array(z.string()).describe('What makes the run slower than its spec asks for.'),
    outputs: textMap.describe('The values of `spec.outputs`.'),
    stages: z.array(stageStatus).describe('The stages, parents first.'),
    tasks: z.record(z.string(), taskStatus).describe('Each task, by name.'),
    truncated: z.boolean().describe('Some tasks, stages or outputs do not fit here; `dagjob get -o json` shows all.'),
    conditions: z.array(condition).describe('`Ready` is true only when the observed generation has succeeded.'),
    revision: z.int().describe("Counts the operator's changes, so that a stale write fails."),
    ledger: storedLedger.describe("The operator's full record of the run."),
  })
  .partial();

export type RunPhase = (typeof RUN_PHASES)[number];
export type TaskPhase = (typeof TASK_PHASES)[number];
export type Condition = z.infer<typeof condition>;
export type FieldError = z.infer<typeof fieldError>;
export type TaskStatus = z.infer<typeof taskStatus>;
export type StageStatus = z.infer<typeof stageStatus>;
export type StoredLedger = z.infer<typeof storedLedger>;
export type DagJobStatus = z.infer<typeof dagJobStatus>;
