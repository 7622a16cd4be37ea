/** A run's status as lines for people. */
import type { DagJobStatus, TaskStatus } from '../api/status.ts';
import { countPartitions } from '../client/partitions.ts';
import { counted, elapsed, faint, inPhase, phaseMark, strong } from './style.ts';
import { table } from './table.ts';
import { clip, firstLine, oneLine, printable } from '../client/text.ts';

const BAR_WIDTH = 16;
const MOST_FAILURES = 5;

export function headline(name: string, status: DagJobStatus, now: number): string {
  const facts = [
    status.progress && `${status.progress} tasks`,
    status.stageProgress && `${status.stageProgress} stages`,
    elapsed(status, now),
  ];
  return [strong(name), inPhase(status.phase ?? 'Pending'), ...facts.filter(Boolean)].join('  ');
}

/** A line for each task, with a bracket for each stage. Past `most` lines, those that need no attention are folded. */
export function taskLines(status: DagJobStatus, now: number, most = Infinity): string[] {
  const rows = (status.stages ?? []).flatMap(({ tasks }) =>
    tasks.map((name, at) => ({
      name,
      task: status.tasks?.[name] ?? { phase: 'Pending' as const },
      bracket: tasks.length === 1 ? '╶' : at === 0 ? '╭' : at === tasks.length - 1 ? '╰' : '│',
    })),
  );
  const kept = new Set(
    rows.length <= most
      ? rows
      : rows.toSorted((a, b) => urgency(b.task) - urgency(a.task)).slice(0, Math.max(0, most - 1)),
  );
  const folded = Map.groupBy(
    rows.filter((row) => !kept.has(row)),
    ({ task }) => task.phase.toLowerCase(),
  );
  const cells = rows
    .filter((row) => kept.has(row))
    .map(({ name, task, bracket }) => [
      `${faint(bracket)} ${phaseMark(task.phase)} ${name}`,
      elapsed(task, now),
      [bar(task), taskNote(task)].filter(Boolean).join('  '),
    ]);
  const rest = [...folded].map(([phase, list]) => `${list.length} ${phase}`).join(', ');
  return [...table(cells, '  '), ...(rest ? [faint(`  and ${rest}`)] : [])];
}

function urgency({ phase, reason }: TaskStatus): number {
  if (phase === 'Failed') return 4;
  if (phase === 'Running') return 3;
  if (phase !== 'Pending') return 0;
  return reason && reason !== 'WaitingForParents' ? 2 : 1;
}

function bar(task: TaskStatus): string {
  if (!task.partitions) return '';
  const { total } = task.partitions;
  if (total === 0) return 'no partitions';
  const { Succeeded: succeeded = 0, Failed: failed = 0, ...others } = countPartitions(task);
  const parts = [
    ['Succeeded', '█', succeeded],
    ['Failed', '▓', failed],
    ['Skipped', '─', (others.Skipped ?? 0) + (others.Cancelled ?? 0)],
    ['Running', '▒', others.Running ?? 0],
    ['Pending', '░', others.Pending ?? 0],
  ] as const;
  let [count, drawn] = [0, 0];
  const cells = parts.map(([phase, mark, size]) => {
    count += size;
    const width = Math.floor((count * BAR_WIDTH) / total) - drawn;
    drawn += width;
    return inPhase(phase, mark.repeat(width));
  });
  return `${cells.join('')} ${succeeded}/${total}${failed > 0 ? inPhase('Failed', `, ${failed} failed`) : ''}`;
}

export function taskNote({ phase, reason, message, attempts = 0, result }: TaskStatus): string {
  const why = reason === 'WaitingForParents' ? '' : [reason, message && firstLine(message)].filter(Boolean).join(': ');
  const notes = [
    attempts > 1 && `attempt ${attempts}`,
    why && (phase === 'Failed' ? inPhase(phase, clip(why, 200)) : clip(why, 200)),
    result && faint(`→ ${clip(oneLine(result.slice(0, 400)), 48)}`),
  ];
  return notes.filter(Boolean).join('  ');
}

/** What a reader wants once a run has ended: its errors and warnings, its failures with their last log lines, and its outputs. */
export function closingLines(status: DagJobStatus): string[] {
  const failed = Object.entries(status.tasks ?? {}).filter(([, task]) => task.phase === 'Failed');
  const outputs = Object.entries(status.outputs ?? {});
  return [
    ...(status.errors ?? []).map(({ field, message }) => oneLine(`${field}: ${message}`)),
    ...(status.warnings ?? []).map((warning) => oneLine(`warning: ${warning}`)),
    ...failed
      .slice(0, MOST_FAILURES)
      .flatMap(([name, task]) => ['', inPhase('Failed', `${name} failed: ${task.reason}`), indent(task.message ?? '')]),
    ...(failed.length > MOST_FAILURES ? ['', `and ${counted(failed.length - MOST_FAILURES, 'more failed task')}`] : []),
    ...(outputs.length > 0 ? ['', strong('Outputs')] : []),
    ...outputs.map(([key, value]) =>
      value.includes('\n') ? `  ${oneLine(key)}:\n${indent(value, 4)}` : indent(`${key}: ${value}`),
    ),
  ];
}

export function indent(text: string, spaces = 2): string {
  return printable(text).trimEnd().replaceAll(/^/gm, ' '.repeat(spaces));
}
