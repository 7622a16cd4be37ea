import type { AttemptSpec } from '../../../src/engine/attempts.ts';
import { taskJob } from '../../../src/executors/job/manifests/job.ts';
import type { RunSettings } from '../../../src/executors/job/manifests/settings.ts';
import { planOf, spec } from '../plan/specs.ts';

export const SETTINGS: RunSettings = {
  run: { name: 'r', namespace: 'n', uid: 'u' },
  labels: {},
  agentImage: 'dagjob',
  storage: {},
  sharesNode: false,
};

export function attemptOf(task: object, more: Partial<AttemptSpec> = {}): AttemptSpec {
  const common = { partition: 0, partitions: 1, number: 1, tag: 'a', memoryFactor: 1, alone: false };
  const empty = { variables: {}, inputs: [], localInputs: [], preferredNodes: [] };
  return { task: planOf(spec({ t: task })).tasks[0]!, ...common, ...empty, ...more };
}

export function podOf(task: object, more?: Partial<AttemptSpec>) {
  return taskJob('j', [attemptOf(task, more)], SETTINGS).job.spec.template;
}
