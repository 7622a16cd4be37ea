import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { Metrics } from '../../../src/operator/metrics.ts';
import { serveProbes } from '../../../src/operator/probes.ts';

const read = (path: string) => readFileSync(new URL(`../../../${path}`, import.meta.url), 'utf8');
const namesIn = (text: string) => new Set(text.match(/\b(dagjob|process)_[a-z_]+/g));

test('serves health, readiness and metrics', async (t) => {
  let ready = false;
  const metrics = new Metrics();
  const probes = await serveProbes({ port: 0, host: '127.0.0.1', metrics, ready: () => ready });
  t.after(() => probes.close());
  const get = (path: string) => fetch(`http://127.0.0.1:${probes.port}${path}`);
  const statuses = () => Promise.all(['/healthz', '/readyz', '/other'].map(async (path) => (await get(path)).status));
  assert.deepEqual(await statuses(), [200, 503, 404]);
  ready = true;
  assert.deepEqual(await statuses(), [200, 200, 404]);
  metrics.apiResponse('GET', 'pods', 0, 1);
  assert.match(
    await (await get('/metrics')).text(),
    /^dagjob_api_requests_total{method="GET",resource="pods",code="0"} 1$/m,
  );
});

test("a deleted schedule's series go", async () => {
  const metrics = new Metrics();
  const id = { namespace: 'ns', name: 'nightly' };
  metrics.setSchedule(id, { lastSuccess: 5, nextRun: 9, lastRunFailed: false });
  assert.equal((await metrics.text()).match(/nightly/g)?.length, 3);
  metrics.setSchedule(id, undefined);
  assert.doesNotMatch(await metrics.text(), /nightly/);
});

test('the manual lists exactly the metrics there are, and alerts use no others', async () => {
  const served = namesIn((await new Metrics().text()).match(/^# TYPE .*/gm)!.join('\n'));
  assert.deepEqual(namesIn(read('docs/monitoring.md')), served);
  assert.deepEqual(namesIn(read('deploy/monitoring/alerts.yaml')).difference(served), new Set());
});
