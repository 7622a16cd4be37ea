/** An attempt as an agent is told of it. */
import { digest } from '../../../api/digest.ts';
import { LIMITS } from '../../../api/limits.ts';
import { attemptId, type AttemptSpec } from '../../../engine/attempts.ts';
import type { PlanTask } from '../../../plan/plan.ts';
import type { StoredInput } from '../../../protocol/files.ts';
import type { ResultRule } from '../../../protocol/outcome.ts';
import { PATHS } from '../../../protocol/pod.ts';
import type { AttemptWork, SharedTaskWork, TaskWork } from '../../../protocol/work.ts';
import { storeAddress } from './agent.ts';
import { type AddFile, commandOf, shellOf, taskVariables } from './container.ts';
import type { RunSettings } from './settings.ts';

export function resultRule(task: PlanTask): ResultRule {
  return {
    read: task.resultRead,
    limit: task.resultRead ? task.resultLimit : Math.min(task.resultLimit, LIMITS.defaultResultBytes),
  };
}

export function movesFiles({ inputs, output }: AttemptSpec): boolean {
  return inputs.length > 0 || output?.kind === 'store';
}

/** The inputs that are the same for all of the task's partitions. */
export function commonInputs({ inputs }: AttemptSpec): StoredInput[] {
  return inputs.filter(({ layout }) => layout !== 'same');
}

export function taskWork(attempt: AttemptSpec, { storage }: RunSettings): TaskWork {
  const { task } = attempt;
  return {
    name: task.name,
    timeoutMs: task.timeoutMs,
    result: resultRule(task),
    files: task.spec.files === true,
    shell: shellOf(task) !== undefined,
    store: storeAddress(storage),
    inputs: commonInputs(attempt),
  };
}

export function sharedTaskWork(attempt: AttemptSpec, settings: RunSettings): SharedTaskWork {
  const { args = [], env = [], workingDir } = attempt.task.spec;
  const payload: Record<string, string> = {};
  const addFile: AddFile = (name, content) => {
    const path = `${PATHS.sharedPayload}/${digest(content, 12)}-${name}`;
    payload[path] = content;
    return path;
  };
  return {
    ...taskWork(attempt, settings),
    argv: [...commandOf(attempt.task, addFile)!, ...args],
    env: env.flatMap(({ name, value = '', valueFrom }) => {
      if (!valueFrom) return [{ name, value }];
      // The container has the value. The agent would put the attempt's own TMPDIR in its place.
      return name === 'TMPDIR' ? [{ name, value: '$(TMPDIR)' }] : [];
    }),
    variables: taskVariables(attempt, settings.run, addFile),
    workingDir,
    payload,
  };
}

export function attemptWork({
  task,
  partition,
  tag,
  number,
  variables,
  inputs,
  localInputs,
  output,
}: AttemptSpec): AttemptWork {
  return {
    id: attemptId({ task: task.name, partition }, tag),
    task: task.name,
    partition,
    number,
    variables,
    inputs: inputs.filter(({ layout }) => layout === 'same'),
    localInputs: localInputs.map(({ parent, key, move }) => ({ parent, key, move })),
    output,
  };
}
