/** The part of Argo's API that the import understands. Any other field is refused by name. */
import * as z from 'zod';
import { kubeObject, textMap } from '../api/scalars.ts';
import { type At, Refusal } from './refusal.ts';
import { toJson } from './text.ts';

const anyText = z.union([z.string(), z.number(), z.boolean()]).transform(String);
const name = z.string().regex(/^[\w-]+$/, 'must be letters, digits, "-" and "_"');
const fields = <Shape extends z.ZodRawShape>(shape: Shape): ReturnType<z.ZodObject<Shape, z.core.$strict>['partial']> =>
  z.strictObject(shape).partial() as never;
const value = z.unknown().transform((given) => (typeof given === 'string' ? given : toJson(given)));

const parameter = fields({ value, default: value, enum: z.array(anyText), description: z.string() }).extend({ name });

const outputParameter = fields({
  value: anyText,
  description: z.string(),
  globalName: name,
  valueFrom: fields({ path: z.string(), parameter: z.string(), expression: z.string(), default: anyText }),
}).extend({ name });

const archive = fields({ none: fields({}), tar: fields({ compressionLevel: z.int() }), zip: fields({}) });
const raw = z.strictObject({ data: z.string() });
const source = { from: z.string(), fromExpression: z.string(), subPath: z.string(), optional: z.boolean() };
const artifactArgument = fields({ ...source, raw }).extend({ name });
const inputArtifact = fields({
  path: z.string(),
  mode: z.int().min(0).max(0o777),
  recurseMode: z.boolean(),
  optional: z.boolean(),
  archive,
  raw,
}).extend({ name });
const outputArtifact = fields({ ...source, path: z.string(), archive, globalName: name }).extend({ name });

const argumentList = fields({ parameters: z.array(parameter), artifacts: z.array(artifactArgument) });
const callee = { template: z.string(), templateRef: z.strictObject({ name: z.string(), template: z.string() }) };
const hooks = fields({ exit: fields({ ...callee, arguments: argumentList, expression: z.string() }) });

const step = fields({
  ...callee,
  inline: kubeObject,
  arguments: argumentList,
  when: anyText,
  withItems: z.array(z.unknown()),
  withParam: z.string(),
  withSequence: fields({ count: anyText, start: anyText, end: anyText, format: z.string() }),
  continueOn: fields({ failed: z.boolean(), error: z.boolean() }),
  onExit: z.string(),
  hooks,
}).extend({ name });

const dagTask = step.extend({ depends: z.string().optional(), dependencies: z.array(name).optional() });

const container = fields({
  name: z.string(),
  imagePullPolicy: z.string(),
  command: z.array(z.string()),
  args: z.array(z.string()),
  workingDir: z.string(),
  env: z.array(fields({ value: z.string(), valueFrom: kubeObject }).extend({ name: z.string() })),
  envFrom: z.array(kubeObject),
  resources: kubeObject,
  securityContext: kubeObject,
  volumeMounts: z.array(z.looseObject({ name: z.string(), mountPath: z.string() })),
}).extend({ image: z.string() });

const retryStrategy = fields({
  limit: anyText,
  retryPolicy: z.string(),
  backoff: fields({ duration: anyText, factor: anyText, cap: anyText }),
});

const podMetadata = fields({ labels: textMap, annotations: textMap });

/** What a workflow and a template may both set. */
const shared = {
  nodeSelector: textMap,
  affinity: kubeObject,
  tolerations: z.array(kubeObject),
  serviceAccountName: z.string(),
  automountServiceAccountToken: z.boolean(),
  securityContext: kubeObject,
  priorityClassName: z.string(),
  schedulerName: z.string(),
  hostAliases: z.array(kubeObject),
  volumes: z.array(z.looseObject({ name: z.string() })),
  activeDeadlineSeconds: anyText,
  parallelism: z.int().min(1),
  retryStrategy,
};

export const template = fields({
  ...shared,
  name: z.string(),
  inputs: fields({ parameters: z.array(parameter), artifacts: z.array(inputArtifact) }),
  outputs: fields({ parameters: z.array(outputParameter), artifacts: z.array(outputArtifact) }),
  metadata: podMetadata,
  timeout: anyText,
  container,
  script: container.extend({ source: z.string() }),
  steps: z.array(z.array(step).min(1)).min(1),
  dag: fields({ target: z.string(), failFast: z.boolean() }).extend({ tasks: z.array(dagTask).min(1) }),
});

