import assert from 'node:assert/strict';
import { test } from 'node:test';
import {
  choosePod,
  groupTasks,
  intoJobs,
  lingerMs,
  podKind,
  sharedPodFor,
  SLOTS,
} from '../../../src/executors/job/placement.ts';
import { findExcess, hasExcess, KEPT, oldest } from '../../../src/executors/job/retention.ts';
import { Story } from '../engine/story.ts';
import { spec } from '../plan/specs.ts';
import { ended, jobOf, podOf, running, T } from './pods.ts';

const groupsOf = ({ run }: Story) => groupTasks(run.plan, run.ledger.source!.storage);

function kindFor(story: Story, unit: string, change = {}) {
  const record = sharedPodFor({ ...story.attempt(unit), ...change }, groupsOf(story));
  return record && podKind(record);
}

test('by default only a pure parent shares its pod, with the same partition of its narrow child', () => {
  const graph = (pure: boolean) => spec({ a: { partitions: 2, files: true, pure }, b: {} }, 'a>b:narrow');
  assert.equal(kindFor(new Story(graph(false)), 'a[0]'), undefined);
  const story = new Story(graph(true));
  const [first, second] = [kindFor(story, 'a[0]'), kindFor(story, 'a[1]')];
  assert.notEqual(first, second);
  assert.equal(kindFor(story.exit('a[1]'), 'b[1]'), second);
});

test('under `container`, tasks share a pod if their containers are equal, and not once they must be alone', () => {
  const story = new Story(spec({ a: {}, b: { script: 'other' }, c: { image: 'alpine' } }, '', { fusion: 'container' }));
  assert.equal(kindFor(story, 'a'), kindFor(story, 'b'));
  assert.notEqual(kindFor(story, 'a'), kindFor(story, 'c'));
  assert.equal(kindFor(story, 'a', { alone: true }), undefined);
});

test('a free slot is preferred, and under `parallelism` no attempt queues inside a pod', () => {
  const record = { kind: 'shared', held: {}, group: 'g' } as const;
  const pod = (name: string, attempts: number) => ({ name, record, attempts, load: attempts });
  assert.equal(choosePod([pod('full', SLOTS), pod('free', SLOTS - 1)], record, 1, false)?.name, 'free');
  assert.equal(choosePod([pod('full', 499)], record, 1, false)?.name, 'full');
  assert.equal(choosePod([pod('full', 500)], record, 1, false), undefined);
  assert.equal(choosePod([pod('full', SLOTS)], record, 1, true), undefined);
  assert.equal(choosePod([pod('free', 0)], { ...record, nodes: 'other' }, 1, false), undefined);
});

test('partitions from 0 up share an Indexed Job, as far as their pods are alike', () => {
  const jobsFor = (task: object, partitions: number[]) => {
    const story = new Story(spec({ a: task }));
    const jobs = intoJobs(partitions.map((partition) => story.attempt(`a[${partition}]`)));
    return jobs.map((attempts) => attempts.map(({ partition }) => partition));
  };
  assert.deepEqual(jobsFor({ partitions: 4 }, [3, 1, 0]), [[0, 1], [3]]);
  assert.deepEqual(jobsFor({ partitions: 4 }, [1, 2]), [[1], [2]]);
  assert.deepEqual(jobsFor({ forEach: '["x", "y"]' }, [0, 1]), [[0], [1]]);
});

test('an idle shared pod stays only while more work may come', () => {
  const story = new Story(spec({ a: {}, b: { approval: {} } }, 'a>b', { fusion: 'container' }));
  const record = sharedPodFor(story.attempt('a'), groupsOf(story))!;
  const linger = (spare = false) => lingerMs(story.step().run, groupsOf(story), record, spare);
  story.exit('a');
  assert.deepEqual([linger(), linger(true)], [10_000, 2000]);
  story.request.suspend = true;
  assert.equal(linger(), 0);
  story.request.suspend = false;
  story.decideOn('b', 'approve').exit('b');
  assert.equal(linger(), 0);
});

/** Oldest first, each with one pod. With no exit code, that still runs. */
function finishedJobs(exitCodes: (number | undefined)[], stageOf = (_at: number) => 'a') {
  return exitCodes.map((code, at) => {
    const createdAt = T + at * 1000;
    const pod = { ...podOf({ a: code === undefined ? running : ended(code) }), name: `pod-${at}`, createdAt };
    const end = code === undefined ? undefined : 'Complete';
    return { job: jobOf({ name: `job-${at}`, stage: stageOf(at), createdAt, end }), pods: new Map([[pod.name, pod]]) };
  });
}

function excessOf(jobs: ReturnType<typeof finishedJobs>, failures: string[] = []) {
  const pods = jobs.flatMap((job) => [...job.pods.values()]);
  const excess = findExcess(jobs, pods, () => new Set(failures));
  return {
    pods: excess.pods.map(({ name }) => name),
    jobs: excess.jobs.map(({ job, pods: kept }) => [job.name, ...kept.map(({ name }) => name)].join(' ')),
    pending: excess.pending,
  };
}

test("a stage's oldest Jobs go, and their pods stay for their logs", () => {
  const jobs = finishedJobs(Array(KEPT.jobsOfStage + 2).fill(0));
  assert.deepEqual(excessOf(jobs), { pods: [], jobs: ['job-1 pod-1', 'job-0 pod-0'], pending: false });
  assert.equal(hasExcess(new Map(jobs.map((one) => [one.job.name, one]))), true);
  assert.equal(hasExcess(new Map(jobs.slice(2).map((one) => [one.job.name, one]))), false);
});

test('successes never push out the log of a failure, in a shared pod either', () => {
  const jobs = finishedJobs([1, ...Array(KEPT.succeededPods + 2).fill(0)], (at) => `stage-${at}`);
  assert.deepEqual(excessOf(jobs, ['pod-1']), { pods: ['pod-2'], jobs: ['job-2'], pending: false });
});

test('what has not finished is never removed', () => {
  const jobs = finishedJobs([undefined, ...Array(KEPT.jobsOfStage).fill(0)]);
  assert.deepEqual(excessOf(jobs), { pods: [], jobs: [], pending: true });
  assert.equal(oldest(jobs)?.name, 'job-1');
});
