import * as z from 'zod';
import { LIMITS } from './limits.ts';
import {
  anyJson,
  count,
  duration,
  expression,
  intOrString,
  kubeObject,
  positive,
  taskName,
  textMap,
} from './scalars.ts';

export const fusion = z.enum(['none', 'pod', 'container']);

const quantities = z.record(z.string(), intOrString);

const podSettings = z
  .strictObject({
    labels: textMap.describe("Labels for the task's Jobs and pods."),
    annotations: textMap.describe("Annotations for the task's pods."),
    sidecars: z.array(kubeObject).describe('Containers that start before the task and are stopped after it.'),
    volumes: z.array(kubeObject).describe('As in a pod.'),
    serviceAccountName: z.string().describe('As in a pod. Without it the pod gets no API token.'),
    automountServiceAccountToken: z.boolean().describe('As in a pod.'),
    securityContext: kubeObject.describe('As in a pod.'),
    imagePullSecrets: z.array(z.strictObject({ name: z.string().describe('A Secret.') })).describe('As in a pod.'),
    nodeName: z.string().describe('As in a pod.'),
    nodeSelector: textMap.describe('As in a pod.'),
    affinity: kubeObject.describe('As in a pod.'),
    tolerations: z.array(kubeObject).describe('As in a pod.'),
    topologySpreadConstraints: z.array(kubeObject).describe('As in a pod.'),
    priorityClassName: z.string().describe('As in a pod.'),
    runtimeClassName: z.string().describe('As in a pod.'),
    schedulerName: z.string().describe('As in a pod.'),
    terminationGracePeriodSeconds: count.describe('As in a pod.'),
    resourceClaims: z.array(kubeObject).describe('As in a pod.'),
    hostAliases: z.array(kubeObject).describe('As in a pod.'),
    hostNetwork: z.boolean().describe('As in a pod.'),
    hostUsers: z.boolean().describe('As in a pod.'),
    dnsPolicy: z.string().describe('As in a pod.'),
    dnsConfig: kubeObject.describe('As in a pod.'),
    enableServiceLinks: z.boolean().describe('As in a pod, but false by default.'),
  })
  .partial();

const variable = z.strictObject({
  name: z.string().min(1).describe("The variable's name."),
  value: z.string().optional().describe('As in a container.'),
  valueFrom: kubeObject.optional().describe('As in a container.'),
});

/** What `defaults` and `presets` may set. */
export const taskSettings = z
  .strictObject({
    image: z.string().min(1).describe('The container image.'),
    command: z.array(z.string()).describe("As in a container. Without it or `script`, the image's entrypoint runs."),
    args: z.array(z.string()).describe('As in a container. `$(NAME)` gives a variable, an input too.'),
    script: z.string().describe('In place of `command`. Run by `sh -e` unless it starts with `#!`.'),
    env: z.array(variable).describe('As in a container. Merged with defaults by name.'),
    envFrom: z.array(kubeObject).describe('As in a container.'),
    resources: z
      .strictObject({
        requests: quantities.describe('As in a container.'),
        limits: quantities.describe('As in a container.'),
        claims: z.array(kubeObject).describe('As in a container.'),
      })
      .partial()
      .describe('As in a container.'),
    volumeMounts: z.array(kubeObject).describe('As in a container; the volumes are in `pod.volumes`.'),
    securityContext: kubeObject.describe('As in a container.'),
    workingDir: z.string().describe('As in a container.'),
    imagePullPolicy: z.enum(['Always', 'IfNotPresent', 'Never']).describe('As in a container.'),
    pod: podSettings.describe('Pod-level settings. Tasks share a pod only if these are equal.'),
    config: anyJson.describe('Any JSON, handed over as the file `$DAGJOB_CONFIG`.'),
    fusion: fusion.describe("Overrides the run's `fusion`."),
    pure: z
      .boolean()
      .describe(
        'The task has no effect but its result and files, so it may be skipped, repeated, or share a pod with a narrow child.',
      ),
    inputs: z
      .record(z.string(), expression)
      .describe('Environment variable to CEL expression. Text arrives unchanged, anything else as JSON.'),
    partitions: count.max(LIMITS.partitions).describe('Run the task this many times, side by side.'),
    forEach: anyJson.describe('A list, or an expression that gives one: a partition for each item.'),
    parallelism: positive.describe('Most partitions running at once.'),
    tolerateFailures: intOrString.describe(
      'How many partitions may fail with the task still succeeding: `3` or `10%`.',
    ),
    preferNodes: expression.describe(
      "An expression giving the name, or names, of the nodes where a partition's data is.",
    ),
    files: z.boolean().describe('The task writes files to `$DAGJOB_OUT` for its children.'),
    resultLimit: intOrString.describe(
      'Largest result, up to `1Mi`. Default: under 4Ki (4095 bytes), or `1Mi` if a `forEach` reads it.',
    ),
    when: expression.describe('The task, or partition, is skipped unless this is true.'),
    trigger: z
      .enum(['allSucceeded', 'allDone', 'anySucceeded', 'anyFailed'])
      .describe('What the parents must have come to. Default: `allSucceeded`.'),
    retries: count.max(1000).describe("Further attempts after the task's own failures. Default: 0."),
    backoff: z
      .strictObject({
        initial: duration.describe('The wait before the first retry. Default: `1s`.'),
        factor: z.number().min(1).describe('Each wait is this many times the last. Default: 2.'),
        max: duration.describe('The longest wait. Default: `5m`, or `initial` if that is longer.'),
      })
      .partial()
      .describe('The wait between attempts.'),
    fatalExitCodes: z.array(z.int().min(1).max(255)).describe('Exit codes that are never retried.'),
    memoryOnRetry: z.number().min(1).max(16).describe('A factor for memory requests and limits after each OOM kill.'),
    disruptionRetries: count.max(1000).describe('Further attempts after evictions and lost pods. Default: 4.'),
    timeout: duration.describe('Deadline of each attempt, from the start of its process.'),
    startTimeout: duration.describe('How long a pod that cannot start is given. Default: `5m`.'),
    concurrency: z
      .strictObject({
        key: expression.describe('An expression giving the key.'),
        limit: positive.describe('Most attempts that hold the key at once.'),
      })
      .describe("Limits attempts across the namespace's runs, first come first served."),
    cache: z
      .strictObject({
        key: expression.describe('An expression giving the key.'),
        maxAge: duration.optional().describe('Older entries are not used.'),
      })
      .describe(
        'Reuse an earlier outcome in the namespace with the same key, task, inputs, image digest and input files.',
      ),
    approval: z
      .strictObject({
        message: z.string().max(1024).describe('Shown to whoever decides.'),
        timeout: duration.describe('The task fails if nobody decides in this time.'),
      })
      .partial()
      .describe('Wait for `dagjob approve` or `dagjob reject`.'),
  })
  .partial();

export const task = z.strictObject({
  name: taskName.describe('Unique in the run.'),
  displayName: z.string().max(256).optional().describe('A title, in any script.'),
  preset: z.string().optional().describe('Take the fields of this entry of `presets`.'),
  dependsOn: z.array(z.string()).optional().describe('Parents: short for edges with no type.'),
  ...taskSettings.shape,
});

export type Fusion = z.infer<typeof fusion>;
export type PodSettings = z.infer<typeof podSettings>;
export type TaskSettings = z.infer<typeof taskSettings>;
export type Task = z.infer<typeof task>;
export type Trigger = NonNullable<Task['trigger']>;
