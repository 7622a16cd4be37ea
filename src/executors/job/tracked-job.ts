/** What the executor knows of a Job beyond its record and the watches. None of it is stored. */
import type { AgentState } from '../../protocol/frames.ts';
import type { Dispatcher } from './link/dispatcher.ts';
import type { LiveRead } from './status/other-pods.ts';
import type { Wait } from './status/waiting.ts';

export type Creation =
  | { state: 'unsent' }
  | { state: 'sending'; trouble?: Wait }
  | { state: 'sent' }
  | { state: 'deleted' };

/** A container's log, or why it cannot be read just now. */
export type LogRead = { text: string; trouble?: undefined } | { text?: undefined; trouble: string };

export interface TrackedJob {
  readonly name: string;
  creation: Creation;
  /** It serves one look at the Job. */
  liveRead?: LiveRead;
  /** When a create or a live read last told of it, if no watch has since. */
  knownAt?: number;
  /** The pods whose gate we have asked to lift. */
  readonly admitted: Set<string>;
  /** Why a pod's gate could not be lifted. */
  gateTrouble?: string;
  /** By `POD/CONTAINER`. */
  readonly logs: Map<string, LogRead>;
  /** What the agents of one-task pods have said, by pod. A pod is here from when it is first listened to. */
  readonly heard: Map<string, AgentState>;
  /** Since when each pod has been unable to get further, by its index. */
  brokenSince: ReadonlyMap<number, number>;
  /** For a shared pod. */
  readonly dispatcher?: Dispatcher;
}

export function track(name: string, creation: Creation, dispatcher?: Dispatcher): TrackedJob {
  return { name, creation, admitted: new Set(), logs: new Map(), heard: new Map(), brokenSince: new Map(), dispatcher };
}
