import assert from 'node:assert/strict';
import { test } from 'node:test';
import { readAbsentPod } from '../../../src/executors/job/status/other-pods.ts';
import { readSharedPod } from '../../../src/executors/job/status/shared-pod.ts';
import { readTaskPod } from '../../../src/executors/job/status/task-pod.ts';
import { encodeFrame } from '../../../src/protocol/frames.ts';
import { AGENT_CONTAINER as AGENT } from '../../../src/protocol/pod.ts';
import { planOf, spec } from '../plan/specs.ts';
import { ended, evictedAt, exited, jobOf, plain, podOf, running, T } from './pods.ts';

const UNIT = { task: 'a', partition: 0 };
const EVICTED = { kind: 'interrupted', cause: { reason: 'Evicted', message: 'drained' } };
const AGENT_KILLED = { reason: 'PodLost', message: 'the agent in pod job-x ended with code 137' };
const success = (id: string) => ({ kind: 'succeeded', id, result: id, startedAt: T + 1, finishedAt: T + 2 }) as const;

function readTask(states: Record<string, object>, { pod, outputs, ...question }: any = {}) {
  const [task] = planOf(spec({ a: { script: 'work' } }, '', { outputs })).tasks;
  const agent = AGENT in states ? 'launcher' : undefined;
  const readLog = (container: string) => `log of ${container}\n`;
  const { news, ...rest } = readTaskPod({ pod: podOf(states, pod), task, unit: UNIT, agent, readLog, ...question });
  return plain({ ...news[0], ...rest });
}

test('a bare task gives its result, its times and its image', () => {
  assert.deepEqual(readTask({ a: ended(0, { message: 'answer' }) }), {
    ...UNIT,
    start: { at: T, pod: 'job-x' },
    end: { kind: 'succeeded', result: 'answer', imageId: 'sha256:1' },
    at: T + 5000,
    over: true,
  });
});

test("a failure waits for its log's last lines", () => {
  assert.equal(readTask({ a: ended(3) }, { readLog: () => undefined }).over, false);
  assert.deepEqual(readTask({ a: ended(3) }).end.failure, {
    reason: 'Error',
    exitCode: 3,
    message: 'exited with code 3\nlog of a',
  });
});

test('an OOM kill is a failure even with exit code 0', () => {
  assert.equal(readTask({ a: ended(0, { reason: 'OOMKilled' }) }).end.failure.reason, 'OOMKilled');
});

test('an exit with code 0 after an eviction is no success, and one before it stands', () => {
  const endAt = (at: number) => readTask({ a: ended(0, { at }) }, { pod: evictedAt(T + 5000) }).end;
  assert.deepEqual(endAt(T + 5000), EVICTED);
  assert.equal(endAt(T + 4000).kind, 'succeeded');
});

test('a later cancel does not make an evicted task a success', () => {
  const stop = { reason: 'RunStopped', message: 'cancelled', at: T + 9000 };
  assert.deepEqual(readTask({ a: ended(0) }, { pod: evictedAt(T + 4000), stop }).end, {
    kind: 'interrupted',
    cause: { reason: 'RunStopped', message: 'cancelled' },
  });
});

test('a task that is stopped for its timeout fails whatever its exit code, unless it had ended already', () => {
  const pod = { spec: { activeDeadlineSeconds: 1 }, status: { phase: 'Failed', reason: 'DeadlineExceeded' } };
  const stop = { reason: 'Timeout', message: 'timed out after 5s', at: T + 6000 };
  assert.equal(readTask({ a: ended(0, { at: T + 6000 }) }, { pod, stop }).end.failure.reason, 'Timeout');
  assert.equal(readTask({ a: ended(0, { at: T + 5000 }) }, { pod, stop }).end.kind, 'succeeded');
});

test('a result that may have been cut is never passed on', () => {
  const outputs = { a: 'tasks.a.result' };
  const ofSize = (size: number) => ({ a: ended(0, { message: 'x'.repeat(size) }) });
  assert.equal(readTask(ofSize(4095), { outputs }).end.result.length, 4095);
  assert.equal(readTask(ofSize(4096), { outputs }).end.failure.reason, 'ResultTooLarge');
  assert.deepEqual(readTask(ofSize(4096)).end, { kind: 'succeeded', cut: true, imageId: 'sha256:1' });
  const crowded = { spec: { containers: [1, 2, 3, 4] } };
  assert.equal(readTask(ofSize(3072), { outputs, pod: crowded }).end.failure.reason, 'ResultTooLarge');
});

test("with an agent, a task's exit is no success until its files are committed", () => {
  const { end, over } = readTask({ [AGENT]: running, a: ended(0) });
  assert.deepEqual([end, over], [undefined, false]);
  assert.deepEqual(readTask({ [AGENT]: ended(137), a: ended(0) }).end, { kind: 'interrupted', cause: AGENT_KILLED });
  assert.equal(readTask({ [AGENT]: running, a: ended(0) }, { agent: 'entrypoint' }).tellExit, 0);
});

