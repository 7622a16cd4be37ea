/** What real agents hold while their tasks run, after they have moved files. */
import assert from 'node:assert/strict';
import { readdir, readFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import type { V1Pod } from '@kubernetes/client-node';
import { LABELS } from '../../src/api/names.ts';
import type { DagJob } from '../../src/api/objects.ts';
import { DAG_JOBS, PODS } from '../../src/kube/resources.ts';
import { AGENT_CONTAINER } from '../../src/protocol/pod.ts';
import type { Case, Sample, Trial } from '../case.ts';
import { RESOURCES } from '../contest.ts';
import { IMAGE, newName } from '../engines.ts';
import { sightings } from '../sightings.ts';
import { NAMESPACE, until } from '../site.ts';
import { s3Storage } from '../storage.ts';

const REST_MS = 10_000;
const TASKS = [
  { name: 'make', files: true, script: 'dd if=/dev/urandom of="$DAGJOB_OUT/data" bs=1M count=1' },
  { name: 'rest', dependsOn: ['make'], script: 'test -s "$DAGJOB_IN/make/data"\nsleep infinity' },
];

/** Of all a container's processes. The local cluster's nodes are on this machine, so /proc has them. */
async function residentMib(containerId: string): Promise<number> {
  const read = (pid: string, file: string): Promise<string> => readFile(`/proc/${pid}/${file}`, 'utf8').catch(() => '');
  let kib = 0;
  for (const pid of (await readdir('/proc')).filter((name) => /^\d+$/.test(name))) {
    if (!(await read(pid, 'cgroup')).includes(containerId)) continue;
    kib += Number(/^VmRSS:\s*(\d+)/m.exec(await read(pid, 'status'))?.[1] ?? 0);
  }
  assert.ok(kib > 0, `the container ${containerId} has no process on this machine`);
  return kib / 1024;
}

async function agentMib({ site }: Trial, run: string): Promise<number> {
  const pods = await site.kube.list<V1Pod>(PODS, NAMESPACE, { labelSelector: `${LABELS.run}=${run}` });
  const agents = pods
    .flatMap(({ status }) => status?.containerStatuses ?? [])
    .filter(({ name, state }) => name === AGENT_CONTAINER && state?.running);
  assert.ok(agents.length > 0, `the run ${run} has no running agent`);
  return Math.max(...(await Promise.all(agents.map(({ containerID }) => residentMib(containerID!.split('//')[1]!)))));
}

async function measure(trial: Trial): Promise<Sample> {
  const { site, signal } = trial;
  using resting = await sightings<DagJob>(
    trial,
    DAG_JOBS,
    ({ metadata, status }) => Boolean(status?.tasks?.rest?.phase === 'Running' || status?.finishedAt) && metadata.name,
  );
  const atRest = async (settings: object): Promise<number> => {
    const name = newName();
    const spec = { ...settings, defaults: { ...IMAGE, resources: RESOURCES }, tasks: TASKS };
    await site.kube.create(DAG_JOBS, NAMESPACE, { metadata: { name }, spec }, { metadataOnly: true });
    const { status } = await resting(name);
    assert.equal(status!.phase, 'Running', status!.message);
    await sleep(REST_MS, undefined, { signal });
    return agentMib(trial, name);
  };
  try {
    const runs = [{}, { fusion: 'container' }, { storage: await s3Storage() }];
    const [ownPodMib, sharedPodMib, s3Mib] = await Promise.all(runs.map(atRest));
    return { ownPodMib: ownPodMib!, sharedPodMib: sharedPodMib!, s3Mib: s3Mib! };
  } finally {
    // The runs go first, or the operator would replace the pods that are cleared away.
    await site.deleteAll(DAG_JOBS);
    await until(() => site.hasNone(DAG_JOBS), signal);
  }
}

export const AGENT_MEMORY: Case = { name: 'memory/agent', measure };
