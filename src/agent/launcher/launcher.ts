/** Runs processes in the task's container, through the launcher there. */
import { setMaxListeners } from 'node:events';
import { pause } from '../../kube/pause.ts';
import { LAUNCHER_FOLDER } from '../../protocol/pod.ts';
import { MemoryKills, type Tenant } from '../attempt/memory-kills.ts';
import type { Aftermath, Command, Launch, Processes, ProcessInfo, TaskProcess } from '../attempt/processes.ts';
import { waitFor } from '../clock.ts';
import { messageOf } from '../failure.ts';
import { toBytes } from '../tree/entry.ts';
import { callOf, runCall, startErrorOf, wordProblem } from './commands.ts';
import { Connection } from './connection.ts';
import { descendants } from './process-table.ts';
import { SharedLog } from './shared-log.ts';
import { Slot } from './slot.ts';

const DIED_OF_KILL = 137;
/** How long the launcher gets for what takes it a moment, on a node that may be starved. */
const PATIENCE_MS = 60_000;
/** How long a suspect waits for another attempt to turn out to be the one that was killed for memory. */
const VICTIM_MS = 1000;
const POLL_MS = 10;
/** In a busy container some process always ends while the table is read. */
const MOST_READINGS = 3;
/** A few lines of requests fit a pipe's atomic write, so a signal never finds the launcher with half of one. */
const TARGETS_AT_ONCE = 200;

function refused(startError: string): TaskProcess {
  return {
    exited: Promise.resolve(1),
    list: () => Promise.resolve([]),
    signal: () => undefined,
    abandon: () => undefined,
    finish: () => Promise.resolve({ startError, log: '' }),
  };
}

export class Launcher implements Processes {
  /** Aborts when either container is told to stop, or the launcher has gone. */
  readonly stop: AbortSignal;
  readonly #path: string;
  readonly #connection: Connection;
  readonly #memory = new MemoryKills();
  readonly #slots: Slot[] = [];
  readonly #free: Slot[] = [];
  /** The main processes of the attempts that are not yet finished. */
  readonly #mains = new Set<number>();
  /** Resolves when the launcher and its slots have gone, and so has every task. */
  readonly #gone: Promise<void>;
  #log: SharedLog | undefined;
  #slotCount = 0;
  #failing = false;

  /** Undefined if the pod is told to stop before the launcher is installed. */
  static async open(work: string, told: AbortSignal): Promise<Launcher | undefined> {
    const path = `${work}/${LAUNCHER_FOLDER}`;
    const ending = new AbortController();
    const connection = await Connection.open(path, told, () => ending.abort());
    void connection?.closed.then(() => ending.abort());
    return connection && new Launcher(path, connection, AbortSignal.any([told, ending.signal]));
  }

