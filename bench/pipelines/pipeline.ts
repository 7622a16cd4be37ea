/** A pipeline that passes data, in terms that both DagJob and Tekton can run. */
import type { Graph } from '../graphs.ts';

/**
 * The same script runs on both, so it finds its files and result by DagJob's variables. A shuffle's child reads
 * `$DAGJOB_IN/PARENT/I/$BUCKET`, where `BUCKET` is empty if it was given no other bucket than its own.
 */
export type PipelineTask = Graph[number] & {
  script: string;
  /** It writes files for its children. One that does not writes a result. */
  files?: boolean;
  /** It takes a bucket from each partition of its only parent. */
  shuffle?: boolean;
  /** The parent whose result it gets as `$INPUT`. */
  input?: string;
  /** The parent whose result, a JSON list of strings, has an item for each partition. */
  forEach?: string;
  /** It runs only if this parent's result is not this text. */
  unless?: { task: string; is: string };
};

export interface Pipeline {
  /** Parents before children. */
  tasks: PipelineTask[];
  /** The result that the last task must have. */
  answer: string;
}

/** A pipeline, and the requests and limits of its tasks. */
export type PipelineWork = Pipeline & { resources?: object };
