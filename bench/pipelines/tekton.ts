/**
 * A pipeline as a PipelineRun, written for speed. Tasks read and write their files in place on one claim, which only
 * those that need it mount. Steps have a `command`, since a `script` would cost each pod another init container.
 */
import assert from 'node:assert/strict';
import { type Engine, IMAGE, LIGHT_POD, pipelineRuns, runner } from '../engines.ts';
import { range } from '../graphs.ts';
import type { PipelineTask, PipelineWork } from './pipeline.ts';

const WORKSPACE = { name: 'files' };
const FILES = '$(workspaces.files.path)';
const ITEM = '$(params.item)';
const CLAIM = { spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '10Gi' } } } };

const resultOf = (task: string, part = ''): string => `$(tasks.${task}.results.value${part})`;

/** The values of the task's matrix, if it is partitioned. */
function itemsOf({ forEach, partitions }: PipelineTask): string | string[] | undefined {
  if (forEach) return resultOf(forEach, '[*]');
  return partitions ? range(partitions).map(String) : undefined;
}

function taskOf(task: PipelineTask, { tasks, resources }: PipelineWork): object {
  const { name, dependsOn = [], script, files, shuffle, input, unless } = task;
  const items = itemsOf(task);
  const mounts = files || tasks.some((parent) => parent.files && dependsOn.includes(parent.name));
  const isList = tasks.some(({ forEach }) => forEach === name);
  const variables = {
    ...(mounts && { DAGJOB_IN: FILES }),
    ...(files ? { DAGJOB_OUT: `${FILES}/${name}/${items ? ITEM : ''}` } : { DAGJOB_RESULT: '$(results.value.path)' }),
    ...(items && { [task.forEach ? 'DAGJOB_ITEM' : 'DAGJOB_PARTITION']: ITEM }),
    ...(shuffle && { BUCKET: ITEM }),
    ...(input && { INPUT: '$(params.input)' }),
  };
  const step = {
    name,
    ...IMAGE,
    command: ['sh', '-ec', files ? `mkdir -p "$DAGJOB_OUT"\n${script}` : script],
    env: Object.entries(variables).map(([name, value]) => ({ name, value })),
    computeResources: resources,
  };
  const workspaces = mounts ? [WORKSPACE] : [];
  return {
    name,
    runAfter: dependsOn,
    workspaces,
    params: input && [{ name: 'input', value: resultOf(input) }],
    matrix: items && { params: [{ name: 'item', value: items }] },
    when: unless && [{ input: resultOf(unless.task), operator: 'notin', values: [unless.is] }],
    taskSpec: {
      workspaces,
      params: [...(input ? [{ name: 'input' }] : []), ...(items ? [{ name: 'item' }] : [])],
      results: files ? [] : [{ name: 'value', type: isList ? 'array' : 'string' }],
      steps: [step],
    },
  };
}

function specOf(work: PipelineWork): object {
  const workspaces = work.tasks.some(({ files }) => files) ? [WORKSPACE] : [];
  return {
    workspaces: workspaces.map((workspace) => ({ ...workspace, volumeClaimTemplate: CLAIM })),
    taskRunTemplate: { podTemplate: LIGHT_POD },
    pipelineSpec: {
      workspaces,
      tasks: work.tasks.map((task) => taskOf(task, work)),
      results: [{ name: 'answer', value: resultOf(work.tasks.at(-1)!.name) }],
    },
  };
}

export const tektonPipelines: Engine<PipelineWork> = async (trial) => {
  const run = await pipelineRuns(trial);
  return runner(run, async (work) => {
    const { results } = await run({ spec: specOf(work), tasks: work.tasks.length });
    assert.equal(results?.[0]?.value, work.answer);
  });
};
