// Runs go on while the cluster is broken around them. They are judged by what their tasks wrote to a volume.
import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseRanges } from '../../../src/api/ranges.ts';
import { apiServer, eventually, secondNode, signalOperator, watch } from '../harness/index.ts';
import { evict, type Mark, type Run, task, useBoard } from '../scenes/board.ts';
import { bothReplicasReady, inSystem, leader } from '../scenes/operator.ts';

const RUNS = Number(process.env.CHAOS_RUNS || 12);
const MOST_AT_ONCE = 12;
const board = useBoard('chaos');
const { ns } = board;

const PARENTS: Record<string, string[]> = {
  top: [],
  left: ['top'],
  wide: ['top'],
  join: ['left', 'wide'],
  last: ['join'],
};
const WIDTH = 2;
const UNITS = Object.keys(PARENTS).flatMap((name) =>
  Array.from({ length: name === 'wide' ? WIDTH : 1 }, (_, partition) => ({ name, partition })),
);

/** Each task's result is the token of the process that ran it, so the outputs name the attempts that counted. */
function specOf(number: number): Record<string, any> {
  const preference = { matchFields: [{ key: 'metadata.name', operator: 'In', values: [`node${1 + (number % 2)}`] }] };
  const nodeAffinity = { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 100, preference }] };
  return {
    // A third of the runs have bare pods, a third have agents, and a third share.
    fusion: ['none', 'pod', 'container'][number % 3],
    defaults: { disruptionRetries: 20, pod: { affinity: { nodeAffinity } } },
    tasks: Object.entries(PARENTS).map(([name, dependsOn]) =>
      task(name, 'sleep 1; echo "$TOKEN" > "$DAGJOB_RESULT"', {
        dependsOn,
        ...(number % 3 === 1 && { resultLimit: '8Ki' }),
        ...(name === 'wide' && { partitions: WIDTH }),
      }),
    ),
    outputs: Object.fromEntries(Object.keys(PARENTS).map((name) => [name, `tasks.${name}.results`])),
  };
}

async function busyPods(): Promise<any[]> {
  const isBusy = ({ metadata, status }: any) =>
    !metadata.deletionTimestamp && status.containerStatuses?.some(({ state }) => state.running);
  return eventually(async () => {
    const pods = (await ns.list('pods', 'dagjob.dev/run-uid')).filter(isBusy);
    return pods.length > 0 ? pods : undefined;
  }, 120);
}

const busyNames = async () => (await busyPods()).slice(0, 3).map(({ metadata }) => metadata.name);

let hostages = 0;
const FAULTS: Record<string, () => Promise<unknown>> = {
  'pods evicted': async () => Promise.all((await busyNames()).map((pod) => evict(ns, pod))),
  'pods deleted': async () => ns.kubectl('delete', 'pod', '--wait=false', ...(await busyNames())),
  'operator killed': async () => {
    await bothReplicasReady();
    const { pod } = await leader();
    await signalOperator(pod, 'SIGKILL');
    // A new pod, since the kubelet would wait longer and longer before it restarted this one.
    await inSystem('delete', 'pod', pod, '--wait=false');
  },
  'API server restarted': () => apiServer('restart'),
  // One task is sure to be on the node, and its pod is deleted while nobody can confirm that it has stopped.
  'node powered off': async () => {
    const pod = { nodeSelector: { 'kubernetes.io/hostname': 'node2' }, terminationGracePeriodSeconds: 1 };
    const tasks = [task('a', '[ "$DAGJOB_ATTEMPT" != 1 ] || hold', { pod })];
    const hostage = await board.start(`hostage-${hostages++}`, { tasks });
    const name = await hostage.holding('a');
    await secondNode('off');
    await ns.kubectl('delete', 'pod', name, '--wait=false');
    const { status } = await hostage.until(({ message }) => /node2.*out-of-service/.test(message));
    assert.equal(status.reason, 'WaitingForPodToEnd');
    assert.equal((await hostage.objects('jobs')).length, 1);
    // Every second time the node is given up for good, as the message advises, and a new one takes its name.
    if (hostages % 2 === 0) {
      await secondNode('remove');
      await hostage.shows('Unschedulable');
    }
    await secondNode('on');
    assert.match((await hostage.ends('Succeeded')).status.tasks.a.rerun, /^PodLost/);
  },
};

/** What status has said of a run: its last phase, and how many marks there were when each unit first showed as succeeded. */
interface Said {
  status?: any;
  succeededAt: Map<string, number>;
  leftItsEnd?: boolean;
}

