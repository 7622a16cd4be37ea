/** The runner: it starts the units' processes in the tasks' container, and tells the agent how each went. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { formatDuration } from '../../api/units.ts';
import { type Failure, logPrefix, RESULT_FILE, type RunnerOrder, type StepReport } from '../../protocol/work.ts';
import { failureOf } from '../failure.ts';
import type { Places } from '../places.ts';
import { readResult } from '../result.ts';
import { openOutput, share } from '../tree/walk.ts';
import { AgentLink } from './agent-link.ts';
import { commandOf, parseEnviron, type Variables } from './environment.ts';
import { LocalFiles } from './local-files.ts';
import { UnitLog } from './log.ts';
import { MemoryWatch } from './memory.ts';
import { Pipes } from './pipes.ts';
import { type Exit, Processes } from './process.ts';
import { edgesOf, Schedule } from './schedule.ts';
import { SOCKET, type Unit, unitsOf } from './wire.ts';

const SIGKILLED = 137;
/** What container runtimes give a container that could not start. */
const NOT_STARTED = 128;

function failureAt(exit: Exit, unit: Unit, outOfMemory: string | undefined): Failure | undefined {
  if ('startError' in exit) return { reason: 'StartError', message: exit.startError, exitCode: NOT_STARTED };
  const exitCode = exit.code;
  if (outOfMemory) return { reason: 'OOMKilled', message: outOfMemory, exitCode };
  if (exit.timedOut) {
    return { reason: 'Timeout', message: `timed out after ${formatDuration(unit.task.timeoutMs ?? 0)}`, exitCode };
  }
  return exitCode === 0 ? undefined : { reason: 'Error', message: `exited with code ${exitCode}`, exitCode };
}

class Runner {
  readonly #work: string;
  readonly #agent: AgentLink;
  readonly #container: Variables;
  readonly #schedule: Schedule;
  readonly #files: LocalFiles;
  readonly #memory: MemoryWatch;
  readonly #pipes: Pipes;
  readonly #processes = new Processes();
  readonly #stop = Promise.withResolvers<false>();
  #stopping = false;

  constructor(order: RunnerOrder, places: Places, agent: AgentLink, busybox: string | undefined) {
    const units = unitsOf(order);
    const edges = edgesOf(units);
    this.#work = places.work;
    this.#agent = agent;
    this.#container = busybox
      ? parseEnviron(readFileSync(`/proc/${process.ppid}/environ`, 'utf8'))
      : { ...process.env };
    this.#schedule = new Schedule(units, edges, order.slots);
    this.#files = new LocalFiles(places.work, edges);
    this.#memory = new MemoryWatch(places.cgroup);
    this.#pipes = new Pipes(places.work, busybox);
  }

  /** Resolves when no unit is running and none will start: to true unless it was stopped. */
  runAll(): Promise<boolean> {
    const finished = Promise.withResolvers<boolean>();
    let running = 0;
    const fill = (): void => {
      for (let next; !this.#stopping && (next = this.#schedule.next());) {
        const unit = next;
        running++;
        this.#run(unit)
          .then((succeeded) => {
            running--;
            for (const over of [unit, ...this.#schedule.end(unit, succeeded)]) this.#files.release(over);
            fill();
          })
          .catch(finished.reject);
      }
      if (running === 0) finished.resolve(!this.#stopping);
    };
    fill();
    return finished.promise;
  }

  /** Tasks get the pod's whole grace period, as they would in containers of their own. */
  stop(signal: NodeJS.Signals): void {
    this.#stopping = true;
    this.#stop.resolve(false);
    this.#processes.signalAll(signal);
  }

  async #run(unit: Unit): Promise<boolean> {
    if (unit.sources.length > 0 && !(await Promise.race([this.#agent.fetch(unit), this.#stop.promise]))) {
      return false;
    }
    const report = await this.#attempt(unit).catch((error) => ({ failure: failureOf(error) }));
    return report !== undefined && this.#agent.ended(unit, report);
  }

  /** Undefined if the pod was told to stop before the unit's process exited. */
  async #attempt(unit: Unit): Promise<StepReport | undefined> {
    await this.#files.prepare(unit);
    if (this.#stopping) return undefined;
    const { task } = unit;
    const command = commandOf(task, this.#container, {
      ...task.variables,
      ...unit.variables,
      ...this.#ownVariables(unit),
    });
    const log = new UnitLog(logPrefix(task.name, unit.partition, unit.attempt));
    const pipe = this.#pipes.open(log);
    let interrupted = false;
    this.#agent.started(unit);
    this.#memory.start(unit);
    const launch = { ...command, workingDir: task.workingDir, timeoutMs: task.timeoutMs, output: pipe.fd };
    const exit = await this.#processes.run(launch, () => (interrupted = this.#stopping));
    const outOfMemory = this.#memory.end(unit, 'code' in exit && exit.code === SIGKILLED && !exit.timedOut);
    await pipe.drain();
    if (interrupted) return undefined;

    const failure = failureAt(exit, unit, outOfMemory ? this.#memory.describe() : undefined);
    if (failure) return { failure: { ...failure, message: `${failure.message}\n${log.tail()}`.trimEnd() } };
    using folder = this.#files.open(unit);
    const result = readResult(folder, task.result);
    // Done here and not by the agent, because this is the user who owns the files.
    using out = task.files ? openOutput(folder, 'out') : undefined;
    if (out) share(out);
    return result;
  }

  #ownVariables(unit: Unit): Variables {
    const folder = join(this.#work, unit.folder);
    return {
      DAGJOB_ATTEMPT: String(unit.attempt),
      DAGJOB_PARTITION: String(unit.partition),
      DAGJOB_RESULT: join(folder, RESULT_FILE),
      DAGJOB_IN: join(folder, 'in'),
      ...(unit.task.files && { DAGJOB_OUT: join(folder, 'out') }),
    };
  }
}

/** With `busybox`, the runner was started by `runnerCommand`, and its parent holds the container's environment. */
export async function run(order: RunnerOrder, places: Places, busybox?: string): Promise<number> {
  const agent = await AgentLink.connect(join(places.work, SOCKET));
  const runner = new Runner(order, places, agent, busybox);
  let code = 1;
  process.on('SIGTERM', () => {
    code = 143;
    runner.stop('SIGTERM');
  });
  // Nothing that a task does from here on could be reported.
  void agent.closed.then(() => runner.stop('SIGKILL'));
  const done = await runner.runAll();
  await agent.close(done);
  return done ? 0 : code;
}
