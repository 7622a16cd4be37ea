/** Pods and Jobs as the watches give them. */
import { JOB_LABEL, seePod, type SeenJob, type SeenPod } from '../../../src/executors/job/status/observed.ts';
import { encodeFrame } from '../../../src/protocol/frames.ts';

/** A whole second, as the kubelet's times are. */
export const T = 1_000_000;

const iso = (time: number) => new Date(time).toISOString();

export const running = { running: { startedAt: iso(T) } };
export const waiting = (reason?: string, message?: string) => ({ waiting: { reason, message } });
export const ended = (exitCode: number, { at = T + 5000, ...rest }: any = {}) => ({
  terminated: { exitCode, startedAt: iso(T), finishedAt: iso(at), ...rest },
});

/** An agent that left its last frame as its termination message. */
export const exited = (exitCode: number, state: object) =>
  ended(exitCode, { message: encodeFrame({ type: 'exit', seq: 9, running: [], reports: [], ...state }) });

export const evictedAt = (at: number) => ({
  metadata: { deletionTimestamp: iso(at + 30_000), deletionGracePeriodSeconds: 30 },
  status: {
    conditions: [{ type: 'DisruptionTarget', status: 'True', reason: 'EvictionByEvictionAPI', message: 'drained' }],
  },
});

/** With the states of its containers, by name. It has ended if they all have. */
export function podOf(states: Record<string, any>, { metadata, spec, status }: any = {}): SeenPod {
  const all = Object.values(states);
  const over = all.length > 0 && all.every(({ terminated }) => terminated);
  const clean = all.every(({ terminated }) => terminated?.exitCode === 0);
  const containerStatuses = Object.entries(states).map(([name, state]) => ({ name, state, imageID: 'sha256:1' }));
  return seePod({
    metadata: { name: 'job-x', uid: 'x', creationTimestamp: iso(T), labels: { [JOB_LABEL]: 'job' }, ...metadata },
    spec: { nodeName: 'node', containers: all, ...spec },
    status: {
      phase: over ? (clean ? 'Succeeded' : 'Failed') : 'Running',
      ...(all.length > 0 && { containerStatuses }),
      ...status,
    },
  });
}

export function jobOf(fields: Partial<SeenJob> = {}): SeenJob {
  return { name: 'job', run: 'test/uid', stage: 'a', createdAt: T, hasPayload: false, suspended: false, ...fields };
}

export const plain = (value: unknown): any => JSON.parse(JSON.stringify(value));
