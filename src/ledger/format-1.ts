/** Reads the records of format 1, in which a unit was one flat record and a submission stood for each Job. */
import { formatRanges } from '../api/ranges.ts';
import type { TaskPhase } from '../api/status.ts';
import type { Entry } from './ledger.ts';
import type {
  AttemptRecord,
  Cause,
  JobRecord,
  PodNotes,
  RunOutcome,
  RunRecord,
  RunState,
  Spent,
  UnitRecord,
  UnitState,
} from './records.ts';

interface Run1 extends Pick<RunRecord, 'queuedAt' | 'seenRetry' | 'seenCancel' | 'cancelledEdit' | 'stores'> {
  startedAt?: number;
  finishedAt?: number;
  clockUsed: number;
  clockSince?: number;
  stop?: Cause;
  verdict?: RunOutcome;
  outcome?: RunOutcome;
  outputs?: Record<string, string>;
  expired?: boolean;
}

type Attempt1 = Omit<AttemptRecord, 'shared'> & { runner?: boolean };

interface Unit1 extends Omit<Attempt1, 'attempt'>, Spent {
  phase: TaskPhase;
  attempts: number;
  launches: number;
  submission?: number;
  result?: string;
  resultCut?: boolean;
  notBefore?: number;
  output?: { key: string; digest?: string };
  commitKey?: string;
  cacheKey?: string;
  history?: Attempt1[];
}

interface Submission1 {
  job: string;
  mode: 'pod' | 'runner' | 'probe';
  tasks: string[];
  indexed?: number;
  steps: unknown[];
  key?: string;
  at: number;
  stuckSince?: Record<number, number>;
  stopping?: Record<number, Cause & { at: number }>;
}

/** What each attempt in a pod of its own counts for. */
const LOAD = 8;

function runState(run: Run1): RunState {
  const { startedAt, finishedAt, stop, verdict, outcome, outputs, expired } = run;
  const clock = { used: run.clockUsed, since: run.clockSince };
  if (finishedAt !== undefined && outcome)
    return { state: 'Finished', startedAt, finishedAt, verdict: verdict ?? outcome, outcome, outputs, expired };
  if (verdict) return { state: 'Finally', startedAt, verdict, clock, stop };
  return startedAt === undefined ? { state: 'Queued', stop } : { state: 'Main', startedAt, clock, stop };
}

function migrateRun(run: Run1): RunRecord {
  const { queuedAt, seenRetry, seenCancel, cancelledEdit, stores } = run;
  return { ...runState(run), queuedAt, seenRetry, seenCancel, cancelledEdit, stores };
}

function migrateAttempt({
  attempt,
  pod,
  runner,
  reason,
  message,
  exitCode,
  startedAt,
  finishedAt,
}: Attempt1): AttemptRecord {
  // The unit's reason for running again had taken the place of the attempt's own.
  const cause = reason === 'FilesNeeded' ? {} : { reason, message };
  return { attempt, pod, shared: runner, ...cause, exitCode, startedAt, finishedAt };
}

function unitState(unit: Unit1, submission: Submission1 | undefined): UnitState {
  const { phase, reason, message, finishedAt = 0, result, resultCut, output, notBefore, commitKey, cacheKey } = unit;
  if (phase === 'Succeeded')
    return {
      phase,
      reason,
      message,
      finishedAt,
      result,
      resultCut,
      output: output && { kind: 'store', key: output.key, digest: output.digest },
    };
  if (phase !== 'Pending' && phase !== 'Running') return { phase, reason, message, finishedAt };
  if (!submission) return { phase: 'Pending', reason, message, notBefore };
  const launch = { tag: `1-${unit.launches}`, at: submission.at, load: LOAD, key: submission.key, commitKey, cacheKey };
  return phase === 'Running' ? { phase, launch } : { phase, launch, reason, message };
}

function migrateUnit(unit: Unit1, submission: Submission1 | undefined): UnitRecord {
  const { attempts, launches, failures, disruptions, oomKills, filesLost, freeLosses, history } = unit;
  return {
    attempts,
    launches,
    spent: { failures, disruptions, oomKills, filesLost, freeLosses },
    last: attempts > 0 ? migrateAttempt({ ...unit, attempt: attempts }) : undefined,
    earlier: history?.map(migrateAttempt),
    ...unitState(unit, submission),
  };
}

function migrateSubmission(submission: Submission1, held: JobRecord['held']): JobRecord {
  const { mode, steps, stuckSince = {}, stopping = {} } = submission;
  const notes = Object.keys({ ...stuckSince, ...stopping }).map((key): [string, PodNotes] => {
    const stop = stopping[Number(key)];
    return [
      key,
      {
        stuckSince: stuckSince[Number(key)],
        stop: stop && { reason: stop.reason, message: stop.message, at: stop.at },
      },
    ];
  });
  const common = {
    held,
    pods: notes.length > 0 ? Object.fromEntries(notes) : undefined,
    indexed: submission.indexed ? true : undefined,
  };
  // A lone task with no step before or after it had the same bare pod as it has now.
  if (mode === 'pod' && steps.length === 1) return { kind: 'task', ...common };
  // A runner exited with 0 whatever its tasks had done.
  return { kind: 'format1', ...common, completeIsSuccess: mode === 'pod' };
}

export function migrateFormat1(records: Map<string, unknown>): Entry[] {
  const entries: Entry[] = [];
  const held = new Map<Submission1, Map<string, number[]>>();
  for (const [key, value] of records) {
    const [kind, task = '', partition] = key.split('/');
    if (value === null || kind === 'submission') continue;
    if (kind !== 'unit') {
      entries.push([key, kind === 'run' ? migrateRun(value as Run1) : value]);
      continue;
    }
    const unit = value as Unit1;
    const submission = (records.get(`submission/${unit.submission}`) ?? undefined) as Submission1 | undefined;
    entries.push([key, migrateUnit(unit, submission)]);
    if (!submission) continue;
    const tasks = held.get(submission) ?? new Map(submission.tasks.map((name): [string, number[]] => [name, []]));
    held.set(submission, tasks).get(submission)!.get(task)!.push(Number(partition));
  }
  for (const [submission, tasks] of held) {
    const ranges = [...tasks]
      .filter(([, some]) => some.length > 0)
      .map(([task, some]) => [task, formatRanges(some.sort((a, b) => a - b))]);
    entries.push([`job/${submission.job}`, migrateSubmission(submission, Object.fromEntries(ranges))]);
  }
  return entries;
}
