/** What an edit means. A field is a task's work, where and with what it runs, or neither. */
import { createHash } from 'node:crypto';
import { canonical, isEmpty } from '../api/json.ts';
import { createNumbering } from './memo.ts';
import type { Plan, PlanTask, Shape } from './plan.ts';

export interface Changes {
  /** `parameters` or `runId` changed. */
  restart: boolean;
  runIdChanged: boolean;
  /** Tasks that are new, or whose work changed. */
  work: Set<string>;
  removed: string[];
  /** Tasks whose work is the same, but not their resources, placement, pulling or tolerance. */
  placement: Set<string>;
  /** Tasks that differ in anything at all. */
  touched: Set<string>;
}

type Aspects = Record<string, unknown>;

/** The names and forms here are part of cache keys. An unset or empty field is left out, so new ones can be added. */
function workOf(task: PlanTask): Aspects {
  const { spec, shape } = task;
  const { pod = {} } = spec;
  const narrow = task.parents.filter(({ type }) => type === 'narrow');
  const itemsMayDiffer = narrow.some(({ from }) => from.shape !== shape && (hasItems(shape) || hasItems(from.shape)));
  const edges = task.parents.map(({ from, type, files }) => `${from.name} ${type ?? 'wide'} ${files}`);
  return {
    ...filled({
      image: spec.image,
      command: spec.command,
      args: spec.args,
      script: spec.script,
      env: spec.env,
      envFrom: spec.envFrom,
      inputs: spec.inputs,
      files: spec.files || undefined,
      buckets: task.buckets,
      when: spec.when,
      trigger: task.trigger === 'allSucceeded' ? undefined : task.trigger,
      workingDir: spec.workingDir || undefined,
      volumeMounts: spec.volumeMounts,
      securityContext: spec.securityContext,
      volumes: pod.volumes,
      sidecars: pod.sidecars,
      serviceAccountName: pod.serviceAccountName || undefined,
      automountServiceAccountToken: pod.automountServiceAccountToken,
      podSecurityContext: pod.securityContext,
      edges: edges.sort(),
      finally: task.finally || undefined,
    }),
    // Empty, these still say something.
    config: spec.config,
    forEach: spec.forEach,
    partitions: spec.partitions,
    // Of several narrow parents, the first gives the items.
    itemsFrom: itemsMayDiffer ? narrow[0]!.from.name : undefined,
  };
}

function hasItems(shape: Shape): boolean {
  return shape.kind === 'dynamic' || (shape.kind === 'fixed' && shape.items !== undefined);
}

function placementOf({ spec, tolerate, resultLimit }: PlanTask): Aspects {
  const {
    labels: _labels,
    annotations: _annotations,
    terminationGracePeriodSeconds: _grace,
    volumes: _volumes,
    sidecars: _sidecars,
    securityContext: _securityContext,
    ...rest
  } = spec.pod ?? {};
  const { resources, imagePullPolicy, preferNodes } = spec;
  return filled({ ...rest, resources, imagePullPolicy, preferNodes, resultLimit, tolerate });
}

function filled(aspects: Aspects): Aspects {
  const kept: Aspects = {};
  for (const key in aspects) if (!isEmpty(aspects[key])) kept[key] = aspects[key];
  return kept;
}

export function workDigest(task: PlanTask): string {
  return createHash('sha256')
    .update(canonical(workOf(task)))
    .digest('hex');
}

export function changes(before: Plan, after: Plan): Changes {
  const number = createNumbering();
  const differ = (a: Aspects, b: Aspects): boolean =>
    Object.keys({ ...a, ...b }).some((key) => a[key] !== b[key] && number(a[key]) !== number(b[key]));

  const work = new Set<string>();
  const placement = new Set<string>();
  const touched = new Set<string>();
  for (const task of after.tasks) {
    const old = before.byName.get(task.name);
    if (!old || differ(workOf(old), workOf(task))) work.add(task.name);
    else if (differ(placementOf(old), placementOf(task))) placement.add(task.name);
    if (!old || differ(old.spec, task.spec) || old.sharing !== task.sharing) touched.add(task.name);
  }
  const runIdChanged = (before.spec.runId ?? '') !== (after.spec.runId ?? '');
  return {
    restart: runIdChanged || canonical(before.spec.parameters ?? {}) !== canonical(after.spec.parameters ?? {}),
    runIdChanged,
    work,
    removed: before.tasks.map(({ name }) => name).filter((name) => !after.byName.has(name)),
    placement,
    touched,
  };
}
