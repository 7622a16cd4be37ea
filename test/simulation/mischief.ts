/** What the cluster and the user do to runs. */
import { ANNOTATIONS } from '../../src/api/names.ts';
import { interpret } from './interpreter.ts';
import type { Ground, Operator } from './operator.ts';
import { behaviourOf, FUSIONS, isPadding, withBehaviour } from './scenario.ts';

export const HOUR_MS = 3_600_000;

export function annotate({ server }: Ground, run: string, name: string, value: string | null): void {
  server.patch('dagjobs', run, { metadata: { annotations: { [name]: value } } });
}

export function applySpec({ server, truth }: Ground, run: string, spec: any, valid = true): void {
  const object = server.get('dagjobs', run);
  const stored = JSON.parse(JSON.stringify(spec));
  if (valid) truth.runs.get(run)!.expectations.push(interpret(stored));
  server.put('dagjobs', {
    ...object,
    spec: stored,
    metadata: { ...object.metadata, generation: object.metadata.generation + 1 },
  });
}

/** Notes which tasks may run again: these, whatever does not succeed, and all below them. */
function ask({ truth, server }: Ground, run: string, names: string[]): void {
  const { expectations, asks } = truth.runs.get(run)!;
  const reach = new Set([...names, 'last']);
  // A cancel can catch a task that was running again for its files, and leave it unfinished above finished ones.
  const cancelled = server.get('dagjobs', run).metadata.annotations?.[ANNOTATIONS.cancel];
  for (const { name, files } of cancelled ? expectations[0].spec.tasks : []) if (files) reach.add(name);
  for (const { spec, tasks } of expectations) {
    for (const { from, to } of spec.edges) {
      const { phase, blamed, units = [] } = tasks.get(from)!;
      if (
        reach.has(from) ||
        phase === 'Failed' ||
        blamed ||
        units.some((unit) => unit.phase === 'Failed' || unit.blamed)
      )
        reach.add(to);
    }
  }
  asks.push(reach);
}

export function retry(ground: Ground, run: string, from?: string): void {
  ask(ground, run, from ? [from] : []);
  annotate(ground, run, ANNOTATIONS.retry, JSON.stringify({ id: new Date(ground.time.now).toISOString(), from }));
}

export function userActs(ground: Ground, run: string): void {
  const { time, truth } = ground;
  const { spec } = truth.runs.get(run)!.expectations.at(-1)!;
  const task = time.pick<any>(spec.tasks.filter((one: any) => !isPadding(one)));
  const everything = spec.tasks.map(({ name }: any) => name);
  const act = time.pick(['harmless', 'invalid', 'work', 'work', 'runId', 'suspend', 'cancel', 'retry', 'retryFrom']);
  time.trace(`user: ${act} ${run} ${task.name}`);
  if (act === 'harmless') applySpec(ground, run, { ...spec, fusion: time.pick(FUSIONS) });
  else if (act === 'invalid') applySpec(ground, run, { ...spec, targets: ['nobody'] }, false);
  else if (act === 'retry' || act === 'retryFrom') retry(ground, run, act === 'retry' ? undefined : task.name);
  else if (act === 'suspend') annotate(ground, run, ANNOTATIONS.suspend, 'true');
  else if (act === 'cancel') annotate(ground, run, ANNOTATIONS.cancel, new Date(time.now).toISOString());
  else if (act === 'runId') {
    ask(ground, run, everything);
    applySpec(ground, run, { ...spec, runId: `${time.now}` });
  } else {
    // A run that has succeeded by the time that the operator sees this runs everything again.
    ask(
      ground,
      run,
      truth.runs.get(run)!.expectations.some(({ phase }) => phase === 'Succeeded') ? everything : [task.name],
    );
    const repaired = withBehaviour(task, behaviourOf(task) === 'flaky' ? 'flaky' : 'ok', `${time.now}`);
    applySpec(ground, run, { ...spec, tasks: spec.tasks.map((one: any) => (one === task ? repaired : one)) });
  }
}

export function clusterActs(
  { time, server, truth, lives, weather }: Ground,
  operator: Operator,
  fileLosses: { left: number },
): void {
  const act = time.pick([
    'crash',
    'stop',
    'deletePod',
    'deleteJob',
    'evict',
    'pressure',
    'force',
    'powerOff',
    'reboot',
    'loseFiles',
    'storeDown',
    'depose',
    'killAgent',
    'cutLink',
    'strandLink',
    'kubeletDown',
    'refuseAttach',
  ]);
  const pods = server.list('pods');
  const pod = time.pick(time.chance(0.7) ? pods.filter(({ metadata }) => !lives.get(metadata.name)!.ended) : pods);
  const name = pod?.metadata.name;
  time.trace(`cluster: ${act} ${name}`);
  if (act === 'crash' || act === 'stop' || act === 'depose') return operator[act]();
  if (act === 'loseFiles') {
    const key = time.pick([...truth.store.keys()]);
    if (key && fileLosses.left-- > 0) truth.loseFiles(key);
    return;
  }
  if (act === 'storeDown') {
    truth.storeIsDown = true;
    return void time.after(time.between(100, 5000), () => (truth.storeIsDown = false));
  }
  if (act === 'kubeletDown') {
    weather.kubeletDownUntil = time.now + (time.chance(0.15) ? HOUR_MS : time.between(1000, 90_000));
    for (const { pipes } of lives.values()) pipes[time.pick(['cut', 'strand'] as const)]();
    return;
  }
  if (act === 'refuseAttach') {
    weather.attachRefused = true;
    return void time.after(time.between(100, 200_000), () => (weather.attachRefused = false));
  }
  if (!pod) return;
  const life = lives.get(name)!;
  if (act === 'cutLink' || act === 'strandLink') return life.pipes[act === 'cutLink' ? 'cut' : 'strand']();
  const condition = (reason: string): object => ({
    conditions: [{ type: 'DisruptionTarget', status: 'True', reason }],
  });
  const job = pod.metadata.labels['batch.kubernetes.io/job-name'];
  // A pod that had succeeded leaves a trace in its Job.
  if (pod.status.phase !== 'Succeeded' || act === 'powerOff') truth.disturbed.add(name);
  if (act === 'deleteJob') for (const own of lives.keys()) if (own.startsWith(`${job}-`)) truth.disturbed.add(own);
  if (act === 'deleteJob') server.delete('jobs', job);
  else if (act === 'killAgent') life.killAgent();
  else if (act === 'force') server.put('pods', pod, true);
  else if (act === 'pressure' && pod.spec.nodeName) life.stop('Evicted');
  else if (act === 'reboot') life.reboot();
  else if (act === 'powerOff') {
    life.kill();
    time.after(time.between(1000, 60_000), () => {
      if (server.get('pods', name))
        server.patch('pods', name, { status: { phase: 'Failed', ...condition('DeletionByPodGC') } });
      server.delete('pods', name);
    });
  } else {
    if (act === 'evict') server.patch('pods', name, { status: condition('EvictionByEvictionAPI') });
    server.delete('pods', name);
  }
}
