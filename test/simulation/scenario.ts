/** Random specs. A task's behaviour is in its `env`, so that a pod's manifest alone says what the pod does. */
import type { Timeline } from './timeline.ts';

export const FUSIONS = ['none', 'pod', 'pod', 'container', 'container'];
export const KEY_LIMIT = 2;

export function behaviourOf(task: any): string {
  return task.image === 'missing' ? 'unstartable' : task.env[0].value;
}

export function withBehaviour(task: any, behaviour: string, version = task.env[1].value): any {
  const env = [
    { name: 'BEHAVIOUR', value: behaviour },
    { name: 'VERSION', value: version },
  ];
  return {
    ...task,
    env,
    image: behaviour === 'unstartable' ? 'missing' : 'busybox',
    timeout: behaviour === 'hang' ? '10s' : undefined,
  };
}

export function isPadding(task: any): boolean {
  return task.name.startsWith('pad');
}

function randomTask(time: Timeline, name: string): any {
  const behaviour = time.chance(0.7)
    ? 'ok'
    : time.pick(['flaky', 'flaky', 'fail', 'fail-odd', 'fail-odd', 'hang', 'unstartable']);
  // A flaky task fails once, so what it comes to does not depend on whether that failure was seen.
  return withBehaviour(
    { name, script: 'work', retries: behaviour === 'flaky' ? 2 : time.between(0, 1) },
    behaviour,
    '1',
  );
}

export function randomSpec(time: Timeline): any {
  const tasks: any[] = [];
  const edges: any[] = [];
  /** For each partitioned task, the task that its partitions come from. */
  const origins = new Map<any, any>();
  const purity = time.pick([0, 0.5, 1]);
  const cached = time.chance(0.15);
  for (let at = 0, count = time.between(1, 7); at < count; at++) {
    const task = { ...randomTask(time, `t${at}`), files: time.chance(0.5), pure: time.chance(purity) };
    // The image's own entrypoint.
    if (time.chance(0.08)) task.script = undefined;
    const parents = [
      ...new Set([tasks.at(-1), time.pick(tasks), time.pick(tasks)].filter((one) => one && time.chance(0.55))),
    ];
    const single = parents.find((parent) => !origins.has(parent));
    const origin = origins.get(parents[0]);
    const narrow = parents.length > 0 && time.chance(0.45);
    if (narrow && origin) origins.set(task, origin);
    else if (!narrow && time.chance(0.35)) {
      origins.set(task, task);
      if (single && time.chance(0.4)) task.forEach = `tasks.${single.name}.result == null ? params.none : params.items`;
      else task.partitions = time.between(0, 4);
    }
    for (const parent of parents) {
      const shuffle = parent.files && task.partitions === 2;
      const aligned = narrow && origins.get(parent) === origin;
      edges.push({
        from: parent.name,
        to: task.name,
        type: aligned ? 'narrow' : shuffle ? 'shuffle' : time.pick(['wide', undefined, undefined]),
      });
    }
    if (parents.length > 0 && time.chance(0.3)) task.inputs = { READ: `tasks.${time.pick(parents).name}.results` };
    if (parents.length > 0 && time.chance(0.2)) task.trigger = time.pick(['allDone', 'anySucceeded', 'anyFailed']);
    if (time.chance(0.12))
      task.when = origins.has(task) ? 'partition % 2 == 0' : time.pick(['params.yes', '!params.yes']);
    if (origins.has(task) && time.chance(0.3)) task.tolerateFailures = 1;
    if (origins.has(task) && time.chance(0.2)) task.parallelism = time.between(1, 2);
    if (time.chance(0.1)) task.concurrency = { key: '"shared"', limit: KEY_LIMIT };
    if (time.chance(0.05)) task.approval = {};
    // With no image there is no digest, and a cached task then fails as a whole.
    if (cached && time.chance(0.4) && !(origins.has(task) && task.image === 'missing')) task.cache = { key: '"key"' };
    if (time.chance(0.1)) task.fusion = time.pick(FUSIONS);
    tasks.push(task);
  }
  // Only a large run commits its dispatches to a journal.
  for (let at = 0, count = time.chance(0.1) ? 28 : 0; at < count; at++)
    tasks.push({ ...randomTask(time, `pad${at}`), when: '!params.yes' });
  return {
    parameters: { yes: true, none: [], items: ['a', 'b', 'c'] },
    defaults: { disruptionRetries: 100, startTimeout: '20s' },
    finallyTimeout: '3h',
    fusion: time.pick(FUSIONS),
    parallelism: time.chance(0.2) ? time.between(1, 3) : undefined,
    concurrency: time.chance(0.15) ? { key: 'runs', limit: 1 } : undefined,
    storage: cached ? { s3: { bucket: 'files' } } : undefined,
    finally: time.chance(0.25) ? [{ ...randomTask(time, 'last'), inputs: { READ: 'run.phase' } }] : undefined,
    tasks,
    edges,
  };
}
