// A task's pod as the rest of the cluster sees it: its containers, a disruption budget, a mesh, and what is left of it.
import assert from 'node:assert/strict';
import { before, describe, test } from 'node:test';
import { eventually, loadStockImages } from './harness/index.ts';
import { evict, outcomes, task, useBoard } from './scenes/board.ts';
import { printing } from './scenes/data.ts';
import { injectContainer } from './scenes/servers.ts';
import { inForm, inLine, placed } from './scenes/ways.ts';

const board = useBoard('pod-shapes');
const { ns } = board;
const names = (containers: any[] = []) => containers.map(({ name }) => name);

/** Each sort of pod, with the containers that it has for the task `a`. */
const PODS = [
  { place: 'bare', form: 'script', containers: ['a'] },
  { place: 'files', form: 'command', containers: ['dagjob-agent', 'a'] },
  { place: 'files', form: 'entrypoint', containers: ['dagjob-agent', 'a'] },
  { place: 'pure', form: 'script', containers: ['dagjob-agent', 'tasks'] },
  { place: 'container', form: 'command', containers: ['dagjob-agent', 'tasks'] },
];

describe("a task's pod", { concurrency: 8 }, () => {
  before(() => loadStockImages('sh-entrypoint'));

  for (const { place, form, containers } of PODS) {
    test(`is running and ready, so a disruption budget keeps it (${place}, ${form})`, async () => {
      const name = `budget-${place}-${form}`;
      const spec = { minAvailable: 1, selector: { matchLabels: { 'dagjob.dev/run': name } } };
      await ns.apply({ apiVersion: 'policy/v1', kind: 'PodDisruptionBudget', metadata: { name }, spec });
      const a = inForm(form, task('a', 'hold'));
      const shared = containers.includes('tasks');
      const run = await board.start(name, shared ? inLine(place, a, task('b')) : placed(place, a));
      const pod = await run.holding('a');
      await eventually(async () => {
        assert.equal((await ns.get('pod', pod)).status.phase, 'Running');
        return (await ns.get('pdb', name)).status.currentHealthy === 1;
      }, 30);
      await assert.rejects(evict(ns, pod), /disruption budget/);

      const made = (await ns.get('pod', pod)).spec;
      assert.deepEqual([names(made.initContainers), names(made.containers)], [[], containers]);
      run.open('a');
      assert.equal((await run.ends('Succeeded')).status.tasks.a.attempts, 1);
    });

    test(`that is evicted says so, though its task exits 0 (${place}, ${form})`, async () => {
      const a = inForm(form, task('a', `trap 'mark term; exit 0' TERM; hold`, { disruptionRetries: 0 }));
      const run = await board.start(`evicted-${place}-${form}`, placed(place, a));
      await evict(ns, await run.holding('a'));
      assert.equal(outcomes(await run.ends('Failed')).a, 'Failed/Evicted');
      assert.equal(run.marks('term').length, 1);
    });
  }

  test("has the user's sidecars as its only init containers", async () => {
    const sidecar = { name: 'side', image: 'busybox:1.35', command: ['sh', '-c', 'trap exit TERM; sleep 600 & wait'] };
    const spec = { ...placed('files', { name: 'a', script: 'true' }), defaults: { pod: { sidecars: [sidecar] } } };
    const [{ spec: made }] = await ns.podsOf(await ns.run('sidecar', spec, 'Succeeded'));
    assert.deepEqual([names(made.initContainers), names(made.containers)], [['side'], ['dagjob-agent', 'a']]);
  });

  test('lets every task call a proxy that was injected as an ordinary container', async (t) => {
    const serve = 'trap exit TERM; echo proxied > /tmp/index.html; httpd -f -p 127.0.0.1:15001 -h /tmp & wait';
    await injectContainer(t, ns, { name: 'proxy', image: 'busybox:1.35', command: ['sh', '-c', serve] });
    const labels = { inject: 'true' };
    const overrides = `--overrides=${JSON.stringify({ metadata: { labels } })}`;
    const dryRun = ['run', 'probe', '--image=busybox:1.35', '--dry-run=server', overrides, '-o', 'json'];
    await eventually(async () => JSON.parse(await ns.kubectl(...dryRun)).spec.containers.length === 2);

    // As in a plain Job, the proxy may take a moment to listen.
    const call = 'for try in $(seq 40); do wget -qO- http://127.0.0.1:15001/ && exit; sleep 0.25; done; exit 1';
    const calling = async ([way, files]: readonly [string, boolean]) => {
      const name = `proxy-${way}-${files}`;
      const spec = inLine(way, printing('a', call, { files }), printing('b', call));
      const run = await board.start(name, { ...spec, defaults: { pod: { labels } } });
      const { a, b } = (await run.ends('Succeeded')).status.tasks;
      assert.deepEqual([a.result, b.result], ['proxied', 'proxied'], name);
      await run.podsEnd();
    };
    const cases = [
      ['pod', false],
      ['pod', true],
      ['pure', true],
      ['container', true],
    ] as const;
    await Promise.all(cases.map(calling));
  });

  const MANY = {
    partitions: { count: 16, task: { partitions: 16, parallelism: 4, script: 'echo "line $DAGJOB_PARTITION"' } },
    attempts: {
      count: 7,
      task: {
        retries: 6,
        backoff: { initial: '10ms' },
        script: 'echo "line $((DAGJOB_ATTEMPT - 1))"; [ "$DAGJOB_ATTEMPT" = 7 ]',
      },
    },
  };
  for (const [what, { count, task: fields }] of Object.entries(MANY)) {
    test(`outlives its Job, of which many ${what} leave only five, and goes with the run`, async () => {
      const run = await board.start(what, { tasks: [{ name: 'a', ...fields }] });
      await run.ends('Succeeded', 240);
      await eventually(async () => {
        const jobs = await run.objects('jobs');
        assert.ok(jobs.length <= 5, `${jobs.length} Jobs`);
        return true;
      }, 30);
      const logs = await ns.kubectl('logs', '-l', `dagjob.dev/run=${what}`);
      const expected = Array.from({ length: count }, (_, at) => `line ${at}`);
      assert.deepEqual(logs.trim().split('\n').sort(), expected.sort());

      await ns.kubectl('delete', 'dagjob', what);
      await eventually(async () => (await run.objects('jobs,pods')).length === 0);
    });
  }
});
