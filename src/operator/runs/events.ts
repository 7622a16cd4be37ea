import { API_VERSION } from '../../api/names.ts';
import { EVENTS } from '../../kube/resources.ts';
import type { RunIdentity } from '../../api/object-names.ts';
import type { Notice } from '../../engine/decision.ts';
import type { Dependencies } from '../dependencies.ts';
import type { RunContext } from './context.ts';

const MESSAGE_LENGTH = 1000;
/** For each save. A wide failure says no more in a thousand Events than in a few. */
const MOST_EVENTS = 6;

/** Logs it too. An Event that is lost is not sent again: status has all that it says. */
export async function sendEvent(
  { api, clock, log }: Dependencies,
  run: RunIdentity,
  type: 'Normal' | 'Warning',
  reason: string,
  text: string,
): Promise<void> {
  const { name, namespace, uid } = run;
  // The lines after the first are from a task's log, which belongs in neither place.
  const message = text.split('\n')[0]!.slice(0, MESSAGE_LENGTH).toWellFormed();
  log.info({ namespace, run: name, reason }, '%s', message);
  const time = new Date(clock.now()).toISOString();
  const event = {
    metadata: { generateName: `${name.slice(0, 50).replace(/[.-]+$/, '')}-` },
    involvedObject: { apiVersion: API_VERSION, kind: 'DagJob', name, namespace, uid },
    source: { component: 'dagjob' },
    type,
    reason,
    message,
    count: 1,
    firstTimestamp: time,
    lastTimestamp: time,
  };
  await api
    .create(EVENTS, namespace, event, { metadataOnly: true })
    .catch((error: unknown) => log.debug({ err: error }, 'cannot send an Event'));
}

export async function announce({ deps, run }: RunContext, notices: Notice[]): Promise<void> {
  for (const notice of notices) {
    if (notice.kind === 'attempt') deps.metrics.taskFinished(notice.phase, notice.runMs / 1000, notice.waitMs / 1000);
    if (notice.kind === 'run') deps.metrics.runFinished(notice.phase, notice.ms / 1000);
  }
  const events = notices.filter((notice) => notice.kind === 'event');
  // The last is the one that says how the run ended.
  const sent = events.length > MOST_EVENTS ? [...events.slice(0, MOST_EVENTS - 1), events.at(-1)!] : events;
  for (const { type, reason, message } of sent) await sendEvent(deps, run, type, reason, message);
}