test('an entrypoint that exited with 0 is not run again for an eviction that came before its commit', () => {
  for (const agent of [running, exited(143, {})]) {
    const { metadata, status } = evictedAt(T + 7000);
    const pod = { metadata, status: { ...status, phase: 'Failed' } };
    const endAt = (at: number) => readTask({ [AGENT]: agent, a: ended(0, { at }) }, { agent: 'entrypoint', pod }).end;
    assert.deepEqual([endAt(T + 5000).kind, endAt(T + 8000).kind], ['unknown', 'interrupted']);
  }
});

test("an agent's report is taken from the link, its termination message or its log", () => {
  const reports = [success('answer')];
  const log = encodeFrame({ type: 'exit', seq: 2, running: [], reports });
  for (const { end, start, at } of [
    readTask({ [AGENT]: running, a: running }, { heard: { running: [], reports } }),
    readTask({ [AGENT]: exited(0, { reports }), a: ended(0) }),
    readTask({ [AGENT]: ended(0, { message: log.slice(20) }), a: ended(0) }, { readLog: () => log }),
  ])
    assert.deepEqual([end.kind, end.result, start.at, at], ['succeeded', 'answer', T + 1, T + 2]);
});

test('an agent that succeeded and left no words has lost only the result', () => {
  const states = { [AGENT]: ended(0), a: ended(0) };
  assert.equal(readTask(states, { readLog: () => undefined }).over, false);
  assert.equal(readTask(states).end.resultLost, 'its result went with pod job-x before it was read');
});

test('a task with files that traps an eviction and exits 0 was evicted, and one that had committed stands', () => {
  const pod = evictedAt(T + 4000);
  assert.deepEqual(readTask({ [AGENT]: exited(1, { running: [{ id: 'a' }] }), a: ended(0) }, { pod }).end, EVICTED);
  const committed = { [AGENT]: exited(0, { reports: [success('a')] }), a: ended(0) };
  assert.equal(readTask(committed, { pod }).end.kind, 'succeeded');
});

test('a task whose agent has died is not tried again while its container runs', () => {
  const { end, over, broken } = readTask({ [AGENT]: ended(137), a: running });
  assert.deepEqual([end, over, broken], [undefined, false, AGENT_KILLED]);
});

test('files that could not be fetched are no attempt', () => {
  const failure = { reason: 'FilesLost', message: 'gone' };
  const reports = [{ kind: 'failed', failure, id: 'a', finishedAt: T }];
  assert.deepEqual(readTask({ [AGENT]: exited(1, { reports }), a: ended(1) }).end, {
    kind: 'failed',
    failure,
    unstarted: true,
  });
});

/** `held` says of each attempt whether it is `running`, `sent` or `unsent`. */
function readShared(states: Record<string, object>, held: Record<string, string>, { pod, heard, ...rest }: any = {}) {
  const { news, over, broken } = readSharedPod({
    pod: podOf(states, pod),
    held: Object.entries(held).map(([id, state]) => ({
      id,
      task: id,
      partition: 0,
      running: state === 'running',
      sent: state !== 'unsent',
    })),
    heard: { running: [], reports: [], dropped: new Set(), ...heard },
    exited: false,
    alone: false,
    readLog: () => '',
    ...rest,
  });
  const started = news.filter(({ start }) => start).map(({ task }) => task);
  const charged = news.filter(({ end }) => end?.kind === 'interrupted' && end.likely).map(({ task }) => task);
  return { ends: news.map(({ end }) => end?.kind), started, charged, over, broken, news: plain(news) };
}

test('a live shared pod ends only what its agent has reported, or dropped', () => {
  const heard = { reports: [success('a')], running: [{ id: 'b', startedAt: T }], dropped: new Set(['c']) };
  const held = { a: 'running', b: 'sent', c: 'sent', d: 'sent' };
  const { ends, started, over, news } = readShared({ [AGENT]: running, tasks: running }, held, { heard });
  assert.deepEqual([ends, started, over], [['succeeded', undefined, 'withdrawn', undefined], ['a', 'b'], false]);
  assert.deepEqual(news[0].end, { kind: 'succeeded', result: 'a', holder: 'job' });
});

test('an agent that left by itself has its outcomes taken, and what it never began costs nothing', () => {
  const states = { [AGENT]: exited(0, { reports: [success('a')] }), tasks: ended(0) };
  const { ends, started } = readShared(states, { a: 'sent', b: 'sent' });
  assert.deepEqual([ends, started], [['succeeded', 'interrupted'], ['a']]);
});

