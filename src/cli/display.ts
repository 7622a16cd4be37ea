import type { DagJobStatus } from '../api/status.ts';
import { countPartitions } from '../client/partitions.ts';
import { print } from './output.ts';
import { closingLines, headline, taskLines, taskNote } from './progress.ts';
import { elapsed } from './style.ts';
import { firstLine } from '../client/text.ts';

export interface Display {
  show(status: DagJobStatus): void;
  /** Leaves the last status in view. */
  close(): void;
}

const FRAME_MS = 100;
const MOST_FINAL_LINES = 200;

export function displayFor(name: string): Display {
  return process.stdout.isTTY && process.env.TERM !== 'dumb' ? liveDisplay(name) : plainDisplay(name);
}

/** Draws over its own last frame. */
function liveDisplay(name: string): Display {
  let status: DagJobStatus | undefined;
  let frame: string[] = [];
  function draw(lines: string[]): void {
    if (lines.join('\n') === frame.join('\n')) return;
    // With wrapping off, the terminal clips each line to one row, so the count of rows to go back up is known.
    const up = frame.length > 0 ? `\r\x1b[${frame.length}A` : '';
    process.stdout.write(`${up}\x1b[?7l${lines.map((line) => `\x1b[2K${line}\n`).join('')}\x1b[?7h\x1b[J`);
    frame = lines;
  }
  const timer = setInterval(() => {
    if (!status) return;
    const room = (process.stdout.rows || 24) - 3;
    draw([headline(name, status, Date.now()), ...taskLines(status, Date.now(), room), firstLine(status.message ?? '')]);
  }, FRAME_MS);
  return {
    show: (latest) => (status = latest),
    close() {
      clearInterval(timer);
      if (!status) return;
      draw([]);
      const lines = taskLines(status, Date.now(), MOST_FINAL_LINES);
      print(headline(name, status, Date.now()), ...lines, firstLine(status.message ?? ''), ...closingLines(status));
    },
  };
}

/** Prints a line for each change, for logs and pipes. */
function plainDisplay(name: string): Display {
  let status: DagJobStatus | undefined;
  const said = new Map<string, string>();
  function say(subject: string, state: string, line: string): void {
    if (said.get(subject) !== state) print(`${new Date().toTimeString().slice(0, 8)} ${line}`.trimEnd());
    said.set(subject, state);
  }
  return {
    show(latest) {
      status = latest;
      if (latest.phase && latest.phase !== 'Running' && !latest.finishedAt) {
        say('', `${latest.phase} ${latest.reason}`, `${name} ${latest.phase}  ${firstLine(latest.message ?? '')}`);
      } else said.delete('');
      for (const taskName of latest.stages?.flatMap((stage) => stage.tasks) ?? []) {
        const task = latest.tasks?.[taskName];
        if (!task || (task.phase === 'Pending' && [undefined, 'WaitingForParents', 'Starting'].includes(task.reason)))
          continue;
        const [total, succeeded] = [task.partitions?.total ?? 0, countPartitions(task).Succeeded ?? 0];
        const facts = [task.partitions && `${succeeded}/${total}`, task.finishedAt && elapsed(task, 0), taskNote(task)];
        const state = `${task.phase} ${task.reason} ${task.attempts} ${Math.floor((succeeded * 10) / total)}`;
        say(taskName, state, [`${taskName} ${task.phase}`, ...facts.filter(Boolean)].join('  '));
      }
    },
    close() {
      if (status) print(headline(name, status, Date.now()), firstLine(status.message ?? ''), ...closingLines(status));
    },
  };
}
