/** One seed: runs under faults and edits, then calm, and at the end the outcome that the interpreter gives. */
import { ANNOTATIONS, APPROVAL_PREFIX, LABELS } from '../../src/api/names.ts';
import { KEPT } from '../../src/executors/job/retention.ts';
import { JOB_LABEL } from '../../src/executors/job/status/observed.ts';
import type { Ledger } from '../../src/ledger/ledger.ts';
import { decodeLedger } from '../../src/ledger/stored.ts';
import { ApiServer } from './api-server.ts';
import { interpret } from './interpreter.ts';
import { startJobController } from './job-controller.ts';
import { PodLife } from './kubelet.ts';
import { annotate, applySpec, clusterActs, HOUR_MS, retry, userActs } from './mischief.ts';
import { type Ground, LONGEST_DELAY_MS, Operator } from './operator.ts';
import { randomSpec } from './scenario.ts';
import { Timeline } from './timeline.ts';
import { Truth } from './truth.ts';
import { requestsDigest } from '../../src/api/requests.ts';

const STORM_MS = 40_000;
const LOSSES = ['FilesLost', 'OutcomeLost'];

function ledgerOf({ server }: Ground, { status }: any): Ledger {
  return decodeLedger(
    status.ledger,
    (status.ledger.pages ?? []).map((name: string) => server.get('configmaps', name).binaryData.records),
  ).ledger;
}

/** The tasks whose outcome in this pod no saved status has yet. */
function heldBy(ground: Ground, run: string, job: string, pod: string): string[] {
  const ran = ground.truth.executions.filter((one) => one.pod === pod && !one.recorded).map(({ task }) => task);
  return [...ran, ...Object.keys(ledgerOf(ground, ground.server.get('dagjobs', run)).jobs.get(job)?.held ?? {})];
}

/** The task that a user must retry from, as the status of one that lost its files or its outcome advises. */
function remedyFor(ground: Ground, run: string): string | undefined {
  const object = ground.server.get('dagjobs', run);
  const ledger = ledgerOf(ground, object);
  for (const task of Object.keys(object.status.tasks)) {
    for (const [, { reason, message }] of ledger.units(task))
      if (LOSSES.includes(reason!)) return /--from (\w+)/.exec(message!)?.[1] ?? task;
  }
  return undefined;
}

function isSettled({ metadata, status }: any): boolean {
  const answered =
    status.observedGeneration === metadata.generation &&
    status.ledger?.requests === requestsDigest(metadata.annotations);
  return answered && status.finishedAt !== undefined;
}

/** Checks each saved status, and plays the person who approves. */
function watchStatus(ground: Ground): void {
  const { time, server, truth } = ground;
  const last = new Map<string, any>();
  server.listeners.add((kind, object) => {
    if (kind !== 'dagjobs') return;
    const {
      metadata: { name: run },
      status,
    } = object;
    const before = last.get(run);
    last.set(run, object);
    if (!status.ledger || before.status === status) return;
    time.trace(`status ${run} r${status.revision} ${status.phase} ${status.progress}: ${status.message}`);
    if (!status.message) truth.violate(`guarantee 6: ${run} does not say what it does`);
    if (isSettled(before) && status.phase !== before.status.phase) truth.violate(`${run} left its final state unasked`);
    if (isSettled(object) && !status.errors && status.phase !== 'Cancelled')
      truth.runs.get(run)!.settledAsks = truth.runs.get(run)!.asks.length;
    const ledger = ledgerOf(ground, object);
    for (const [task, { approvalToken: token }] of Object.entries<any>(status.tasks)) {
      for (const [partition, { phase, last, reason }] of ledger.units(task)) {
        if (phase === 'Failed' && LOSSES.includes(reason!) && !truth.runs.get(run)!.bereft.has(task))
          truth.violate(`${run} ${task}[${partition}] failed with ${reason}, and nothing was lost`);
        if (phase !== 'Succeeded' || reason === 'CacheHit') continue;
        const execution = truth
          .of(run, task, partition)
          .findLast((one) => one.pod === (last?.pod ?? one.pod) && one.complete);
        if (execution) execution.recorded = true;
        else truth.violate(`${run} ${task}[${partition}] is recorded as succeeded, and did not`);
      }
      if (!token || token === before.status.tasks?.[task]?.approvalToken) continue;
      time.after(time.between(1, 3000), () => {
        if (server.get('dagjobs', run).status.tasks[task].approvalToken !== token) return;
        truth.runs.get(run)!.approved.add(task);
        annotate(ground, run, APPROVAL_PREFIX + task, JSON.stringify({ decision: 'approve', token }));
      });
    }
  });
}

function outcomeProblem(ground: Ground, run: string): string | undefined {
  const object = ground.server.get('dagjobs', run);
  const ledger = ledgerOf(ground, object);
  const { expectations, bereft } = ground.truth.runs.get(run)!;
  const { phase, tasks } = expectations.at(-1)!;
  for (const [task, expected] of tasks) {
    const status = object.status.tasks[task];
    if (status.reason === 'NotNeeded') continue;
    if (status.phase !== expected.phase)
      return `${run} ${task} is ${status.phase} (${status.message}), not ${expected.phase}`;
    for (const [partition, { phase, value }] of (status.phase === 'Skipped' || status.reason === 'ImageUnavailable'
      ? []
      : (expected.units ?? [])
    ).entries()) {
      const unit = ledger.unit(task, partition);
      if (unit.phase !== phase || (unit.result !== value && !(unit.resultCut && bereft.has(task))))
        return `${run} ${task}[${partition}] is ${unit.phase} ${unit.result}, not ${phase} ${value}`;
    }
  }
  return object.status.phase === phase
    ? undefined
    : `${run} is ${object.status.phase} (${object.status.message}), not ${phase}`;
}

