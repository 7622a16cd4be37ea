/** Whether two tasks can share a pod, judged by them alone. Each reason completes "the edge is cut because …". */
import { digest } from '../api/digest.ts';
import { canonical, isEmpty } from '../api/json.ts';
import type { Task } from '../api/task.ts';
import { createNumbering, memoized } from './memo.ts';
import type { PlanEdge, PlanTask, Shape } from './plan.ts';

export interface Likeness {
  cutReason: (edge: PlanEdge) => string | undefined;
  /** Equal for tasks that one container can run. */
  containerKind: (task: PlanTask) => string;
}

const CONTAINER_SETTINGS = [
  'image',
  'imagePullPolicy',
  'envFrom',
  'resources',
  'volumeMounts',
  'securityContext',
] as const;

function references(env: Task['env']): Task['env'] {
  return env?.filter(({ valueFrom }) => valueFrom);
}

/** As `containerKind`, but the same in every process and for every plan. */
export function containerDigest({ spec }: PlanTask): string {
  const settings = [...CONTAINER_SETTINGS.map((key) => spec[key]), references(spec.env), spec.pod];
  return digest(canonical(settings.map((value) => (isEmpty(value) ? null : value))), 16);
}

export function createLikeness(): Likeness {
  const number = createNumbering();
  const numberOf = (value: unknown): number => (isEmpty(value) ? -1 : number(value));
  const differ = (a: unknown, b: unknown): boolean => a !== b && numberOf(a) !== numberOf(b);
  const referencesOf = memoized(references);

  function difference(a: Task, b: Task): string | undefined {
    if (differ(a.pod, b.pod)) return 'they differ in `pod` settings';
    const setting = [...CONTAINER_SETTINGS, 'preferNodes' as const].find((key) => differ(a[key], b[key]));
    if (setting) return `they differ in \`${setting}\``;
    return differ(referencesOf(a.env), referencesOf(b.env))
      ? 'they differ in `env` entries with `valueFrom`'
      : undefined;
  }

  function cutReason({ from, to, type }: PlanEdge): string | undefined {
    if (type === 'wide' || type === 'shuffle') return type === 'wide' ? 'it is wide' : 'it is a shuffle';
    const apart = keepsToItself(from) ?? keepsToItself(to);
    if (apart) return apart;
    if (from.fusion !== to.fusion)
      return `only ${(from.fusion === 'container' ? from : to).name} has \`fusion: container\``;
    if (type === 'narrow') {
      if (!sameShape(from.shape, to.shape)) return 'their partitions come from different places';
    } else if (from.shape.kind !== 'single' || to.shape.kind !== 'single')
      return `${(from.shape.kind === 'single' ? to : from).name} is partitioned and the edge is not narrow`;
    if (from.fusion === 'pod' && type !== 'narrow') return 'it is not narrow';
    if (from.fusion === 'pod' && !from.pure) return `${from.name} is not \`pure\``;
    if (to.approval) return `${to.name} needs approval`;
    return difference(from.spec, to.spec);
  }

  const containerKind = ({ spec }: PlanTask): string =>
    [...CONTAINER_SETTINGS.map((key) => spec[key]), referencesOf(spec.env), spec.pod, spec.preferNodes]
      .map(numberOf)
      .join();
  return { cutReason, containerKind };
}

/** Why the task shares a pod with no other. */
export function keepsToItself({ name, fusion, cache, concurrency, spec }: PlanTask): string | undefined {
  if (fusion === 'none') return `${name} has \`fusion: none\``;
  if (cache) return `${name} has a cache`;
  if (concurrency) return `${name} has a concurrency key`;
  if (spec.script === undefined && spec.command === undefined) return `${name} runs its image's entrypoint`;
  // The kubelet works that out once, from the container's variables, and a shared container has no task's.
  return spec.volumeMounts?.some((mount) => mount['subPathExpr']) ? `${name} has a \`subPathExpr\`` : undefined;
}

function sameShape(a: Shape, b: Shape): boolean {
  if (a.kind === 'fixed' && b.kind === 'fixed') return a.count === b.count;
  return a === b || (a.kind === 'single' && b.kind === 'single');
}
