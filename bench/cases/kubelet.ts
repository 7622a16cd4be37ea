/** Real containers on the real kubelet. */
import assert from 'node:assert/strict';
import type { Case, Trial } from '../case.ts';
import { contest, RESOURCES } from '../contest.ts';
import { barePods, dagJob, dagJobs, IMAGE, jobs, type Mode, tekton, withMode, type Work } from '../engines.ts';
import { chain, fan, type Graph, randomGraph } from '../graphs.ts';
import { metered } from '../meters.ts';
import { dagJobPipelines } from '../pipelines/dagjob.ts';
import { resultChain } from '../pipelines/shapes.ts';
import { s3Storage } from '../storage.ts';

const shortTasks = (graph: Graph): Work => ({ graph, command: ['sleep', '0.3'] });
const noOps = (graph: Graph): Work => ({ graph, command: ['true'] });

function handOver(name: string, mode: Mode): Case {
  return {
    name: `hand-over/${name}`,
    async measure(trial) {
      using run = await dagJobs(trial);
      const mib = trial.size(256);
      const tasks = [
        { name: 'make', files: true, script: `dd if=/dev/urandom of="$DAGJOB_OUT/data" bs=1M count=${mib}` },
        { name: 'copy', files: true, script: 'dd if="$DAGJOB_IN/make/data" of="$DAGJOB_OUT/data" bs=1M' },
        { name: 'count', script: 'stat -c %s "$DAGJOB_IN/copy/data" > "$DAGJOB_RESULT"' },
      ];
      const edges = [
        { from: 'make', to: 'copy', type: 'narrow' },
        { from: 'copy', to: 'count', type: 'narrow' },
      ];
      const spec = withMode({ defaults: IMAGE, storage: await s3Storage(), tasks, edges }, mode);
      return await metered(trial, async () => assert.equal((await run(spec)).tasks!.count!.result, `${mib * 2 ** 20}`));
    },
  };
}

const container = dagJob({ fusion: 'container' });
const MAIN = { default: dagJob(), container, tekton: tekton() };
const PLAIN = { pods: barePods, jobs: jobs() };

function noOpChain(name: string, lengthOf: (trial: Trial) => number): Case[] {
  return contest('no-op', (trial) => noOps(chain(lengthOf(trial))), { [name]: container }).map((one) => ({
    ...one,
    measure: async (trial) => ({ ...(await one.measure(trial)), tasks: lengthOf(trial) }),
  }));
}

export const KUBELET_CASES: Case[] = [
  ...contest('chain', ({ size }) => shortTasks(chain(size(10))), {
    ...MAIN,
    ...PLAIN,
    pure: dagJob({ pure: true }),
    none: dagJob({ fusion: 'none' }),
    'tekton-merged': tekton({ merged: true }),
  }),
  ...contest('chain', ({ size }) => resultChain(size(10)), { results: dagJobPipelines() }),
  ...contest<Work>('fan', ({ size }) => ({ ...shortTasks(fan(size(50))), resources: RESOURCES }), {
    ...MAIN,
    ...PLAIN,
  }),
  ...contest('random', ({ size, round }) => shortTasks(randomGraph(size(40), round)), MAIN),
  ...noOpChain('one', () => 1),
  ...noOpChain('many', ({ size }) => size(200)),
  handOver('default', {}),
  handOver('pure', { pure: true }),
  handOver('none', { fusion: 'none' }),
  ...contest('partitions', ({ size }) => noOps([{ name: 'each', partitions: size(1000) }]), {
    container,
    // As many at a time as one of our shared pods has. Starting pods uses all the CPU well before that.
    'indexed-job': jobs({ indexed: 32 }),
  }),
];