export const workflowSpec = fields({
  ...shared,
  entrypoint: z.string(),
  // Each is checked when it is first called, so that one that never runs refuses nothing.
  templates: z.array(z.looseObject({ name: z.string() })),
  workflowTemplateRef: z.strictObject({ name: z.string() }),
  arguments: argumentList,
  onExit: z.string(),
  hooks,
  suspend: z.boolean(),
  podMetadata,
  podPriorityClassName: z.string(),
  imagePullSecrets: z.array(z.strictObject({ name: z.string() })),
  hostNetwork: z.boolean(),
  dnsPolicy: z.string(),
  dnsConfig: kubeObject,
});

export const cronSpec = fields({
  schedule: z.string(),
  schedules: z.array(z.string()),
  timezone: z.string(),
  concurrencyPolicy: z.enum(['Allow', 'Forbid', 'Replace']),
  suspend: z.boolean(),
  startingDeadlineSeconds: z.int(),
  successfulJobsHistoryLimit: z.int(),
  failedJobsHistoryLimit: z.int(),
  workflowMetadata: podMetadata,
}).extend({ workflowSpec: kubeObject });

export const metadata = z
  .object({ name: z.string(), generateName: z.string(), namespace: z.string(), labels: textMap, annotations: textMap })
  .partial();

export type Template = z.infer<typeof template>;
export type Container = z.infer<typeof container> & { source?: string };
export type Step = z.infer<typeof dagTask>;
export type Arguments = z.infer<typeof argumentList>;
export type ArtifactSource = z.infer<typeof artifactArgument>;
export type Hook = NonNullable<z.infer<typeof hooks>['exit']>;
export type WorkflowSpec = z.infer<typeof workflowSpec>;
export type Metadata = z.infer<typeof metadata>;

const ADVICE: [fields: string, advice: string][] = [
  ['s3 gcs azure oss hdfs http git artifactory plugin', 'reach outside services from a container instead'],
  ['resource', 'run kubectl in a container instead'],
  ['suspend supplied', 'see `approval`'],
  ['daemon sidecars', 'see `pod.sidecars`'],
  ['containerSet initContainers', 'make each container a step; with `fusion: container`, equal ones share a pod'],
  ['memoize', 'see `cache`'],
  ['synchronization', 'see `concurrency`'],
  ['volumeClaimTemplates', 'mount an existing claim, or pass artifacts'],
  ['ttlStrategy podGC artifactGC', 'see `ttl`, which keeps the DagJob itself'],
  ['artifactRepositoryRef', 'see `storage`'],
  ['maxDuration', '`timeout` bounds each attempt, and nothing bounds them together'],
  ['configMapKeyRef valueFrom', 'use `env` with `valueFrom`'],
];

function unsupported(field: string): string {
  const advice = ADVICE.find(([names]) => names.split(' ').includes(field))?.[1];
  return `\`${field}\` is not supported${advice ? `: ${advice}` : ''}`;
}

/** To Argo a null field is a missing one. Loop items are data, and keep their nulls. */
function withoutNulls(given: unknown): unknown {
  if (Array.isArray(given)) return given.map(withoutNulls);
  if (typeof given !== 'object' || given === null) return given;
  const entries = Object.entries(given).filter(([, field]) => field !== null);
  return Object.fromEntries(entries.map(([key, field]) => [key, isData(key) ? field : withoutNulls(field)]));
}

const isData = (key: string): boolean => ['withItems', 'value', 'default'].includes(key);

export function parse<Schema extends z.ZodType>(schema: Schema, given: unknown, at: At): z.infer<Schema> {
  const parsed = schema.safeParse(withoutNulls(given));
  if (parsed.success) return parsed.data;
  throw new Refusal(
    parsed.error.issues.flatMap((issue) => {
      const path = [...at, ...(issue.path as At)];
      if (issue.code !== 'unrecognized_keys') return [{ at: path, message: issue.message }];
      return issue.keys.map((key) => ({ at: [...path, key], message: unsupported(key) }));
    }),
  );
}
