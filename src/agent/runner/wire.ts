/** What the runner and the agent say to each other, as JSON lines over a socket in the work volume. */
import type { Socket } from 'node:net';
import { lines } from '../../kube/lines.ts';
import type { RunnerOrder, RunnerTask, RunnerUnit, Source, StepReport } from '../../protocol/work.ts';

export const SOCKET = 'agent.sock';

/** Units go by their index in the order, which both sides have. `fetch` and `ended` are answered. */
export type Request =
  | { type: 'fetch'; unit: number }
  | { type: 'started'; unit: number; at: number }
  | { type: 'ended'; unit: number; report: StepReport }
  | { type: 'done' };

/** If not `ok`, the unit has failed and the agent has reported it. */
export interface Answer {
  unit: number;
  ok: boolean;
}

export function send(socket: Socket, message: Request | Answer): void {
  if (socket.writable) socket.write(`${JSON.stringify(message)}\n`);
}

/** Ends when the other side has gone, however it went. */
export async function* receive<Message>(socket: Socket): AsyncGenerator<Message> {
  socket.on('error', () => undefined);
  try {
    for await (const line of lines(socket, () => undefined)) yield JSON.parse(line);
  } catch {
    socket.destroy();
  }
}

export interface Unit extends Omit<RunnerUnit, 'task'> {
  index: number;
  task: RunnerTask;
  /** On the work volume. It holds `in`, `out` and the result. */
  folder: string;
  /** The indexes of its parents in this pod, which are always of its own partition. */
  parents: { index: number; files: boolean }[];
  /** For its other parents. */
  sources: Source[];
}

export function unitsOf(order: RunnerOrder): Unit[] {
  const tasks = new Map(order.tasks.map((task) => [task.name, task]));
  const indexes = new Map(order.units.map(({ task, partition }, index) => [`${task} ${partition}`, index]));
  return order.units.map((unit, index) => {
    const task = tasks.get(unit.task);
    if (!task) throw new Error(`the order has a unit of ${unit.task}, and no such task`);
    const indexOf = (parent: string): number => indexes.get(`${parent} ${unit.partition}`) ?? -1;
    const local = task.parents.filter(({ name }) => indexOf(name) >= 0);
    return {
      ...unit,
      index,
      task,
      folder: `unit-${index}`,
      parents: local.map(({ name, files }) => ({ index: indexOf(name), files })),
      sources: task.sources.filter(({ parent }) => !local.some(({ name }) => name === parent)),
    };
  });
}
