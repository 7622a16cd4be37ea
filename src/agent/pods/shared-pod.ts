/** The agent of a shared pod: it joins the link, the worker and the launcher. */
import { addAbortListener } from 'node:events';
import { type AgentFrame, decodeFrame, LINK, type OperatorFrame } from '../../protocol/frames.ts';
import type { SharedPodOrder } from '../../protocol/work.ts';
import { clock } from '../clock.ts';
import { Launcher } from '../launcher/launcher.ts';
import { FrameWriter } from '../link/frame-writer.ts';
import { type ExitCause, Worker } from '../link/worker.ts';
import type { Places } from '../places.ts';
import { splitter } from '../splitter.ts';
import { EXIT_CODES } from './exit-codes.ts';
import { SharedAttempts } from './shared-attempts.ts';

const NEWLINE = 10;

function listen(worker: Worker): void {
  const onLine = (line: Buffer): void => {
    const frame = decodeFrame<OperatorFrame>(line.toString());
    if (frame) worker.receive(frame);
  };
  // A link that has ended is only silent.
  process.stdin.on('data', splitter(NEWLINE, LINK.frameBytes, onLine)).on('error', () => undefined);
}

export async function serveSharedPod(order: SharedPodOrder, places: Places, told: AbortSignal): Promise<number> {
  const writer = new FrameWriter();
  const exited = Promise.withResolvers<{ cause: ExitCause; frame: AgentFrame }>();
  let attempts: SharedAttempts | undefined;
  const worker = new Worker({
    slots: order.slots,
    clock,
    send: (frame) => writer.send(frame),
    stalled: () => writer.stalled,
    run: (task, attempt, onStarted) => attempts!.run(task, attempt, onStarted),
    discard: (ids) => attempts?.discard(ids),
    exit: (cause, frame) => exited.resolve({ cause, frame }),
  });
  listen(worker);

  const launcher = await Launcher.open(places.work, told);
  const stop = launcher?.stop ?? told;
  addAbortListener(stop, () => worker.stop());
  const begin = async (processes: Launcher): Promise<void> => {
    const container = await processes.up({ sharedLog: true });
    if (!container) return;
    const graceMs = order.graceSeconds * 1000;
    attempts = new SharedAttempts({ work: places.work, processes, env: container.env, graceMs, stop });
    worker.ready();
  };
  if (launcher) begin(launcher).catch(exited.reject);

  const { cause, frame } = await exited.promise;
  const code = cause !== 'stopped' ? 0 : told.aborted ? EXIT_CODES.stopped : EXIT_CODES.failed;
  process.stdin.destroy();
  launcher?.exit(cause === 'stopped' ? EXIT_CODES.stopped : 0);
  await writer.close(frame, places.terminationLog);
  return code;
}
