/**
 * The link between the operator and an agent: lines on the agent's standard input and output, over `pods/attach`.
 * A cut can leave half a line, and two leaders can write at once. So each frame has a checksum and a number, and
 * whoever finds one missing begins a new session.
 */
import { crc32 } from 'node:zlib';
import type { AttemptReport, AttemptWork, SharedTaskWork } from './work.ts';

/** The leader's term, and a count of its hellos. An agent heeds only the greatest that it has had. */
export type Session = readonly [term: number, hello: number];

export function compareSessions(a: Session, b: Session): number {
  return a[0] - b[0] || a[1] - b[1];
}

export type OperatorMessage =
  /** Begins a session. The agent drops the attempts that still wait their turn, and answers with `state`. */
  | { type: 'hello' }
  /** `tasks` replace those of the same name, for these attempts and the session's later ones. A repeated id is ignored. */
  | { type: 'start'; tasks: SharedTaskWork[]; attempts: AttemptWork[] }
  /** These reports are in the ledger, and can be forgotten. */
  | { type: 'saved'; ids: string[] }
  /** The files that these attempts kept on the pod's disk are no longer needed. */
  | { type: 'discard'; ids: string[] }
  | { type: 'ping' }
  /** No more work comes: the agent exits once it has none. */
  | { type: 'close' };

/** `seq` is 0 for the hello, and counts up. After a gap the agent says `lost`, and heeds nothing until the next hello. */
export type OperatorFrame = OperatorMessage & { session: Session; seq: number };

/** All that an agent has. An attempt that was sent in an earlier session, is not saved and is not here, never starts. */
export interface AgentState {
  /** With no `startedAt` while its files are fetched. */
  running: { id: string; startedAt?: number }[];
  reports: AttemptReport[];
}

export type AgentMessage =
  | ({ type: 'state'; session: Session } & AgentState)
  | { type: 'started'; id: string; startedAt: number }
  | { type: 'ended'; report: AttemptReport }
  | { type: 'pong' }
  | { type: 'lost' }
  /** The last frame, which is the termination message too. `running` were cut off, and none of their processes is left. */
  | ({ type: 'exit' } & AgentState);

/** `seq` counts up through the agent's life. */
export type AgentFrame = AgentMessage & { seq: number };

export const LINK = {
  /** How often the operator pings. */
  pingMs: 5000,
  /** After this long with no frame, the operator connects again, and the agent starts no attempt that waits its turn. */
  silenceMs: 15_000,
  /** After this long with nothing running and no frame, the agent exits. */
  orphanMs: 60_000,
  /** Neither side gathers a longer line. */
  frameBytes: 48 * 1024 * 1024,
} as const;

const checksumOf = (json: string): string => crc32(json).toString(16).padStart(8, '0');

/** The first line break ends whatever half line came before. */
export function encodeFrame(frame: OperatorFrame | AgentFrame): string {
  const json = JSON.stringify(frame);
  return `\n${checksumOf(json)} ${json}\n`;
}

/** Undefined for a line that is not one whole frame. */
export function decodeFrame<Frame extends OperatorFrame | AgentFrame>(line: string): Frame | undefined {
  const json = line.slice(9);
  return line.startsWith(`${checksumOf(json)} {`) ? (JSON.parse(json) as Frame) : undefined;
}
