/** Pipelines that pass files and results, on the real kubelet. */
import type { Case, Trial } from '../case.ts';
import { contest, RESOURCES } from '../contest.ts';
import type { Engine } from '../engines.ts';
import { dagJobPipelines } from '../pipelines/dagjob.ts';
import type { Pipeline, PipelineWork } from '../pipelines/pipeline.ts';
import { etl, fileChain, listFanOut, mapReduce, resultChain } from '../pipelines/shapes.ts';
import { tektonPipelines } from '../pipelines/tekton.ts';

function pipeline(
  shape: string,
  pipelineOf: (size: Trial['size']) => Pipeline,
  more: Record<string, Engine<PipelineWork>> = {},
): Case[] {
  return contest(shape, ({ size }): PipelineWork => ({ ...pipelineOf(size), resources: RESOURCES }), {
    default: dagJobPipelines(),
    ...more,
    container: dagJobPipelines({ fusion: 'container' }),
    tekton: tektonPipelines,
  });
}

export const PIPELINE_CASES: Case[] = [
  ...pipeline('file-chain', (size) => fileChain(size(8)), { pure: dagJobPipelines({ pure: true }) }),
  ...pipeline('result-chain', (size) => resultChain(size(8))),
  ...pipeline('list', (size) => listFanOut(size(12))),
  ...pipeline('etl', (size) => etl(size(20_000))),
  ...pipeline('shuffle', (size) => mapReduce(size(6), size(4))),
];
