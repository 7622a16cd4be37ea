/** Sees an attempt's processes to their end: the timeout, one TERM for each, and KILL. */
import { pause } from '../../kube/pause.ts';
import type { Exit } from '../../protocol/outcome.ts';
import { waitFor } from '../clock.ts';
import type { Launch, Processes, TaskProcess } from './processes.ts';

const DIED_OF_TERM = 143;
/** What container runtimes give a container that could not start. */
const NOT_STARTED = 128;
const POLL_MS = 25;
/**
 * A process that outlives KILL is stuck or another user's, and goes only with its container. That costs other tasks in
 * it their attempts, so there it first gets time to give back a great deal of memory.
 */
const UNKILLABLE_MS = { alone: 3000, shared: 60_000 };

export interface StopRules {
  timeoutMs?: number;
  graceMs: number;
  shell: boolean;
  /** Aborts when the pod is told to stop. */
  stop: AbortSignal;
}

export interface Ending extends Exit {
  /** It was still running when the pod was told to stop, so its exit code says nothing of its work. */
  cutOff?: boolean;
  crowded?: boolean;
  log?: string;
}

/** False if the main process has ended by itself. */
async function sendTerm(task: TaskProcess, shell: boolean): Promise<boolean> {
  for (;;) {
    const main = (await task.list()).find(({ pid }) => pid === task.pid);
    if (!main) return false;
    if (main.group === main.pid) {
      task.signal('TERM', [shell ? -main.pid : main.pid]);
      return true;
    }
    // It is still on its way to the task's program.
    await pause(1);
  }
}

async function letRestEnd(task: TaskProcess, shell: boolean, deadline: number): Promise<void> {
  let left = await task.list();
  const unsignalled = left.filter(({ group }) => !shell || group !== task.pid).map(({ pid }) => pid);
  task.signal('TERM', unsignalled);
  while (left.length > 0 && performance.now() < deadline) {
    await pause(POLL_MS);
    left = await task.list();
  }
}

async function killAll(task: TaskProcess, patienceMs: number): Promise<void> {
  const deadline = performance.now() + patienceMs;
  for (let round = 0, left; (left = await task.list()).length > 0; round++) {
    const pids = left.map(({ pid }) => pid);
    if (performance.now() < deadline) task.signal('KILL', pids);
    else task.abandon();
    await pause(Math.min(round, POLL_MS));
  }
}

/** Resolves when none of the processes is left: to undefined if they never started, or went with their container. */
export async function supervise(
  processes: Processes,
  launch: Launch,
  { timeoutMs, graceMs, shell, stop }: StopRules,
  onStarted: () => void,
): Promise<Ending | undefined> {
  const task = await processes.start(launch, stop);
  if (!task) return undefined;
  onStarted();
  const exit = task.exited.then((code) => ({ code }));
  const stopped = !(await waitFor(exit, { ms: timeoutMs, signal: stop })) && (await sendTerm(task, shell));
  let [cutOff, killed] = [false, false];
  if (stopped) {
    const deadline = performance.now() + graceMs;
    const inTime = await waitFor(exit, { ms: graceMs });
    [cutOff, killed] = [stop.aborted, !inTime];
    if (inTime?.code === DIED_OF_TERM) await letRestEnd(task, shell, deadline);
  }
  await killAll(task, UNKILLABLE_MS[launch.logPrefix === undefined ? 'alone' : 'shared']);
  const { code } = await exit;
  const aftermath = await task.finish(killed);
  if (code === undefined || !aftermath) return undefined;
  const { startError, memoryKill, log } = aftermath;
  return {
    exitCode: startError === undefined ? code : NOT_STARTED,
    startError,
    oomKilled: memoryKill === 'alone',
    timedOutMs: stopped && !cutOff ? timeoutMs : undefined,
    cutOff,
    crowded: memoryKill === 'crowded',
    log,
  };
}
