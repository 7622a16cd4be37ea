import * as z from 'zod';
import { LIMITS } from './limits.ts';
import { anyJson, duration, expression, positive } from './scalars.ts';
import { storage } from './storage.ts';
import { fusion, task, taskSettings } from './task.ts';

const edge = z.strictObject({
  from: z.string().describe('The parent.'),
  to: z.string().describe('The child.'),
  type: z
    .enum(['narrow', 'wide', 'shuffle'])
    .optional()
    .describe('`narrow`: partition by partition. `wide`: all of the parent. `shuffle`: all of it, in buckets.'),
  files: z.boolean().optional().describe("`false` passes none of the parent's files."),
});

/** What a DagJob and a DagTemplate have in common. */
const graph = {
  tasks: z.array(task).max(LIMITS.tasks).describe('The tasks.'),
  edges: z.array(edge).max(LIMITS.edges).describe('The order of the tasks, and how data passes between them.'),
  finally: z.array(task).max(100).describe('Tasks that run at the end, also after a failure, timeout or cancel.'),
  targets: z.array(z.string()).describe('Run only these tasks and their ancestors. Default: every sink.'),
  outputs: z.record(z.string(), expression).describe('Expressions whose values appear, as text, in `status.outputs`.'),
  defaults: taskSettings.describe('Fields for all tasks. Maps merge, and the task wins.'),
  presets: z.record(z.string(), taskSettings).describe('Named sets of fields that a task takes with `preset`.'),
  fusion: fusion.describe(
    'Which tasks share a pod: none, `pure` tasks with their narrow children (`pod`, the default), or all that can (`container`).',
  ),
  parallelism: positive.describe('Most tasks and partitions running at once.'),
  timeout: duration.describe('Deadline of the run, not counting time suspended, queued for its key, or in `finally`.'),
  finallyTimeout: duration.describe('Deadline of the `finally` tasks together. Default: `1h`.'),
  onFailure: z
    .enum(['continue', 'stop'])
    .describe("`continue` (the default) lets branches that don't need a failed task finish."),
  storage: storage.describe("Where files are kept. Default: the operator's setting, else a 10Gi claim for the run."),
  concurrency: z
    .strictObject({
      key: z.string().min(1).max(253).describe('Plain text.'),
      limit: positive.describe('Most runs that hold the key at once.'),
    })
    .describe('Limits runs in the namespace, first come first served.'),
  ttl: duration.describe("When a finished run's pods and files are deleted. The DagJob stays."),
};

export const dagJobSpec = z
  .strictObject({
    ...graph,
    parameters: z.record(z.string(), anyJson).describe('JSON values that expressions see as `params`.'),
    templateRef: z
      .strictObject({ name: z.string().min(1).describe("A DagTemplate in the run's namespace.") })
      .describe('Run a template, in place of `tasks`. Other fields set here override its own.'),
    suspend: z.boolean().describe("Start no more attempts, and stop the run's clock."),
    cancel: z.boolean().describe('Stop the run.'),
    runId: z.string().max(253).describe('Change it to run everything again.'),
    onEdit: z.enum(['rerun', 'ignore']).describe('`ignore` leaves a finished run alone unless `runId` changes.'),
  })
  .partial();

export const dagTemplateSpec = z
  .strictObject({
    ...graph,
    parameters: z.record(z.string(), anyJson).describe('Parameters that a run may set, with their defaults.'),
    requiredParameters: z.array(z.string()).describe('Parameters that a run must set.'),
  })
  .partial();

export type Edge = z.infer<typeof edge>;
export type DagJobSpec = z.infer<typeof dagJobSpec>;
export type DagTemplateSpec = z.infer<typeof dagTemplateSpec>;
