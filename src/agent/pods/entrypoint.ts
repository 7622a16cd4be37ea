/** An image's own entrypoint, which the kubelet starts, and of whose end only the operator can tell. */
import { mkdirSync, readFileSync } from 'node:fs';
import { pause } from '../../kube/pause.ts';
import { EXIT_FILE, GATE_FOLDER } from '../../protocol/pod.ts';
import type { Ending } from '../attempt/supervise.ts';
import type { Places } from '../places.ts';

const POLL_MS = 50;

/** Lets the task's container start. Undefined unless it exits with 0: the operator judges any other end itself. */
export async function runEntrypoint(
  { gate, podInfo }: Places,
  stop: AbortSignal,
  onStarted: () => void,
): Promise<Ending | undefined> {
  if (stop.aborted) return undefined;
  mkdirSync(`${gate}/${GATE_FOLDER}`);
  onStarted();
  for (; ; await pause(POLL_MS, stop)) {
    const code = readFileSync(`${podInfo}/${EXIT_FILE}`, 'utf8').trim();
    if (code === '0') return { exitCode: 0 };
    if (code !== '' || stop.aborted) return undefined;
  }
}
