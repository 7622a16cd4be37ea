import type { AcceptedSpec, JobRecord, RunNotes, RunRecord, RunState, TaskRecord, UnitRecord } from './records.ts';

/** A record and its key. Null deletes it. */
export type Entry = [key: string, value: unknown];

const NO_TASK: TaskRecord = Object.freeze({ round: 0 });
const NO_UNIT: UnitRecord = Object.freeze({ phase: 'Pending', attempts: 0, launches: 0 });

/** All that is recorded about one run, as keyed records. It notes which change, so that a save costs only those. */
export class Ledger {
  /** Raised whenever changes leave the process, in a status or on a Job. */
  revision = 0;
  /**
   * The stored revision that this copy was loaded from. Only one copy of it can be saved, so names that hold this
   * differ from those of any Job whose record was lost in a crash.
   */
  epoch = 0;
  source: AcceptedSpec | undefined;
  run: RunRecord = { state: 'Queued', queuedAt: 0 };
  /** The Job executor's own records, by the Job's name. */
  readonly jobs = new Map<string, JobRecord>();
  /** The keys changed since whoever saves the ledger last emptied this. */
  changed = new Set<string>();
  readonly #tasks = new Map<string, TaskRecord>();
  readonly #items = new Map<string, unknown[]>();
  readonly #units = new Map<string, Map<number, UnitRecord>>();

  task(name: string): TaskRecord {
    return this.#tasks.get(name) ?? NO_TASK;
  }

  /** What a `forEach` expression gave. */
  items(name: string): unknown[] | undefined {
    return this.#items.get(name);
  }

  unit(task: string, partition: number): UnitRecord {
    return this.#units.get(task)?.get(partition) ?? NO_UNIT;
  }

  /** The units that have a record, in no order. */
  units(task: string): Iterable<[number, UnitRecord]> {
    return this.#units.get(task) ?? [];
  }

  get unitCount(): number {
    let count = 0;
    for (const units of this.#units.values()) count += units.size;
    return count;
  }

  setSource(source: AcceptedSpec): void {
    this.set('source', source);
  }

  noteRun(notes: Partial<RunNotes>): void {
    this.set('run', { ...this.run, ...notes });
  }

  /** Puts the run in a new state. Nothing of the old one stays. */
  moveRun(state: RunState): void {
    const { queuedAt, seenRetry, seenCancel, cancelledEdit, stores, fusionRefused } = this.run;
    this.set('run', { ...state, queuedAt, seenRetry, seenCancel, cancelledEdit, stores, fusionRefused });
  }

  setTask(name: string, record: TaskRecord): void {
    this.set(`task/${name}`, record);
  }

  updateTask(name: string, change: Partial<TaskRecord>): void {
    this.setTask(name, { ...this.task(name), ...change });
  }

  setItems(name: string, items: unknown[] | null): void {
    this.set(`items/${name}`, items);
  }

  setUnit(task: string, partition: number, record: UnitRecord | null): void {
    this.set(`unit/${task}/${partition}`, record);
  }

  setJob(name: string, record: JobRecord | null): void {
    this.set(`job/${name}`, record);
  }

  set(key: string, value: unknown): void {
    this.changed.add(key);
    if (key === 'source') this.source = value as AcceptedSpec;
    else if (key === 'run') this.run = value as RunRecord;
    else {
      const [records, id] = this.#place(key);
      if (value === null) records.delete(id);
      else records.set(id, value);
    }
  }

  entry(key: string): Entry {
    if (key === 'source' || key === 'run') return [key, this[key] ?? null];
    const [records, id] = this.#place(key);
    return [key, records.get(id) ?? null];
  }

  *keys(): Iterable<string> {
    if (this.source) yield 'source';
    yield 'run';
    for (const name of this.#tasks.keys()) yield `task/${name}`;
    for (const name of this.#items.keys()) yield `items/${name}`;
    for (const [name, units] of this.#units) for (const partition of units.keys()) yield `unit/${name}/${partition}`;
    for (const name of this.jobs.keys()) yield `job/${name}`;
  }

  #place(key: string): [Map<string | number, unknown>, string | number] {
    const [kind, name = '', partition] = key.split('/');
    if (kind === 'task') return [this.#tasks, name];
    if (kind === 'items') return [this.#items, name];
    if (kind === 'job') return [this.jobs, name];
    if (kind !== 'unit') throw new Error(`unknown ledger record ${key}`);
    if (!this.#units.has(name)) this.#units.set(name, new Map());
    return [this.#units.get(name)!, Number(partition)];
  }
}
