import type { RunnerTask } from '../../protocol/work.ts';
import type { Unit } from './wire.ts';

export interface Edge {
  parent: Unit;
  child: Unit;
  files: boolean;
}

export function edgesOf(units: Unit[]): Edge[] {
  return units.flatMap((child) => child.parents.map(({ index, files }) => ({ parent: units[index]!, child, files })));
}

/** Which unit runs next. Children go before new partitions, so that files on the pod's disk are freed early. */
export class Schedule {
  #free: number;
  /** A stack: the last one goes first. */
  readonly #ready: Unit[];
  readonly #children: Map<Unit, Edge[]>;
  readonly #parentsLeft = new Map<Unit, number>();
  /** `held` are ready, but their task had no slot; they go back to the stack in turn. */
  readonly #tasks = new Map<RunnerTask, { running: number; held: Set<Unit> }>();

  constructor(units: Unit[], edges: Edge[], slots: number) {
    this.#free = slots;
    this.#children = Map.groupBy(edges, ({ parent }) => parent);
    for (const { child } of edges) this.#parentsLeft.set(child, (this.#parentsLeft.get(child) ?? 0) + 1);
    const roots = units.filter((unit) => !this.#parentsLeft.has(unit));
    this.#ready = roots.sort((a, b) => a.partition - b.partition).reverse();
  }

  /** Takes a unit that may start now. */
  next(): Unit | undefined {
    for (let unit; this.#free > 0 && (unit = this.#ready.pop());) {
      const task = this.#taskOf(unit);
      if (task.running < (unit.task.slots ?? Infinity)) {
        task.running++;
        this.#free--;
        return unit;
      }
      task.held.add(unit);
    }
    return undefined;
  }

  /** Returns the units that now can never run. */
  end(unit: Unit, succeeded: boolean): Unit[] {
    const task = this.#taskOf(unit);
    task.running--;
    this.#free++;
    const [held] = task.held;
    if (held && task.held.delete(held)) this.#ready.push(held);
    if (!succeeded) return this.#abandonBelow(unit);
    for (const { child } of this.#children.get(unit)?.toReversed() ?? []) {
      const left = this.#parentsLeft.get(child);
      if (left === 1) this.#ready.push(child);
      if (left) this.#parentsLeft.set(child, left - 1);
    }
    return [];
  }

  #abandonBelow(failed: Unit): Unit[] {
    const found = [failed];
    for (const unit of found) {
      for (const { child } of this.#children.get(unit) ?? []) if (this.#parentsLeft.delete(child)) found.push(child);
    }
    return found.slice(1);
  }

  #taskOf({ task }: Unit): { running: number; held: Set<Unit> } {
    const state = this.#tasks.get(task) ?? { running: 0, held: new Set() };
    this.#tasks.set(task, state);
    return state;
  }
}
