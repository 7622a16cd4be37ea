// The ways in which one task can come to run, so that a test can hold all of them to one answer.
import { stockImage } from '../harness/index.ts';

type Task = Record<string, any>;

/** Each `fusion`, and `pure` for `pod` with pure parents. Tasks share a container under the last two. */
export const WAYS = ['none', 'pod', 'pure', 'container'];

/** Tasks that follow one another by narrow edges. */
export function inLine(way: string, ...tasks: Task[]): { fusion: string; tasks: Task[]; edges: object[] } {
  const edges = tasks.slice(1).map(({ name }, at) => ({ from: tasks[at].name, to: name, type: 'narrow' }));
  if (way !== 'pure') return { fusion: way, tasks, edges };
  return { fusion: 'pod', tasks: [...tasks.slice(0, -1).map((one) => ({ ...one, pure: true })), tasks.at(-1)!], edges };
}

/** A bare container, one with an agent for its files, and the two sorts of shared pod. */
export const PLACES = ['bare', 'files', 'pure', 'container'];

/** A spec that puts the task in such a pod. To share one it gets the parent `first`, which does nothing. */
export function placed(place: string, task: Task): Record<string, any> {
  if (place === 'bare') return { tasks: [task] };
  if (place === 'files') return { tasks: [{ ...task, files: true }] };
  return inLine(place, { name: 'first', image: task.image, script: 'true' }, task);
}

/** Keeps the kubelet from expanding `$(NAME)` and `$$`. */
export const literal = (text: string) => text.replaceAll('$', () => '$$');

/** The task with its shell script as a `script`, as a `command`, or handed to the `entrypoint` of `sh-entrypoint`. */
export function inForm(form: string, { script, ...task }: Task): Task {
  if (form === 'script') return { ...task, script };
  if (form === 'command') return { ...task, command: ['sh', '-ec', literal(script)] };
  return { ...task, image: stockImage('sh-entrypoint'), args: [literal(script)] };
}

const BEATS = '"/board/$DAGJOB_RUN.$worker.beats"';

/** For a script on the board: starts a worker that hides as well as a daemon can, and writes for as long as it lives. */
export function startWorker(name: string): string {
  const beat = `trap "" TERM HUP INT; while :; do echo >> "$0"; sleep 0.1; done`;
  return `worker=${name}; (setsid env -i /bin/sh -c '${beat}' ${BEATS} &); until [ -s ${BEATS} ]; do sleep 0.1; done`;
}

/** Marks `alive` or `gone`, as that worker is. */
export function lookForWorker(name: string): string {
  return `worker=${name}; rm ${BEATS}; sleep 1.5; if [ -e ${BEATS} ]; then mark alive; else mark gone; fi`;
}