  private constructor(path: string, connection: Connection, stop: AbortSignal) {
    this.#path = path;
    this.#connection = connection;
    this.stop = stop;
    setMaxListeners(0, stop);
    this.#gone = connection.closed.then(async () => {
      this.#failing = true;
      connection.close();
      this.#log?.close();
      await waitFor(Promise.all(this.#slots.map(({ closed }) => closed)), { ms: PATIENCE_MS });
      for (const slot of this.#slots) slot.close();
    });
  }

  /**
   * Waits for the task's container, and gives its variables and the launcher's arguments. Undefined if `stop` aborts
   * first. With `sharedLog`, launches can have a `logPrefix`.
   */
  async up({ sharedLog }: { sharedLog: boolean }): Promise<Command | undefined> {
    const container = await waitFor(this.#connection.container, { signal: this.stop });
    if (!container || this.#failing) return undefined;
    if (sharedLog) {
      this.#log = new SharedLog(this.#connection.folder);
      await this.#connection.ask('log');
    }
    const slot = await this.#takeSlot();
    if (slot) this.#free.push(slot);
    return slot && container;
  }

  async start(launch: Launch, stop: AbortSignal): Promise<TaskProcess | undefined> {
    const problem = wordProblem(launch);
    if (problem !== undefined) return refused(problem);
    const slot = await this.#takeSlot();
    if (!slot || stop.aborted) {
      if (slot) this.#free.push(slot);
      return undefined;
    }
    slot.output?.begin(launch.logPrefix ?? '');
    const output = slot.output ? `${this.#path}/${slot.name}.output` : '';
    slot.send(runCall(launch, toBytes(`${this.#path}/busybox`), toBytes(output)));
    const first = await slot.next();
    if (first?.name === 'started') return this.#follow(slot, launch, Number(first.detail), first.kills);
    const startError = first && startErrorOf(launch, first.name, first.detail);
    if (startError === undefined || !(await slot.next())) return this.#abort('a slot did not start its task');
    this.#free.push(slot);
    return refused(startError);
  }

  async expose(paths: string[]): Promise<void> {
    // Root is given the capabilities that it takes to read and delete anything.
    const slot = process.getuid?.() === 0 ? undefined : await this.#takeSlot();
    if (!slot) return;
    slot.send(callOf('expose', paths.map(toBytes)));
    if (await slot.next()) this.#free.push(slot);
  }

  /** Ends the task's container, once it has logged all that it was given. */
  exit(code: number): void {
    this.#failing = true;
    this.#connection.tell(`exit ${code}`);
    this.#connection.close();
  }

  #follow(slot: Slot, launch: Launch, pid: number, killsBefore: number): TaskProcess {
    const tenant = this.#memory.start(killsBefore);
    this.#mains.add(pid);
    const ended = this.#endOf(slot, launch);
    let abandoned = false;
    return {
      pid,
      exited: ended.then((end) => end?.code),
      list: () => this.#list(slot),
      signal: (signal, targets) => {
        for (let at = 0; at < targets.length; at += TARGETS_AT_ONCE)
          this.#connection.tell(`kill -${signal} ${targets.slice(at, at + TARGETS_AT_ONCE).join(' ')}`);
      },
      abandon: () => {
        abandoned = true;
        void this.#abort('a task left a process that cannot be killed');
      },
      finish: async (killed): Promise<Aftermath | undefined> => {
        const end = await ended;
        this.#mains.delete(pid);
        // A slot can outlive its task by a moment as their container is killed.
        if (!end || (this.#failing && !abandoned && end.code !== 0)) return undefined;
        const diedOfKill = end.code === DIED_OF_KILL && !killed;
        this.#memory.end(tenant, end.kills, diedOfKill);
        const log = (await slot.output?.end()) ?? '';
        this.#free.push(slot);
        return { startError: end.startError, memoryKill: await this.#verdict(tenant, end.kills, diedOfKill), log };
      },
    };
  }

  async #endOf(slot: Slot, launch: Launch): Promise<{ code: number; kills: number; startError?: string } | undefined> {
    let event = await slot.next();
    const startError = event && startErrorOf(launch, event.name, event.detail);
    if (startError !== undefined) event = await slot.next();
    if (event?.name !== 'exited' || !/^\d{1,3}$/.test(event.detail)) return this.#abort('a slot lost its task');
    return { code: Number(event.detail), kills: event.kills, startError };
  }

  async #verdict(tenant: Tenant, kills: number, diedOfKill: boolean): Promise<Aftermath['memoryKill']> {
    for (const deadline = performance.now() + VICTIM_MS; ; await pause(POLL_MS)) {
      const verdict = this.#memory.verdict(tenant, kills, diedOfKill);
      if (verdict !== 'crowded' || diedOfKill || this.#mains.size === 0 || performance.now() > deadline) return verdict;
    }
  }

  async #list({ pids }: Slot): Promise<ProcessInfo[]> {
    for (let readings = 1; ; readings++) {
      const table = await this.#connection.list();
      // Without its reaper, the slot's orphans could not be found.
      if (!table.children.get(pids.reaper)?.some(({ pid }) => pid === pids.shell))
        return (await this.#abort('a slot has gone')) ?? [];
      const found = descendants(table, pids.reaper).filter(({ pid }) => pid !== pids.shell);
      const whole = table.vanished.every((pid) => this.#mains.has(pid));
      if (found.length > 0 || whole || readings === MOST_READINGS) return found;
    }
  }

  async #takeSlot(): Promise<Slot | undefined> {
    if (this.#failing) return this.#gone.then(() => undefined);
    return this.#free.pop() ?? this.#addSlot().catch((error) => this.#abort(messageOf(error)));
  }

  async #addSlot(): Promise<Slot> {
    const name = `slot-${this.#slotCount++}`;
    if ((await this.#connection.ask(`slot ${name}`)) === undefined) throw new Error('the launcher has gone');
    const slot = new Slot(this.#connection.folder, name, this.#log);
    if (!(await waitFor(Promise.race([slot.ready(), this.#gone]), { ms: PATIENCE_MS }))) {
      slot.close();
      throw new Error('a slot did not start');
    }
    this.#slots.push(slot);
    void slot.closed.then(() => this.#abort('a slot has gone'));
    return slot;
  }

  /** Ends the task's container with all that is in it, as nothing else is sure to leave no process behind. */
  async #abort(cause: string): Promise<undefined> {
    if (!this.#failing) {
      this.#failing = true;
      console.error(`dagjob agent: giving up the task's container: ${cause}`);
      this.#connection.tell('abort');
    }
    await this.#gone;
    return undefined;
  }
}