test("an agent's log is waited for, and without it what was sent is unknown, not lost", () => {
  const [states, held] = [
    { [AGENT]: ended(0), tasks: ended(0) },
    { a: 'running', b: 'sent', c: 'unsent' },
  ];
  assert.deepEqual(readShared(states, held, { readLog: () => undefined }).ends, [undefined, undefined, undefined]);
  assert.deepEqual(readShared(states, held).ends, ['unknown', 'unknown', 'interrupted']);
});

test('what a killed agent had reported stands, and the rest waits until no process is left', () => {
  const readLog = () => `${encodeFrame({ type: 'ended', seq: 1, report: success('a') })}\n0000 {"type":"en`;
  const held = { a: 'running', b: 'running' };
  const early = readShared({ [AGENT]: ended(137), tasks: running }, held, { readLog });
  assert.deepEqual([early.ends[1], early.over, early.broken], [undefined, false, AGENT_KILLED]);
  assert.deepEqual(readShared({ [AGENT]: ended(137), tasks: ended(1) }, held, { readLog }).ends, [
    'succeeded',
    'interrupted',
  ]);
});

test('an OOM kill of a shared container is the fault of an attempt only if the pod runs one at a time', () => {
  const states = { [AGENT]: exited(1, {}), tasks: ended(137, { reason: 'OOMKilled' }) };
  assert.deepEqual(readShared(states, { a: 'running', b: 'running', c: 'sent' }).ends, [
    'crowded',
    'crowded',
    'interrupted',
  ]);
  assert.deepEqual(readShared(states, { a: 'running' }).ends, ['crowded']);
  assert.deepEqual(readShared(states, { a: 'running', c: 'sent' }, { alone: true }).ends, ['failed', 'interrupted']);
});

test('an attempt is not blamed for an OOM kill when another has just been reported as crowded', () => {
  const reports = [{ kind: 'crowded', id: 'a', startedAt: T, finishedAt: T }];
  const agent = exited(1, { reports, running: [{ id: 'b', startedAt: T }] });
  const states = { [AGENT]: agent, tasks: ended(137, { reason: 'OOMKilled' }) };
  assert.deepEqual(readShared(states, { a: 'running', b: 'running' }).ends, ['crowded', 'crowded']);
});

test('a shared pod that crashes before any work spends disruptionRetries, and an evicted one does not', () => {
  const [states, held] = [
    { [AGENT]: ended(1), tasks: ended(1) },
    { a: 'unsent', b: 'unsent' },
  ];
  assert.deepEqual(readShared(states, held).charged, ['a', 'b']);
  assert.deepEqual(readShared(states, held, { pod: evictedAt(T) }).charged, []);
});

test('a shared pod whose launcher ends by itself spends them too, though it is the operator that stops it', () => {
  const held = { a: 'sent', b: 'sent' };
  const { broken } = readShared({ [AGENT]: running, tasks: ended(1) }, held);
  const pod = { spec: { activeDeadlineSeconds: 1 }, status: { reason: 'DeadlineExceeded' } };
  const stop = { ...broken, at: T + 10_000 };
  const states = { [AGENT]: exited(143, {}), tasks: ended(1) };
  assert.deepEqual(readShared(states, held, { pod, stop }).charged, ['a', 'b']);
});

function readAbsent(record: object, job: object | undefined, { live, ...rest }: any = {}) {
  const liveRead = { job: job && jobOf(job), podIndexes: [], stoppedIndexes: [], ...live };
  const question = { name: 'job', record: { held: {}, ...record }, index: 0, units: [UNIT], sent: true, liveRead };
  return readAbsentPod({ ...question, ...rest })?.news[0].end;
}

test('a pod is not lost while its Job may make it, or a live read shows it', () => {
  assert.equal(readAbsent({ kind: 'task' }, {}), undefined);
  assert.equal(readAbsent({ kind: 'task' }, { end: 'Complete' }, { live: { podIndexes: [0] } }), undefined);
  assert.equal(readAbsent({ kind: 'task' }, undefined)?.kind, 'interrupted');
});

test('a Job speaks for a deleted pod, index by index', () => {
  const job = { completedIndexes: '0,3-4', failedIndexes: '1' };
  assert.deepEqual(
    [0, 1, 2, 4].map((index) => readAbsent({ kind: 'task', indexed: true }, job, { index })?.kind),
    ['succeeded', 'interrupted', undefined, 'succeeded'],
  );
});

test('a complete Job proves nothing of a bare task that was stopped, or of the tasks of a shared pod', () => {
  const [job, stopped] = [{ end: 'Complete' }, { live: { stoppedIndexes: [0] } }];
  assert.equal(readAbsent({ kind: 'task' }, job, stopped)?.kind, 'interrupted');
  assert.equal(readAbsent({ kind: 'task', agent: 'launcher' }, job, stopped)?.kind, 'succeeded');
  assert.equal(readAbsent({ kind: 'shared' }, job)?.kind, 'unknown');
  assert.equal(readAbsent({ kind: 'shared' }, job, { sent: false })?.kind, 'interrupted');
});
