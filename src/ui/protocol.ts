/** What the server answers. Both it and the browser load this file. Times are epoch milliseconds, or ISO text. */
import type { CronDagJobStatus } from '../api/cron.ts';
import type { FieldError, RunPhase, TaskPhase, TaskStatus } from '../api/status.ts';
import type { Counts } from '../client/partitions.ts';
import type { AttemptReport, PartitionReport } from '../client/report.ts';

export const SOCKET_PATH = '/socket';
export const SUBPROTOCOL = 'dagjob';
export const MOST_LOG_LINES = 2000;

export interface Answers {
  cluster: { server: string; namespace?: string; problem?: string };
  runs: Changes<RunRow>;
  schedules: Changes<ScheduleRow>;
  /** The graph comes first, and again only after an edit. */
  run: { graph?: Graph; state: RunState };
  task: TaskDetail;
  log: string[];
  act: never;
}

/** A request gets any number of answers, and then an end. */
export type Reply = { id: number } & ({ answer: unknown } | { end: true; error?: string });

export type Changes<Kept> = { put: Kept[]; gone: string[] };
export type Row = { uid: string; namespace: string; name: string };

export interface RunRow extends Row {
  phase: RunPhase;
  reason?: string;
  message: string;
  progress?: string;
  createdAt: string;
  startedAt?: string;
  finishedAt?: string;
  /** The CronDagJob that made it. */
  schedule?: string;
}

export interface ScheduleRow extends Row, Pick<CronDagJobStatus, 'nextRunAt' | 'lastRun' | 'lastResult'> {
  schedule: string;
  timeZone: string;
  suspended: boolean;
  message: string;
}

export type EdgeKind = 'order' | 'narrow' | 'wide' | 'shuffle' | 'finally';
export type GraphEdge = { from: string; to: string; kind: EdgeKind; files?: boolean; cut?: string };
export type GraphTask = { name: string; label: string; stage: number };

/** Parents come before children, among tasks and among stages. */
export interface Graph {
  tasks: GraphTask[];
  stages: { note: string; tasks: string[] }[];
  edges: GraphEdge[];
}

export interface TaskState {
  name: string;
  phase: TaskPhase;
  reason?: string;
  attempts?: number;
  readyAt?: number;
  startedAt?: number;
  finishedAt?: number;
  /** When each attempt ran, if it has no partitions. */
  ran?: [from: number, to?: number | null][];
  partitions?: Counts;
  approvalToken?: string;
}

export interface RunState extends RunRow {
  why: string;
  remedy?: string;
  ended: boolean;
  /** By annotation, so that the page can resume it. */
  held: boolean;
  errors: FieldError[];
  warnings: string[];
  parameters: [string, string][];
  outputs: [string, string][];
  tasks: TaskState[];
}

export interface TaskDetail {
  status: TaskStatus;
  why: string;
  remedy?: string;
  image?: string;
  program?: string;
  /** The partition asked for, or else the one most worth a look. Absent while there are none. */
  unit?: PartitionReport;
  attempts: (AttemptReport & { phase: TaskPhase })[];
}
