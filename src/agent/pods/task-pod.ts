/** The agent of a pod that has one task. It needs no operator, and leaves its report where the kubelet keeps it. */
import { posix } from 'node:path';
import type { AgentFrame, AgentMessage } from '../../protocol/frames.ts';
import { PATHS } from '../../protocol/pod.ts';
import type { AttemptReport, TaskPodOrder } from '../../protocol/work.ts';
import { type AttemptHost, runAttempt } from '../attempt/attempt.ts';
import { type Ending, supervise } from '../attempt/supervise.ts';
import { Transfers } from '../attempt/transfers.ts';
import { Launcher } from '../launcher/launcher.ts';
import { FrameWriter } from '../link/frame-writer.ts';
import type { Places } from '../places.ts';
import { Folder } from '../tree/folder.ts';
import { runEntrypoint } from './entrypoint.ts';
import { EXIT_CODES } from './exit-codes.ts';

const FOLDER = posix.basename(PATHS.attempt);

/** How the task is run, and what is left to do once the attempt is reported. */
type Way = Pick<AttemptHost, 'stop' | 'execute' | 'expose'> & { close?: () => void };

function launcherCode(ending: Ending | undefined, stopped: boolean): number {
  if (!ending) return stopped ? EXIT_CODES.stopped : EXIT_CODES.notRun;
  return ending.exitCode === 0 && stopped ? EXIT_CODES.stopped : ending.exitCode;
}

async function withLauncher({ task, graceSeconds }: TaskPodOrder, places: Places, told: AbortSignal): Promise<Way> {
  const launcher = await Launcher.open(places.work, told);
  if (!launcher) return { stop: told, execute: () => Promise.resolve(undefined) };
  const { stop } = launcher;
  // The task's container starts while the files are fetched.
  const up = launcher.up({ sharedLog: false });
  const rules = { timeoutMs: task.timeoutMs, shell: task.shell, graceMs: graceSeconds * 1000, stop };
  let ending: Ending | undefined;
  return {
    stop,
    execute: async (onStarted) => {
      const command = await up;
      return (ending = command && (await supervise(launcher, command, rules, onStarted)));
    },
    expose: (paths) => launcher.expose(paths),
    close: () => launcher.exit(launcherCode(ending, stop.aborted)),
  };
}

function agentCode(report: AttemptReport | undefined, told: AbortSignal): number {
  if (report) return report.kind === 'succeeded' ? 0 : EXIT_CODES.failed;
  return told.aborted ? EXIT_CODES.stopped : EXIT_CODES.failed;
}

export async function runTaskPod(
  order: TaskPodOrder,
  partition: number,
  places: Places,
  told: AbortSignal,
): Promise<number> {
  const { task, attempt } = order;
  const writer = new FrameWriter();
  let seq = 0;
  const send = (message: AgentMessage): AgentFrame => {
    const frame = { ...message, seq: seq++ };
    writer.send(frame);
    return frame;
  };
  const transfers = new Transfers();
  if (task.inputs.length > 0 || attempt.inputs?.length || attempt.output) transfers.prepare(task.store);
  const way: Way = order.launcher
    ? await withLauncher(order, places, told)
    : { stop: told, execute: (onStarted) => runEntrypoint(places, told, onStarted) };

  const work = Folder.open(places.work);
  const running: { id: string; startedAt?: number } = { id: attempt.id };
  const report = await runAttempt(
    task,
    { ...attempt, partition },
    {
      ...way,
      openFolder: () => work.enter(FOLDER, 0o777),
      place: { folder: `${places.work}/${FOLDER}`, ours: posix.dirname(places.work) },
      transfers,
      onStarted: (startedAt) => {
        // An entrypoint is only allowed to start now, and its image may still have to be pulled.
        if (!order.launcher) return;
        running.startedAt = startedAt;
        send({ type: 'started', id: attempt.id, startedAt });
      },
    },
  );
  if (report) send({ type: 'ended', report });
  const exit = send({ type: 'exit', running: report ? [] : [running], reports: report ? [report] : [] });
  await writer.close(exit, places.terminationLog);
  way.close?.();
  return agentCode(report, told);
}
