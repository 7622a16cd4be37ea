import assert from 'node:assert/strict';
import { test } from 'node:test';
import { SCHEDULING_GATE } from '../../../src/api/names.ts';
import { followJob } from '../../../src/executors/job/follow.ts';
import { INDEX_ANNOTATION, type SeenPod } from '../../../src/executors/job/status/observed.ts';
import { track } from '../../../src/executors/job/tracked-job.ts';
import { Story } from '../engine/story.ts';
import { ended, jobOf, plain, podOf, running, T, waiting } from './pods.ts';

function look(pods: SeenPod[], { task, record, tracked, ...view }: any = {}) {
  const report = followJob({
    run: new Story({ tasks: [{ name: 'a', ...task }] }).run,
    record: { kind: 'task', held: { a: '0' }, ...record },
    tracked: { ...track('job', { state: 'sent' }), ...tracked },
    job: jobOf(),
    pods: new Map(pods.map((pod) => [pod.name, pod])),
    warning: () => undefined,
    now: T,
    ...view,
  });
  const actions = report.actions.map((action) => ('pod' in action ? `${action.kind} ${action.pod.name}` : action.kind));
  return { ...plain(report), actions };
}

const gated = (name: string) =>
  podOf({}, { metadata: { name }, spec: { nodeName: undefined, schedulingGates: [{ name: SCHEDULING_GATE }] } });

test("only a Job's first pod is let through its gate", () => {
  assert.deepEqual(look([gated('first'), gated('second')]).actions, ['admit first']);
  const { actions, inUse } = look([gated('second'), podOf({ a: running })]);
  assert.deepEqual([actions, inUse.map(({ name }: SeenPod) => name)], [[], ['job-x']]);
});

test('a second pod does not take the place of one that was counted and deleted', () => {
  for (const gone of [false, true]) {
    const { actions, events } = look([{ ...gated('second'), gone }], { job: jobOf({ end: 'Complete' }) });
    assert.deepEqual([actions, events], [['readLive'], []]);
  }
});

test('a pod that was let through is kept, though its watch is behind that of its finished Job', () => {
  const view = { job: jobOf({ end: 'Complete' }), tracked: { admitted: new Set(['first']) } };
  assert.equal(look([gated('first')], view).inUse[0].name, 'first');
});

test('an Indexed Job gives up each partition as it ends, and has no more use after the last', () => {
  const podFor = (index: number, state: object) =>
    podOf({ a: state }, { metadata: { name: `job-${index}-x`, annotations: { [INDEX_ANNOTATION]: `${index}` } } });
  const view = { task: { partitions: 3 }, record: { indexed: true, held: { a: '0-2' } } };
  const { events, record } = look([podFor(0, running), podFor(1, ended(0))], view);
  assert.deepEqual(
    events.map(({ kind, partition }: any) => `${kind} ${partition}`),
    ['started 0', 'ended 1'],
  );
  assert.deepEqual(record.held, { a: '0,2' });
  assert.equal(
    look(
      [0, 1, 2].map((index) => podFor(index, ended(0))),
      view,
    ).record,
    null,
  );
});

test('a bare task is stopped for its timeout, never early for a start that was rounded down', () => {
  const at = (now: number) => look([podOf({ a: running })], { task: { timeout: '5s' }, now });
  assert.deepEqual([at(T + 5999).actions, at(T + 5999).wakeAt], [[], T + 6000]);
  const { actions, record } = at(T + 6000);
  assert.deepEqual(actions, ['stopPod job-x']);
  assert.deepEqual(record.pods[0].stop, { reason: 'Timeout', message: 'timed out after 5s', at: T + 6000 });
});

test('a pod that cannot get its image is given up on after startTimeout', () => {
  const pod = podOf({ a: waiting('ImagePullBackOff', 'no such image') });
  const task = { startTimeout: '1m' };
  const { wait, recallable, record, wakeAt } = look([pod], { task });
  assert.deepEqual([wait.reason, recallable, wakeAt], ['ImageUnavailable', [0], T + 60_000]);
  const later = look([pod], { task, record, now: wakeAt });
  assert.deepEqual(later.actions, ['stopPod job-x']);
  assert.deepEqual(look([{ ...pod, gone: true, ended: true }], { task, record: later.record }).events[0].end, {
    kind: 'unstartable',
    cause: { reason: 'ImageUnavailable', message: 'could not start in 1m: no such image' },
  });
});

test('a pod whose node restarted between its containers is stopped, and ends nothing until it is over', () => {
  const status = { conditions: [{ type: 'PodReadyToStartContainers', status: 'False' }] };
  const pod = podOf({ 'dagjob-agent': ended(255, { reason: 'Unknown' }), a: waiting() }, { status });
  const { actions, events, record } = look([pod], { record: { agent: 'launcher' } });
  assert.deepEqual([actions.includes('stopPod job-x'), events, record.pods[0].stop.reason], [true, [], 'PodLost']);
});

test('a Job that the watch does not show counts as lost only after a live read', () => {
  const absent = (tracked: object, now = T) => look([], { job: undefined, tracked, now });
  assert.deepEqual(absent({ knownAt: T }, T + 9999).actions, []);
  const doubted = absent({ knownAt: T }, T + 10_000);
  assert.deepEqual([doubted.actions, doubted.events], [['readLive'], []]);
  assert.deepEqual(absent({ liveRead: { podIndexes: [], stoppedIndexes: [] } }).events[0].end, {
    kind: 'interrupted',
    cause: { reason: 'PodLost', message: 'Job job is gone' },
  });
});

test('a stopped Job that has no pod yet is deleted, and one whose pod has ended is not', () => {
  const record = { pods: { 0: { stop: { reason: 'RunStopped', message: 'cancelled', at: T } } } };
  assert.deepEqual(look([], { record }).actions, ['deleteJob']);
  assert.deepEqual(look([], { record, job: jobOf({ end: 'Complete' }) }).actions, ['readLive']);
});

test('a quota is waited for without end, and any other refusal only until startTimeout', () => {
  const quota = look([], { warning: () => 'exceeded quota: pods' });
  assert.deepEqual([quota.wait.reason, quota.wakeAt], ['QuotaExceeded', undefined]);
  const refused = look([], { warning: () => 'violates PodSecurity', task: { startTimeout: '1m' } });
  assert.deepEqual([refused.wait.reason, refused.wakeAt], ['AdmissionRefused', T + 60_000]);
});

test('a pod can be taken back until the operator has asked to lift its gate', () => {
  assert.deepEqual([look([]).recallable, look([gated('first')]).recallable], [[0], [0]]);
  assert.deepEqual(look([gated('first')], { tracked: { admitted: new Set(['first']) } }).recallable, []);
  assert.deepEqual(look([podOf({ a: waiting('ContainerCreating') })]).recallable, []);
});

test('a pod whose node restarted between making a container and starting it is given up', () => {
  const withoutSandbox = (container: object) => {
    const conditions = [{ type: 'PodReadyToStartContainers', status: 'False' }];
    return podOf({}, { status: { conditions, containerStatuses: [{ name: 'a', ...container }] } });
  };
  assert.deepEqual(look([withoutSandbox({ state: waiting('ContainerCreating') })]).actions, []);
  const { actions, record } = look([withoutSandbox({ state: waiting(), containerID: 'containerd://1' })]);
  assert.deepEqual([actions, record.pods[0].stop.reason], [['stopPod job-x'], 'PodLost']);
});
