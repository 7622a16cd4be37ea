import { type Annotations, cancel, decide, resume, retry, suspend } from '../client/control.ts';
import { type FullRun, taskStatusOf } from '../client/load.ts';
import type { RequestOf } from './requests.ts';

/** A click holds only for the run, and the question, that were on the page. */
export function annotationsFor(run: FullRun, { uid, verb, task, token, note }: RequestOf<'act'>): Annotations {
  const { job } = run;
  if (job.metadata.uid !== uid) throw new Error(`${job.metadata.name} was deleted and made again: look at the new run`);
  if (verb === 'retry') return retry(run, task);
  if (verb !== 'approve' && verb !== 'reject') return { cancel, suspend, resume }[verb](job);
  const annotations = decide(run, task ?? '', verb, note);
  if (taskStatusOf(run, task!).approvalToken !== token) {
    throw new Error(`the parents of ${task} have run again since: look at their results, then decide`);
  }
  return annotations;
}
