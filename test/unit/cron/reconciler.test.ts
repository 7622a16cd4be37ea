import assert from 'node:assert/strict';
import { type TestContext, afterEach, test } from 'node:test';
import nock from 'nock';
import { pino } from 'pino';
import { CronReconciler } from '../../../src/operator/schedules/reconciler.ts';
import { readSchedule } from '../../../src/cron/schedule.ts';
import { SERVER, connect } from '../kube/server.ts';
import { at, cronDagJob } from './story.ts';

nock.disableNetConnect();
afterEach(() => nock.cleanAll());

/** An API server with one schedule, and a reconciler whose cache never shows a run. */
function setUp(t: TestContext, spec: object) {
  t.mock.timers.enable({ apis: ['Date'], now: at('01:00') });
  const api = { cron: cronDagJob(spec), runs: new Map<string, any>(), creates: 0, answer: 201 };
  const scope = nock(SERVER).persist();
  scope.get(/crondagjobs/).reply(() => [200, api.cron]);
  scope.patch(/status$/).reply(async (request: Request) => {
    const [version, status]: any = await request.json();
    if (version.value !== api.cron.metadata.resourceVersion) return [409, {}];
    api.cron = {
      ...api.cron,
      metadata: { ...api.cron.metadata, resourceVersion: `${version.value}+` },
      status: status.value,
    };
    return [200, api.cron];
  });
  scope.get(/\/dagjobs\//).reply((request: Request) => {
    const run = api.runs.get(request.url.split('/').at(-1)!);
    return run ? [200, run] : [404, {}];
  });
  scope.post(/\/dagjobs$/).reply(async (request: Request) => {
    const run: any = await request.json();
    api.creates++;
    if (api.runs.has(run.metadata.name)) return [409, { reason: 'AlreadyExists', message: 'already exists' }];
    if (api.answer !== 403) api.runs.set(run.metadata.name, run);
    return [api.answer, { message: `answer ${api.creates}` }];
  });
  const reconciler = new CronReconciler(connect(t), pino({ enabled: false }), () => []);
  function reconcile(clock: string, cached = api.cron) {
    t.mock.timers.setTime(at(clock));
    return reconciler.reconcile(readSchedule(cached));
  }
  return { api, reconcile };
}

for (const answer of [201, 504]) {
  test(`Forbid counts a run that the cache has not shown, after a create answered ${answer}`, async (t) => {
    const { api, reconcile } = setUp(t, { concurrencyPolicy: 'Forbid' });
    api.answer = answer;
    await reconcile('01:00');
    await reconcile('02:00');
    assert.deepEqual([...api.runs.keys()], ['job-20270110-0100']);
    api.runs.clear();
    await reconcile('02:01');
    assert.deepEqual([...api.runs.keys()], ['job-20270110-0200']);
  });
}

test('a stale copy of the schedule does not bring back a deleted run', async (t) => {
  const { api, reconcile } = setUp(t, {});
  const stale = api.cron;
  await reconcile('00:45');
  await reconcile('01:00');
  api.runs.clear();
  await reconcile('01:01', stale);
  assert.equal(api.creates, 1);
});

test('a refusal is shown, and tried again after a wait', async (t) => {
  const { api, reconcile } = setUp(t, {});
  api.answer = 403;
  const outcome: any = await reconcile('01:00');
  await reconcile('01:00');
  assert.deepEqual([api.cron.status.message, api.creates], ['Cannot create job-20270110-0100: answer 1', 1]);
  assert.ok(outcome.wakeAt > at('01:00') && outcome.wakeAt <= at('01:00:01'));
  api.answer = 201;
  await reconcile('01:00:01');
  assert.deepEqual([api.cron.status.message, api.runs.size], ['On schedule', 1]);
});

test("someone else's DagJob under a run's name is reported, not taken for the run", async (t) => {
  const { api, reconcile } = setUp(t, {});
  api.runs.set('job-20270110-0100', { metadata: { name: 'job-20270110-0100' } });
  await reconcile('01:00');
  assert.match(api.cron.status.message, /already exists/);
  assert.equal(api.cron.status.lastRun, undefined);
});
