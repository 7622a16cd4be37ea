/** The containers that run before and after a task under `fusion: pod`. */
import { writeFileSync } from 'node:fs';
import {
  type FetchOrder,
  type Published,
  type PublishOrder,
  SHORT_REPORT_BYTES,
  type StepReport,
  workPaths,
} from '../protocol/work.ts';
import { failureOf } from './failure.ts';
import type { Places } from './places.ts';
import { readResult } from './result.ts';
import { openStore } from './store/open.ts';
import { Folder } from './tree/folder.ts';
import { openOutput, share } from './tree/walk.ts';

export async function fetchStep(order: FetchOrder, partition: number, places: Places): Promise<Published> {
  using work = Folder.open(places.work);
  using inputs = work.enter(workPaths(order.task).in, 0o755);
  const { fetchSources } = await import('./fetch.ts');
  await fetchSources(await openStore(order.store), order.sources, partition, inputs);
  return {};
}

export async function publishStep(order: PublishOrder, partition: number, places: Places): Promise<Published> {
  const paths = workPaths(order.task);
  using work = Folder.open(places.work);
  using results = work.find(paths.resultFolder);
  const result = order.result && results ? readResult(results, order.result) : {};
  using out = openOutput(work, paths.out);
  if (!order.commit) {
    if (out) share(out);
    return result;
  }
  const { commitOutput } = await import('./output.ts');
  return { ...result, digest: await commitOutput(await openStore(order.store), order.commit, partition, out) };
}

/** Tells the operator how a step went, and returns the exit code. */
export async function reportStep(step: () => Promise<Published>, places: Places): Promise<number> {
  const report: StepReport = await step().catch((error) => ({ failure: failureOf(error) }));
  const line = JSON.stringify(report);
  console.log(line);
  try {
    if (Buffer.byteLength(line) <= SHORT_REPORT_BYTES) writeFileSync(places.terminationLog, line);
  } catch {
    // The node's disk may be full. With no message, the operator reads the log.
  }
  return 'failure' in report ? 1 : 0;
}
