/** A run in one line: its phase, and what it is doing or waiting for. */
import type { FieldError, RunPhase } from '../api/status.ts';
import type { Cause } from '../ledger/records.ts';
import type { Run } from '../engine/run.ts';
import type { Health } from './conditions.ts';

export interface Headline extends Cause {
  phase: RunPhase;
  errors?: FieldError[];
}

const MESSAGE_LENGTH = 512;
const NAMES_SHOWN = 3;

function oneLine(text: string): string {
  const line = text.split('\n')[0]!;
  return line.length > MESSAGE_LENGTH ? `${line.slice(0, MESSAGE_LENGTH).toWellFormed()}…` : line;
}

function summarise(errors: FieldError[]): string {
  const more = errors.length > 1 ? ` (and ${errors.length - 1} more)` : '';
  return `${oneLine(`${errors[0]!.field}: ${errors[0]!.message}`)}${more}`;
}

export function invalid(errors: FieldError[]): Headline {
  return { phase: 'Invalid', reason: 'InvalidSpec', message: summarise(errors), errors };
}

export function awaitingTemplate(name: string, cancelled: boolean): Headline {
  if (cancelled) return { phase: 'Cancelled', reason: 'Cancelled', message: 'the run was cancelled' };
  return { phase: 'Pending', reason: 'WaitingForTemplate', message: `waiting for DagTemplate ${name}` };
}

function activity({ index }: Run, waits: Map<string, Cause>): Cause {
  const [task, wait] = waits.entries().next().value ?? [];
  if (wait && wait.reason !== 'Starting') return { reason: wait.reason, message: `${task}: ${wait.message}` };
  const inFlight = [...index.inFlight.byTask.keys()].sort((a, b) => a.index - b.index);
  const running = inFlight.filter((one) => index.tasks[one.index]!.tally.Running > 0);
  const names = (running.length > 0 ? running : inFlight).map(({ name }) => name);
  const more = names.length > NAMES_SHOWN ? ` and ${names.length - NAMES_SHOWN} more` : '';
  return {
    reason: 'Running',
    message: `${running.length > 0 ? 'running' : 'starting'} ${names.slice(0, NAMES_SHOWN).join(', ')}${more}`.trim(),
  };
}

/** `errors` are those of an edit that the run has not taken. */
export function headline(run: Run, waits: Map<string, Cause>, errors?: FieldError[]): Headline {
  const { outcome, startedAt, stop } = run.ledger.run;
  const { hold } = run;
  const doing = activity(run, waits);
  // What a pod waits for says more than that the run waits for the pod.
  const cause = outcome ?? (hold && (hold.reason !== 'Draining' || doing.reason === 'Running') ? hold : doing);
  const phase =
    outcome?.phase ?? (hold?.reason === 'Suspended' ? 'Suspended' : startedAt === undefined ? 'Pending' : 'Running');
  if (errors) return { phase, reason: 'InvalidSpec', message: `the edit is not applied: ${summarise(errors)}`, errors };
  return {
    phase,
    reason: cause.reason,
    message: oneLine(stop && !outcome ? `stopping, as ${stop.message}; ${cause.message}` : cause.message),
  };
}

export function healthOf({ phase, reason, message, errors }: Headline): Health {
  const finished = phase !== 'Pending' && phase !== 'Running' && phase !== 'Suspended';
  const state = errors ? 'stalled' : phase === 'Succeeded' ? 'ready' : finished ? 'stalled' : 'reconciling';
  return { state, reason, message, finished };
}
