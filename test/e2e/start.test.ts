// Pods that cannot start, or not yet.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { dagJob, eventually, kubectl, useNamespace } from './harness/index.ts';
import { chain, outcomes, MAIN_FUSIONS, task, useBoard } from './scenes/board.ts';
import { silentRegistry } from './scenes/servers.ts';

const board = useBoard('start');
const { ns } = board;
const strict = useNamespace('strict');
const counted = useNamespace('counted');

const quota = (hard: object) => ({ apiVersion: 'v1', kind: 'ResourceQuota', metadata: { name: 'q' }, spec: { hard } });

describe('a pod that cannot start', { concurrency: true }, () => {
  for (const fusion of MAIN_FUSIONS) {
    test(`a missing image is named at once, and fails only its own task (fusion: ${fusion})`, async () => {
      const b = task('b', '', { image: 'no-such-image:1', imagePullPolicy: 'Never' });
      const run = await board.start(`image-${fusion}`, { fusion, tasks: chain(task('a'), b, task('c')) });
      const waiting = await run.shows('ImageUnavailable');
      assert.equal(outcomes(waiting).b, 'Pending/ImageUnavailable');
      assert.match(await ns.kubectl('get', 'dagjob', run.name), /Running .* b: .*no-such-image:1/);

      await run.edit({ defaults: { startTimeout: '2s' } });
      const failed = await run.ends('Failed');
      assert.deepEqual(outcomes(failed), { a: 'Succeeded', b: 'Failed/ImageUnavailable', c: 'Skipped/UpstreamFailed' });
      assert.match(failed.status.message, /no-such-image:1/);
      await run.podsEnd();
    });

    test(`a missing Secret is named, and the task runs once it is there (fusion: ${fusion})`, async () => {
      const name = `late-${fusion}`;
      const b = task('b', 'echo "$WORD" > "$DAGJOB_RESULT"', { envFrom: [{ secretRef: { name } }] });
      const run = await board.start(`secret-${fusion}`, { fusion, tasks: chain(task('a'), b) });
      assert.match((await run.shows('ConfigMissing')).status.message, new RegExp(`^b: .*${name}`));
      await ns.apply({ apiVersion: 'v1', kind: 'Secret', metadata: { name }, stringData: { WORD: 'here' } });
      const { tasks } = (await run.ends('Succeeded')).status;
      assert.deepEqual([tasks.b.result, tasks.b.attempts, run.starts], ['here', 1, 'a b']);
    });

    test(`a missing ConfigMap volume fails the task after \`startTimeout\` (fusion: ${fusion})`, async () => {
      const pod = { volumes: [{ name: 'settings', configMap: { name: 'absent' } }] };
      const volumeMounts = [{ name: 'settings', mountPath: '/settings' }];
      const tasks = [{ name: 'a', script: 'true', startTimeout: '2s', pod, volumeMounts }];
      const failed = await ns.run(`volume-${fusion}`, { fusion, tasks }, 'Failed');
      assert.equal(outcomes(failed).a, 'Failed/ConfigMissing');
      assert.match(failed.status.message, /"absent" not found/);
    });

    test(`a sidecar that cannot start is named, and fails the task (fusion: ${fusion})`, async () => {
      const pod = { sidecars: [{ name: 'helper', image: 'busybox:1.35', command: ['/no/such/helper'] }] };
      const tasks = [{ name: 'a', script: 'true', startTimeout: '2s', pod }];
      const failed = await ns.run(`sidecar-${fusion}`, { fusion, tasks }, 'Failed');
      assert.match(failed.status.message, /helper/);
    });
  }

  test('a sidecar that never gets ready is named, and fails the task', async () => {
    const startupProbe = { tcpSocket: { port: 9 }, failureThreshold: 1000 };
    const helper = { name: 'helper', image: 'busybox:1.35', command: ['sleep', '600'], startupProbe };
    const pod = { sidecars: [helper], terminationGracePeriodSeconds: 1 };
    const failed = await ns.run(
      'unready',
      { tasks: [{ name: 'a', script: 'true', startTimeout: '2s', pod }] },
      'Failed',
    );
    assert.match(failed.status.message, /helper/);
  });

  test('a node that does not take the pod is named', async () => {
    const run = await board.start('nowhere', { tasks: [task('a', '', { pod: { nodeName: 'no-such-node' } })] });
    assert.match((await run.shows('Unschedulable')).status.message, /no-such-node/);
    await run.edit({ tasks: [task('a')] });
    await run.ends('Succeeded');
  });

  test('a pull that is only slow is no failure', async (t) => {
    const registry = await silentRegistry(t);
    const image = `${registry.host}/slow:1`;
    const run = await board.start('slow', { tasks: [task('a', '', { image, startTimeout: '1s' })] });
    await eventually(registry.wasCalled, 120);
    await sleep(4000);
    const hungUpAt = Date.now();
    registry.fail();
    const failed = await run.ends('Failed');
    assert.equal(outcomes(failed).a, 'Failed/ImageUnavailable');
    assert.ok(failed.status.message.includes(image), failed.status.message);
    assert.ok(Date.parse(failed.status.finishedAt) > hungUpAt);
  });

  test('a full quota of pods is named, and costs neither retries nor timeouts', async () => {
    await ns.apply(quota({ 'requests.ephemeral-storage': '1Mi' }));
    await eventually(async () => (await ns.get('quota', 'q')).status.used);
    const resources = { requests: { 'ephemeral-storage': '2Mi' } };
    const run = await board.start('quota', {
      tasks: [task('a', '', { resources, timeout: '5s', startTimeout: '1s' })],
    });
    assert.match((await run.shows('QuotaExceeded')).status.message, /exceeded quota: q/);
    await sleep(6000);
    await ns.kubectl('delete', 'quota', 'q');
    assert.equal((await run.ends('Succeeded')).status.tasks.a.attempts, 1);
  });

  test("a quota of Jobs is not used up for good by the run's own finished Jobs", async () => {
    await counted.apply(quota({ 'count/jobs.batch': '0' }));
    await eventually(async () => (await counted.get('quota', 'q')).status.used);
    const defaults = { script: 'true', startTimeout: '1s' };
    await counted.apply(dagJob('jobs', { fusion: 'none', defaults, tasks: chain({ name: 'a' }, { name: 'b' }) }));
    await counted.waitFor('jobs', ({ status }) => status.reason === 'QuotaExceeded');
    await counted.apply(quota({ 'count/jobs.batch': '1' }));
    await counted.waitForEnd('jobs', 'Succeeded');
  });

  test('a passing refusal is shown and tried again', async () => {
    const run = await board.start('account', { tasks: [task('a', '', { pod: { serviceAccountName: 'late' } })] });
    const { a } = (await run.shows('AdmissionRefused')).status.tasks;
    assert.match(a.message, /serviceaccount "late" not found/);
    await ns.kubectl('create', 'serviceaccount', 'late');
    assert.equal((await run.ends('Succeeded')).status.tasks.a.attempts, 1);
  });

  test('a lasting refusal fails the task, and leaves no Job that keeps trying', async () => {
    await kubectl('label', 'namespace', strict.name, 'pod-security.kubernetes.io/enforce=restricted');
    const failed = await strict.run('root', { tasks: [{ name: 'a', script: 'true', startTimeout: '2s' }] }, 'Failed');
    assert.equal(outcomes(failed).a, 'Failed/AdmissionRefused');
    assert.match(failed.status.message, /violates PodSecurity/);
    await eventually(async () => (await strict.list('jobs')).length === 0);
  });
});
