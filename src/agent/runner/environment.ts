import type { RunnerTask } from '../../protocol/work.ts';

export type Variables = Record<string, string | undefined>;

/** The image or the container runtime sets these, after the kubelet has expanded references. */
const UNSEEN_BY_KUBELET = new Set(['PATH', 'HOME', 'HOSTNAME']);

/** As the kubelet does: `$$` is `$`, and a reference to a variable that is not set stays as it is. */
export function expand(text: string, valueOf: (name: string) => string | undefined): string {
  return text.replaceAll(/\$\$|\$\(([^)]*)\)/g, (whole, name?: string) =>
    name === undefined ? '$' : (valueOf(name) ?? whole),
  );
}

/** A unit's command line and environment, from the container's variables and those that are set as they are. */
export function commandOf(
  task: Pick<RunnerTask, 'argv' | 'env'>,
  container: Variables,
  literal: Variables,
): { argv: string[]; env: Variables } {
  const own = new Map(Object.entries(literal));
  const valueOf = (name: string): string | undefined =>
    own.get(name) ?? (Object.hasOwn(container, name) && !UNSEEN_BY_KUBELET.has(name) ? container[name] : undefined);
  for (const { name, value } of task.env) own.set(name, expand(value, valueOf));
  return { argv: task.argv.map((word) => expand(word, valueOf)), env: { ...container, ...Object.fromEntries(own) } };
}

/** The text of `/proc/PID/environ`. */
export function parseEnviron(environ: string): Variables {
  return Object.fromEntries(Array.from(environ.matchAll(/([^=\0]+)=([^\0]*)\0/g), ([, name, value]) => [name, value]));
}
