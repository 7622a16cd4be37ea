/** A pipeline as a DagJob, with its files in the default storage: a claim made for the run. */
import assert from 'node:assert/strict';
import { type Engine, dagJobs, IMAGE, type Mode, runner, type Spec, withMode } from '../engines.ts';
import type { PipelineTask, PipelineWork } from './pipeline.ts';

function specOf({ tasks, resources }: PipelineWork): Spec {
  const resultOf = (task: string): string => `tasks.${task}.result`;
  const taskOf = ({ shuffle, input, forEach, unless, dependsOn, ...same }: PipelineTask): Spec['tasks'][number] => ({
    ...same,
    ...(!shuffle && { dependsOn }),
    ...(input && { inputs: { INPUT: resultOf(input) } }),
    ...(forEach && { forEach: `json(${resultOf(forEach)})` }),
    ...(unless && { when: `${resultOf(unless.task)} != ${JSON.stringify(unless.is)}` }),
  });
  const edges = tasks
    .filter(({ shuffle }) => shuffle)
    .map(({ name, dependsOn }) => ({ from: dependsOn![0]!, to: name, type: 'shuffle' }));
  return { defaults: { ...IMAGE, resources }, tasks: tasks.map(taskOf), edges };
}

export function dagJobPipelines(mode: Mode = {}): Engine<PipelineWork> {
  return async (trial) => {
    const run = await dagJobs(trial);
    return runner(run, async (work) => {
      const { tasks } = await run(withMode(specOf(work), mode));
      assert.equal(tasks![work.tasks.at(-1)!.name]!.result, work.answer);
    });
  };
}
