/** The part of status that lists stages, tasks and outputs, within a number of bytes. */
import { storedBytes } from '../api/json.ts';
import { LIMITS } from '../api/limits.ts';
import type { DagJobStatus, TaskStatus } from '../api/status.ts';
import { formatDuration } from '../api/units.ts';
import type { Cause } from '../ledger/records.ts';
import { fusionWarning } from '../engine/resume.ts';
import type { Run } from '../engine/run.ts';
import { isoTime, stageStatus, taskPhase, taskStatus } from './tasks.ts';

/** etcd's limit for an object, less room for metadata, conditions and the ledger's newest records. */
const OBJECT_BYTES = 1536 * 1024 - 112 * 1024;
const MOST_VIEW_BYTES = 256 * 1024;
const LONGEST_RANGES = 4096;

export function viewBudget(restOfObject: number): number {
  return Math.max(0, Math.min(MOST_VIEW_BYTES, OBJECT_BYTES - restOfObject));
}

/** Without a result or ranges that would crowd out other tasks. */
function brief(status: TaskStatus): TaskStatus {
  const { result, partitions } = status;
  const longResult = result !== undefined && result.length > LIMITS.defaultResultBytes;
  const longRanges = partitions !== undefined && JSON.stringify(partitions).length > LONGEST_RANGES;
  if (!longResult && !longRanges) return status;
  return {
    ...status,
    ...(longResult && { result: undefined, resultCut: true }),
    ...(longRanges && { partitions: { total: partitions.total } }),
  };
}

export function view(run: Run, waits: Map<string, Cause>, budget: number): DagJobStatus {
  const { plan, ledger, index } = run;
  const { startedAt, finishedAt, outputs, verdict, fusionRefused } = ledger.run;
  let left = budget;
  let truncated = false;
  function fit<Item, Shown>(items: Item[], share: number, show: (item: Item) => Shown): Shown[] {
    const floor = left - left * share;
    const shown: Shown[] = [];
    for (const item of items) {
      const next = show(item);
      const size = budget === Infinity ? 0 : storedBytes(next);
      if (left - size < floor) {
        truncated = true;
        if (size < LONGEST_RANGES) break;
        continue;
      }
      left -= size;
      shown.push(next);
    }
    return shown;
  }

  const urgency = plan.tasks.map((task) => {
    const phase = taskPhase(run, task);
    return phase === 'Failed' ? 0 : index.approvals.has(task) ? 1 : phase === 'Running' || waits.has(task.name) ? 2 : 3;
  });
  const shownOutputs = outputs && Object.fromEntries(fit(Object.entries(outputs), 0.25, (entry) => entry));
  const stages = fit(plan.stages, 0.25, (stage) => stageStatus(run, stage));
  const byUrgency = plan.tasks.toSorted((a, b) => urgency[a.index]! - urgency[b.index]!);
  const tasks = fit(byUrgency, 1, (task): [string, TaskStatus] => {
    const whole = taskStatus(run, task, waits);
    const shown = budget === Infinity ? whole : brief(whole);
    truncated ||= shown !== whole;
    return [task.name, shown];
  });
  const endedStages = plan.stages.filter((stage) => stage.tasks.every(({ name }) => ledger.task(name).end)).length;
  return {
    progress: `${plan.tasks.length - index.open.main - index.open.finally}/${plan.tasks.length}`,
    stageProgress: `${endedStages}/${plan.stages.length}`,
    startedAt: isoTime(startedAt),
    finishedAt: isoTime(finishedAt),
    duration: startedAt === undefined || finishedAt === undefined ? undefined : formatDuration(finishedAt - startedAt),
    inFinally: (verdict && finishedAt === undefined) || undefined,
    warnings: fusionRefused === undefined ? undefined : [fusionWarning(fusionRefused)],
    outputs: shownOutputs,
    stages,
    tasks: Object.fromEntries(tasks),
    truncated: truncated || undefined,
  };
}
