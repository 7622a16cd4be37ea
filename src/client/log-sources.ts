/** Which containers hold the logs that are asked for. */
import { containerName } from '../api/object-names.ts';
import { SHARED_CONTAINER } from '../protocol/pod.ts';
import { attemptsOf } from './attempts.ts';
import { whyPodsAreGone } from './gone-pods.ts';
import type { FullRun } from './load.ts';

/** With no `attempt`, each partition's latest. */
export interface LogSelection {
  task?: string;
  partition?: number;
  attempt?: number;
}

export interface Origin {
  task: string;
  partition: number;
  attempt: number;
}

/** One container. A shared one holds many attempts, each line with a prefix that says whose it is. */
export interface LogSource {
  pod: string;
  container: string;
  shared: boolean;
  origins: Origin[];
  running: boolean;
  /** A failure's message, which has the log's last lines and outlives the pod. */
  kept?: string;
  /** What to say if the pod is not found. */
  whyGone: string;
}

/** With `everyAttempt`, the earlier attempts that are still on record come too. */
export function logSources({ plan, ledger }: FullRun, selection: LogSelection, everyAttempt = false): LogSource[] {
  if (!plan || !ledger) return [];
  const whyGone = whyPodsAreGone(plan, ledger);
  const sources = new Map<string, LogSource>();
  for (const { name: task } of plan.tasks) {
    if (selection.task !== undefined && selection.task !== task) continue;
    for (const [partition, unit] of [...ledger.units(task)].sort(([a], [b]) => a - b)) {
      if (selection.partition !== undefined && selection.partition !== partition) continue;
      const all = attemptsOf(unit).filter(({ pod }) => pod !== undefined);
      const numbered = all.filter(({ attempt }) => attempt === (selection.attempt ?? attempt));
      for (const chosen of everyAttempt ? numbered : numbered.slice(-1)) {
        const { pod = '', shared = false, attempt, message } = chosen;
        // In format 1 a task could be an init container. It had the same name, and its log is read in the same way.
        const container = shared ? SHARED_CONTAINER : containerName(task);
        const source = sources.get(`${pod}/${container}`) ?? {
          pod,
          container,
          shared,
          origins: [],
          running: false,
          whyGone: whyGone(pod),
        };
        sources.set(`${pod}/${container}`, source);
        source.origins.push({ task, partition, attempt });
        source.running ||= chosen.phase === 'Running';
        source.kept ??= message;
      }
    }
  }
  return [...sources.values()];
}

/** Undoes `logPrefix`. Undefined for a line that belongs to no attempt. */
export function parseSharedLine(line: string): (Origin & { text: string }) | undefined {
  const match = /^\[([\w-]+) (\d+) #(\d+)\] /.exec(line);
  if (!match) return undefined;
  return { task: match[1]!, partition: Number(match[2]), attempt: Number(match[3]), text: line.slice(match[0].length) };
}