function note(said: Said, run: Run, { status }: any): void {
  said.leftItsEnd ||= Boolean(said.status?.finishedAt && !status.finishedAt);
  said.status = status;
  const marks = run.marks().length;
  for (const [name, { phase, partitions }] of Object.entries<any>(status.tasks ?? {})) {
    const done = partitions ? parseRanges(partitions.succeeded ?? '') : phase === 'Succeeded' ? [0] : [];
    for (const unit of done.map((partition) => `${name}/${partition}`))
      if (!said.succeededAt.has(unit)) said.succeededAt.set(unit, marks);
  }
}

function violations(marks: Mark[], { status, succeededAt, leftItsEnd }: Said): string[] {
  if (status?.phase !== 'Succeeded') return [`it is ${status?.phase}: ${status?.message}`];
  const found = leftItsEnd ? ['it left its final state'] : [];
  const counted = ({ name, partition }: (typeof UNITS)[number]) => JSON.parse(status.outputs[name])[partition];
  const endOf = (token: string) => marks.findIndex((mark) => mark.token === token && mark.event === 'end');
  for (const unit of UNITS) {
    const label = `${unit.name}/${unit.partition}`;
    const own = marks.filter(({ task, partition }) => task === unit.name && partition === unit.partition);
    const starts = own.filter(({ event }) => event === 'start');
    if (endOf(counted(unit)) < 0) found.push(`${label} counts as succeeded and never ended`);
    if (starts.at(-1)?.token !== counted(unit) || marks.indexOf(starts.at(-1)!) >= succeededAt.get(label)!)
      found.push(`${label} ran again after it had succeeded`);
    if (own.some((mark, at) => mark.event !== 'start' && mark.token !== own[at - 1]?.token))
      found.push(`two attempts at ${label} ran together`);
    for (const parent of UNITS.filter(({ name }) => PARENTS[unit.name].includes(name))) {
      if (marks.indexOf(starts[0]) < endOf(counted(parent))) found.push(`${label} started before ${parent.name} ended`);
    }
  }
  return found;
}

before(() => secondNode('add'));
after(async () => {
  await apiServer('start');
  await secondNode('remove');
  await bothReplicasReady();
});

test(`${RUNS} runs end, in order, and repeat nothing that succeeded`, async (t) => {
  const runs = new Map<string, { run: Run; said: Said }>();
  const going = () => [...runs.values()].filter(({ said }) => !said.status?.finishedAt).length;
  const watching = new AbortController();
  t.after(() => watching.abort());
  void (async () => {
    for await (const object of watch(`/apis/dagjob.dev/v1alpha1/namespaces/${ns.name}/dagjobs`, {}, watching.signal)) {
      const known = runs.get(object.metadata.name);
      if (known) note(known.said, known.run, object);
    }
  })();

  const faults = Object.entries(FAULTS);
  const rounds = faults.length * Math.ceil(RUNS / 25);
  for (let round = 0; round < rounds; round++) {
    const due = Math.ceil(((round + 1) * RUNS) / rounds);
    // A run that hangs is named below.
    await eventually(() => going() + due - runs.size <= MOST_AT_ONCE, 120).catch(() => {});
    for (let number = runs.size; number < due; number++) {
      const run = await board.start(`run-${number}`, specOf(number));
      runs.set(run.name, { run, said: { succeededAt: new Map() } });
    }
    await busyPods();
    await sleep((round * 700) % 3000);
    const [name, inflict] = faults[round % faults.length];
    t.diagnostic(`${name}, with ${going()} runs going`);
    await inflict();
  }
  await eventually(() => going() === 0, 180).catch(() => {});

  const all = [...runs.values()];
  const starts = all.flatMap(({ run }) => run.marks('start')).length;
  t.diagnostic(`${rounds} faults; ${starts} attempts at ${RUNS * UNITS.length} tasks and partitions`);
  const found = all.flatMap(({ run, said }) => violations(run.marks(), said).map((text) => `${run.name}: ${text}`));
  for (const { run } of all.filter(({ run }) => found.some((text) => text.startsWith(`${run.name}:`))))
    t.diagnostic(
      `${run.name}: ${JSON.stringify([run.marks(), (await run.objects('pods')).map(({ status }) => status)])}`,
    );
  assert.deepEqual(found, []);
  assert.ok(starts > RUNS * UNITS.length, 'the faults interrupted some task');
});