/** Gives what went wrong, if anything did. */
export async function simulate(seed: number, trace?: (line: string) => void): Promise<string | undefined> {
  const time = new Timeline(seed);
  const began = time.now;
  if (trace) time.trace = (line) => trace(`${((time.now - began) / 1000).toFixed(3)} ${line}`);
  const server = new ApiServer(time);
  const truth = new Truth(time);
  const weather = {
    failures: time.pick([0, 0.05, 0.25]),
    delays: time.pick([0, 0.05, 0.3]),
    crashes: time.pick([0, 0.01, 0.05]),
    kubeletDownUntil: 0,
    attachRefused: false,
  };
  const ground: Ground = { time, server, truth, lives: new Map(), weather };
  startJobController(time, server);
  watchStatus(ground);
  server.listeners.add((kind, pod, deleted) => {
    if (kind !== 'pods') return;
    const { name, labels, deletionTimestamp } = pod.metadata;
    if ((deletionTimestamp || pod.spec.activeDeadlineSeconds) && !ground.lives.get(name)?.ended)
      truth.disturbed.add(name);
    if (deleted) truth.losePod(name, labels[LABELS.run], heldBy(ground, labels[LABELS.run], labels[JOB_LABEL], name));
    if (!ground.lives.has(name)) ground.lives.set(name, new PodLife(time, server, truth, pod));
    ground.lives.get(name)!.notice(pod, deleted);
  });
  // The next leader comes only after the Lease has run out, by when no request of the last is still on its way.
  const startOperator = (): Operator =>
    new Operator(ground, () =>
      time.after(LONGEST_DELAY_MS + time.between(1, 8000), () => (operator = startOperator())),
    );
  let operator = startOperator();

  const first = randomSpec(time);
  const specs = time.chance(0.3) ? [first, time.chance(0.6) ? first : randomSpec(time)] : [first];
  for (const [at, draft] of specs.entries()) {
    const spec = JSON.parse(JSON.stringify(draft));
    const name = `run${at}`;
    time.trace(`${name}: ${JSON.stringify(spec)}`);
    time.after(at * time.between(0, 15_000), () => {
      truth.runs.set(name, {
        expectations: [interpret(spec)],
        asks: [],
        settledAsks: 0,
        approved: new Set(),
        bereft: new Set(),
      });
      server.create('dagjobs', { metadata: { name }, spec });
      for (let acts = time.pick([0, 0, 1, 3]); acts > 0; acts--)
        time.after(time.between(1, STORM_MS - 15_000), () => userActs(ground, name));
    });
  }
  const fileLosses = { left: 2 };
  for (let acts = time.pick([0, 2, 6, 14]); acts > 0; acts--) {
    time.after(time.between(1, time.pick([10_000, STORM_MS])), () => clusterActs(ground, operator, fileLosses));
  }
  const violated = (): boolean => truth.violation !== undefined;
  await time.runUntil(violated, STORM_MS + 1);

  Object.assign(weather, { failures: 0, delays: 0, crashes: 0 });
  const runs = [...truth.runs.keys()];
  const settle = async (): Promise<void> => {
    const settled = await time.runUntil(
      () => violated() || runs.every((run) => isSettled(server.get('dagjobs', run))),
      2 * HOUR_MS,
    );
    if (!settled)
      truth.violate(
        `guarantee 6: a run hangs: ${runs.map((run) => server.get('dagjobs', run).status.message).join('; ')}`,
      );
  };
  for (const run of runs) {
    annotate(ground, run, ANNOTATIONS.suspend, null);
    if (server.get('dagjobs', run).spec.targets) applySpec(ground, run, truth.runs.get(run)!.expectations.at(-1)!.spec);
  }
  await settle();
  for (const run of runs) if (server.get('dagjobs', run).status.phase === 'Cancelled') retry(ground, run);
  await settle();
  for (const run of runs) {
    for (let from, tries = 0; tries < 10 && !violated() && (from = remedyFor(ground, run)); tries++) {
      retry(ground, run, from);
      await settle();
    }
  }
  await time.runUntil(violated, 120_000);
  if (violated()) return truth.violation;

  const { writes } = operator;
  await time.runUntil(violated, HOUR_MS);
  if (operator.writes > writes) return 'the operator writes while nothing happens';
  const leftover = [...ground.lives.values()].find(({ ended }) => !ended);
  const byStage = Map.groupBy(
    server.list('jobs'),
    ({ metadata: { labels } }) => `${labels[LABELS.run]} ${labels[LABELS.stage]}`,
  );
  const piles = [...byStage].find(([, jobs]) => jobs.length > KEPT.jobsOfStage);
  return (
    truth.violation ??
    (leftover && `pod ${leftover.name} is left running`) ??
    (piles && `the stage ${piles[0]} has ${piles[1].length} Jobs left`) ??
    runs.map((run) => outcomeProblem(ground, run)).find(Boolean)
  );
}
