/** Why a run or a task stands where it does, in a sentence. */
import { parseRanges } from '../api/ranges.ts';
import { REASONS } from '../api/reasons.ts';
import type { TaskPhase, TaskStatus } from '../api/status.ts';
import { type FullRun, checkPartition, taskStatusOf } from './load.ts';
import { isCurrent } from './outcome.ts';
import { reportPartition } from './report.ts';

type Standing = Pick<TaskStatus, 'phase' | 'reason' | 'message' | 'attempts'>;

const VERBS: Record<string, string> = {
  Pending: 'is waiting',
  Running: 'is running',
  Suspended: 'is suspended',
  Succeeded: 'succeeded',
  Failed: 'failed',
  Skipped: 'was skipped',
  Cancelled: 'was cancelled',
  Invalid: 'is invalid',
};

export function whyRun({ job, status }: FullRun): string {
  const { name, namespace } = job.metadata;
  if (!status.phase)
    return `${name} is waiting: no operator has picked it up. Check that one runs and watches ${namespace}.`;
  const said = sentence(`${name} ${VERBS[status.phase]}`, causeOf(status));
  return isCurrent(job) ? said : `${said} The operator has not yet acted on its latest change.`;
}

export function whyTask(run: FullRun, name: string, partition?: number): string {
  const task = taskStatusOf(run, name);
  if (partition !== undefined) checkPartition(run, name, partition);
  const unit = reportPartition(run, name, partition ?? 0);
  const own = partition !== undefined && task.partitions && (unit.phase !== 'Pending' || unit.reason);
  const standing = own ? unit : partition === undefined || !task.partitions ? task : { ...task, phase: unit.phase };
  const subject = partition === undefined || !task.partitions ? name : `Partition ${partition} of ${name}`;
  const said = [describe(run, name, subject, standing)];

  const repeated = partition ?? (task.partitions ? retriedPartition(run, name) : 0);
  const earlier = repeated === undefined ? undefined : reportPartition(run, name, repeated).history?.at(-1);
  const again = task.phase === 'Pending' ? 'It runs again' : 'It ran again';
  // For a task's own retries, `rerun` only repeats the earlier attempt.
  if (task.rerun && run.ledger?.task(name).rerun) said.push(sentence(again, task.rerun.replace(/^\w+: /, '')));
  if (earlier?.reason && earlier.reason !== 'FilesNeeded' && standing.reason !== 'BackingOff') {
    const of = task.partitions && partition === undefined ? ` of partition ${repeated}` : '';
    said.push(sentence(`Attempt ${earlier.attempt}${of} ended with ${earlier.reason}`, causeOf(earlier)));
  }
  return said.join(' ');
}

/** What to do about a reason, if anything. */
export function remedyFor(reason: string | undefined): string | undefined {
  const remedy = entryFor(reason)?.[1];
  return remedy?.startsWith('Nothing') ? undefined : remedy;
}

function describe(run: FullRun, name: string, subject: string, standing: Standing): string {
  const { phase, reason } = standing;
  if (phase === 'Pending' && (reason === undefined || reason === 'WaitingForParents')) {
    const blockers = ancestorsIn(run, name, ['Pending', 'Running']);
    if (blockers) return `${subject} is waiting for ${blockers}.`;
    if (run.status.reason !== 'Running') return sentence(`${subject} is waiting`, causeOf(run.status));
  }
  if (phase === 'Skipped' && (reason === 'UpstreamFailed' || reason === 'UpstreamSkipped')) {
    const culprits = ancestorsIn(
      run,
      name,
      reason === 'UpstreamFailed' ? ['Skipped', 'Failed', 'Cancelled'] : ['Skipped'],
    );
    if (culprits) return `${subject} was skipped because of ${culprits}.`;
  }
  return sentence(`${subject} ${VERBS[phase]}`, causeOf(standing));
}

/** Follows parents in these phases up to where the wait, or the skipping, begins: `b, and that for a, which …`. */
function ancestorsIn({ plan, status }: FullRun, name: string, phases: TaskPhase[]): string | undefined {
  const parentsOf = (child: string): string[] => {
    const task = plan?.byName.get(child);
    const parents = task?.parents.map(({ from }) => from) ?? [];
    if (task?.finally && parents.length === 0) parents.push(...plan!.tasks.filter((other) => !other.finally));
    const names = parents
      .map((parent) => parent.name)
      .filter((parent) => phases.includes(status.tasks![parent]!.phase));
    return names.toSorted((a, b) => Number(hasFailed(b)) - Number(hasFailed(a)));
  };
  const hasFailed = (task: string): boolean =>
    status.tasks![task]!.phase === 'Failed' || status.tasks![task]!.reason === 'UpstreamFailed';
  const passesOn = ({ phase, reason }: TaskStatus): boolean =>
    reason === undefined ? phase === 'Pending' : reason === 'WaitingForParents' || reason.startsWith('Upstream');

  const [first, ...others] = parentsOf(name);
  if (first === undefined) return undefined;
  let root = first;
  while (passesOn(status.tasks![root]!)) {
    const [above] = parentsOf(root);
    if (above === undefined) break;
    root = above;
  }
  const standing = status.tasks![root]!;
  const cause = standing.phase === 'Running' ? undefined : causeOf(standing);
  const through = root === first ? '' : ` (through ${first})`;
  const more = others.length === 0 ? '' : `; and ${others.length > 3 ? `${others.length} more` : others.join(', ')}`;
  return `${root}${through}, which ${VERBS[standing.phase]}${cause ? `: ${cause}` : ''}${more}`;
}

function retriedPartition(run: FullRun, name: string): number | undefined {
  const failed = parseRanges(run.status.tasks?.[name]?.partitions?.failed ?? '')[0];
  return failed ?? [...(run.ledger?.units(name) ?? [])].find(([, unit]) => unit.earlier?.length)?.[0];
}

function causeOf({ reason, message }: { reason?: string; message?: string }): string | undefined {
  const meaning = entryFor(reason)?.[0].replace(/^[A-Z](?![A-Z])/, (letter) => letter.toLowerCase());
  return (message?.split('\n', 1)[0] || meaning)?.replace(/[.:]$/, '');
}

function entryFor(reason: string | undefined): readonly [string, string] | undefined {
  return reason === undefined ? undefined : (REASONS as Record<string, readonly [string, string]>)[reason];
}

function sentence(claim: string, cause: string | undefined): string {
  return cause ? `${claim}: ${cause}.` : `${claim}.`;
}
