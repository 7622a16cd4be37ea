import assert from 'node:assert/strict';
import { globSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { dagJob, eventually, s3Keys, s3Server } from './harness/index.ts';
import { chain, outcomes, MAIN_FUSIONS, task, useBoard } from './scenes/board.ts';
import { byPartition, fullStatus, HANDOVER, namedClaim, printing } from './scenes/data.ts';

const board = useBoard('files');
const { ns } = board;

/** Prints each file under $DAGJOB_IN with its text, and each empty folder. */
const LIST = `cd "$DAGJOB_IN"; find . -mindepth 1 | sort | while read -r path; do
  if [ -f "$path" ]; then echo "\${path#./}=$(cat "$path")"; elif [ -z "$(ls "$path")" ]; then echo "\${path#./}/"; fi
done | xargs`;

const LAYOUTS = {
  tasks: [
    {
      name: 'each',
      partitions: 2,
      files: true,
      // Partition 0 writes no bucket 1.
      script: `cd "$DAGJOB_OUT"; for k in $(seq 0 "$DAGJOB_PARTITION"); do
        mkdir $k; echo "$DAGJOB_PARTITION-$k-of-$DAGJOB_BUCKETS" > $k/f; done`,
    },
    printing('narrow', `echo own > "$DAGJOB_OUT/f"; ${LIST}`, { files: true }),
    printing('wide', `echo one > "$DAGJOB_OUT/f"; ${LIST}`, { files: true }),
    printing('shuffle', LIST, { partitions: 2 }),
  ],
  edges: [
    { from: 'each', to: 'narrow', type: 'narrow' },
    { from: 'each', to: 'wide', type: 'wide' },
    { from: 'narrow', to: 'wide', files: false },
    { from: 'each', to: 'shuffle', type: 'shuffle' },
    { from: 'wide', to: 'shuffle' },
  ],
};

/** Gives the run's UID. */
async function checkLayouts(name: string, spec: object): Promise<string> {
  const { metadata } = await ns.run(name, { ...LAYOUTS, ...spec }, 'Succeeded', 240);
  const { narrow, wide, shuffle } = (await fullStatus(ns, name)).tasks;
  assert.deepEqual(byPartition(narrow, 'result'), ['each/0/f=0-0-of-2', 'each/0/f=1-0-of-2 each/1/f=1-1-of-2']);
  assert.equal(wide.result, 'each/0/0/f=0-0-of-2 each/1/0/f=1-0-of-2 each/1/1/f=1-1-of-2');
  assert.deepEqual(byPartition(shuffle, 'result'), [
    'each/0/f=0-0-of-2 each/1/f=1-0-of-2 wide/f=one',
    'each/0/ each/1/f=1-1-of-2 wide/f=one',
  ]);
  return metadata.uid;
}

const PRIVATE_TREE = `cd "$DAGJOB_OUT"; umask 077
mkdir -p deep/empty; echo secret > 'deep/é x'; ln -s 'deep/é x' link
printf '#!/bin/sh\\necho ran' > tool; chmod 700 tool`;
// Under an fsGroup, folders also have the set-group-ID bit.
const INSPECT = `cd "$DAGJOB_IN/make"; id -u; ./tool; cat link; stat -c '%a %n' deep deep/* tool | sed 's/^2//'`;
const inspected = (user: number) => `${user}\nran\nsecret\n755 deep\n755 deep/empty\n644 deep/é x\n755 tool`;

/** A test that spoils a Secret mends it last, or deleting the run would wait for it. */
function putSecret(name: string, key = s3Server().secretAccessKey): Promise<void> {
  const stringData = { AWS_ACCESS_KEY_ID: s3Server().accessKeyId, AWS_SECRET_ACCESS_KEY: key };
  return ns.apply({ apiVersion: 'v1', kind: 'Secret', metadata: { name }, stringData });
}

const narrowEdge = (from: string, to: string) => ({ from, to, type: 'narrow' });

describe('files', { concurrency: 6 }, () => {
  test('each type of edge lays files out on the default claim, which goes with the run', async () => {
    const uid = await checkLayouts('default', {});
    const claims = () => ns.list('pvc', `dagjob.dev/run-uid=${uid}`);
    assert.equal((await claims())[0].spec.resources.requests.storage, '10Gi');
    await ns.kubectl('delete', 'dagjob', 'default');
    await eventually(async () => (await claims()).length === 0, 120);
  });

  test("so it does on a named claim, of which only the run's files go", async () => {
    const { storage, folder } = await namedClaim(ns, 'named');
    const [uid, other] = await Promise.all([
      checkLayouts('named', { storage, fusion: 'container' }),
      ns.run('neighbour', { storage, tasks: HANDOVER.tasks.slice(0, 1) }, 'Succeeded'),
    ]);
    const runs = () => new Set(readdirSync(join(folder, 'runs', ns.name)));
    assert.deepEqual(runs(), new Set([uid, other.metadata.uid]));
    await ns.kubectl('delete', 'dagjob', 'named');
    assert.deepEqual(runs(), new Set([other.metadata.uid]));
  });

  test("so it does on S3, where the run's objects go with it", async () => {
    const uid = await checkLayouts('bucket', { storage: await ns.s3Storage() });
    const keys = async () => (await s3Keys(ns.name)).filter((key) => key.includes(uid));
    assert.notDeepEqual(await keys(), []);
    await ns.kubectl('delete', 'dagjob', 'bucket');
    assert.deepEqual(await keys(), []);
  });

  for (const pure of [false, true]) {
    test(`another user reads root's private files, and runs its programs (pure: ${pure})`, async () => {
      const securityContext = { runAsUser: 1000, runAsGroup: 1000 };
      const tasks = [
        { name: 'make', pure, files: true, script: PRIVATE_TREE },
        printing('take', INSPECT, { securityContext }),
      ];
      const { status } = await ns.run(`user-${pure}`, { tasks, edges: [narrowEdge('make', 'take')] }, 'Succeeded');
      assert.equal(status.tasks.take.result, inspected(1000));
    });
  }

  test("passing files leaves the owners and modes on the user's own claim alone", async () => {
    const { folder } = await namedClaim(ns, 'own');
    const key = join(folder, 'key');
    writeFileSync(key, '', { mode: 0o600 });
    const defaults = {
      disruptionRetries: 0,
      securityContext: { runAsUser: 1000 },
      pod: { volumes: [{ name: 'own', persistentVolumeClaim: { claimName: 'own' } }] },
      volumeMounts: [{ name: 'own', mountPath: '/own' }],
    };
    const { status } = await ns.run('own', { defaults, tasks: HANDOVER.tasks.slice(0, 1) });
    assert.deepEqual([statSync(key).gid, statSync(key).mode & 0o777], [0, 0o600]);
    if (status.phase !== 'Succeeded') assert.match(status.message, /fsGroup/);
  });

  for (const fusion of MAIN_FUSIONS) {
    test(`what a child does to its input, no other child sees (fusion: ${fusion})`, async () => {
      const tasks = [
        { name: 'make', pure: true, files: true, script: 'echo kept > "$DAGJOB_OUT/f"' },
        { name: 'spoil', pure: true, script: 'echo spoilt >> "$DAGJOB_IN/make/f" || true' },
        printing('take', 'cat "$DAGJOB_IN/make/f"'),
      ];
      const edges = [narrowEdge('make', 'spoil'), narrowEdge('make', 'take'), narrowEdge('spoil', 'take')];
      const { status } = await ns.run(`input-${fusion}`, { fusion, tasks, edges }, 'Succeeded');
      assert.equal(status.tasks.take.result, 'kept');
    });
  }

  test("by default, tasks each find the user's emptyDir empty", async () => {
    const script = 'echo "found: $(ls /scratch)"; touch "/scratch/$DAGJOB_TASK"';
    const defaults = {
      pod: { volumes: [{ name: 'scratch', emptyDir: {} }] },
      volumeMounts: [{ name: 'scratch', mountPath: '/scratch' }],
    };
    const tasks = chain(printing('a', script), printing('b', script));
    const { a, b } = (await ns.run('scratch', { defaults, tasks }, 'Succeeded')).status.tasks;
    assert.deepEqual([a.result, b.result], ['found: ', 'found: ']);
  });

  for (const fusion of MAIN_FUSIONS) {
    test(`a task does not see the store's credentials (fusion: ${fusion})`, async () => {
      const name = `credentials-${fusion}`;
      const look = `cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline | tr '\\0' '\\n'
        find /dagjob -path /dagjob/work/launcher -prune -o -type f -exec cat {} +`;
      const tasks = chain(HANDOVER.tasks[0], { name: 'look', files: true, script: look });
      await ns.run(name, { fusion, tasks, storage: await ns.s3Storage() }, 'Succeeded');
      const { stdout } = await ns.dagjob('logs', name, 'look');
      assert.match(stdout, /DAGJOB_TASK=look[^]*hello/);
      assert.doesNotMatch(stdout, /AWS_/);
      assert.ok(!stdout.includes(s3Server().secretAccessKey));
    });
  }

  test('a file that a shuffle would lose fails the task that wrote it', async () => {
    const [make, take] = HANDOVER.tasks;
    const edges = [{ from: 'make', to: 'take', type: 'shuffle' }];
    const run = await ns.run('stray', { tasks: [make, { ...take, partitions: 2 }], edges }, 'Failed');
    assert.deepEqual(outcomes(run), { make: 'Failed/FilesInvalid', take: 'Skipped/UpstreamFailed' });
    assert.match(run.status.tasks.make.message, /"text" in \$DAGJOB_OUT would be lost/);
  });

  test('only the partition whose committed files are gone runs again', async () => {
    const { storage, folder } = await namedClaim(ns, 'lossy');
    const run = await board.start('lossy', {
      storage,
      tasks: [
        task('make', 'echo "$DAGJOB_PARTITION.$DAGJOB_ATTEMPT" > "$DAGJOB_OUT/f"', {
          partitions: 2,
          files: true,
          pure: true,
        }),
        printing('take', LIST, { dependsOn: ['make'], approval: {} }),
      ],
    });
    await run.shows('WaitingForApproval');
    rmSync(globSync(join(folder, 'runs/*/*/make/*/1/data'))[0]);
    await run.cli('approve', 'take');
    const { status } = await run.until(
      ({ phase, reason, tasks }) =>
        phase !== 'Running' || (tasks.make.attempts === 2 && reason === 'WaitingForApproval'),
    );
    // The approval was for files that are gone.
    assert.equal(status.reason, 'WaitingForApproval');
    await run.cli('approve', 'take');
    const { make, take } = (await run.ends('Succeeded')).status.tasks;
    assert.deepEqual([take.result, take.attempts], ['make/0/f=0.1 make/1/f=1.2', 1]);
    assert.equal(make.rerun, 'FilesNeeded: the files of partition 1 were gone from the store');
  });

  test('files that keep vanishing are made again three times, and then the task fails', async () => {
    const { storage, folder } = await namedClaim(ns, 'sieve');
    // The hook ends before the pod fetches anything.
    const eraser = {
      name: 'eraser',
      image: 'busybox:1.35',
      command: ['sh', '-c', 'trap exit TERM; sleep 600 & wait'],
      lifecycle: { postStart: { exec: { command: ['rm', '-rf', '/store/runs'] } } },
      volumeMounts: [{ name: 'store', mountPath: '/store' }],
    };
    const pod = { sidecars: [eraser], volumes: [{ name: 'store', hostPath: { path: folder } }] };
    const [make, take] = HANDOVER.tasks;
    const run = await ns.run(
      'sieve',
      {
        ...HANDOVER,
        storage,
        tasks: [
          { ...make, pure: true },
          { ...take, pod },
        ],
      },
      'Failed',
      300,
    );
    assert.deepEqual(outcomes(run), { make: 'Failed/FilesLost', take: 'Skipped/UpstreamFailed' });
    assert.equal(run.status.tasks.make.attempts, 4);
  });

  for (const fusion of MAIN_FUSIONS) {
    test(`only a pure task's files go with their pod, and are made again (fusion: ${fusion})`, async () => {
      const passing = (parent: string) =>
        `cp "$DAGJOB_IN/${parent}/f" "$DAGJOB_OUT"; echo "$DAGJOB_TASK" >> "$DAGJOB_OUT/f"`;
      const run = await board.start(`gone-${fusion}`, {
        fusion,
        tasks: [
          task('a', 'echo a > "$DAGJOB_OUT/f"', { files: true }),
          task('b', passing('a'), { dependsOn: ['a'], files: true, pure: true }),
          task('c', '[ "$DAGJOB_ATTEMPT" = 2 ] || hold; xargs < "$DAGJOB_IN/b/f" > "$DAGJOB_RESULT"'),
        ],
        edges: [narrowEdge('b', 'c')],
      });
      await ns.kubectl('delete', 'pod', await run.holding('c'), '--wait=false');
      const { b, c } = (await run.ends('Succeeded')).status.tasks;
      assert.deepEqual([run.starts, c.result], ['a b c b c', 'a b']);
      assert.equal(b.rerun, 'FilesNeeded: its files went with their pod, and c needs them');
    });
  }

  test('a full disk fails the task that fills it, and its child never starts', async () => {
    const storage = { volume: { template: { storageClassName: 'sized', size: '8Mi' } } };
    const [make, take] = HANDOVER.tasks;
    const tasks = [{ ...make, script: 'head -c 20000000 /dev/urandom > "$DAGJOB_OUT/text"' }, take];
    const run = await ns.run('full', { ...HANDOVER, tasks, storage }, 'Failed');
    assert.deepEqual(outcomes(run), { make: 'Failed/StorageFull', take: 'Skipped/UpstreamFailed' });
    assert.match(run.status.message, /no room/);
  });

  test('a run waits for a claim that is missing, and says so', async () => {
    await ns.apply(dagJob('early', { ...HANDOVER, storage: { volume: { claimName: 'late' } } }));
    const waiting = await ns.waitFor('early', ({ status }) => status.message?.includes('late, which does not exist'));
    assert.deepEqual([waiting.status.reason, await ns.podsOf(waiting)], ['WaitingForStorage', []]);
    await namedClaim(ns, 'late');
    assert.equal((await ns.waitForEnd('early', 'Succeeded')).status.tasks.take.result, 'hello');
  });

  test('a StorageClass that does not exist is named', async () => {
    await ns.apply(
      dagJob('classless', { ...HANDOVER, storage: { volume: { template: { storageClassName: 'nosuch' } } } }),
    );
    await ns.waitFor('classless', ({ status }) => status.message?.includes('nosuch'), 60);
  });

  for (const fusion of MAIN_FUSIONS) {
    test(`a store's Secret that is missing is named, and fails the task (fusion: ${fusion})`, async () => {
      const name = `absent-${fusion}`;
      const { s3 } = await ns.s3Storage();
      const defaults = { startTimeout: '1s', pod: { terminationGracePeriodSeconds: 1 } };
      const storage = { s3: { ...s3, secretName: name } };
      const run = await ns.run(name, { fusion, tasks: chain(...HANDOVER.tasks), storage, defaults }, 'Failed');
      assert.deepEqual(outcomes(run), { make: 'Failed/ConfigMissing', take: 'Skipped/UpstreamFailed' });
      assert.ok(run.status.tasks.make.attempts <= 1);
      assert.match(run.status.message, /secret "absent-\w+" not found/);
      await putSecret(name);
    });
  }

  test('credentials that the store refuses fail the task, with its answer', async () => {
    const { s3 } = await ns.s3Storage();
    await putSecret('stale', 'wrong');
    const storage = { s3: { ...s3, secretName: 'stale' } };
    const run = await ns.run('stale', { ...HANDOVER, storage, defaults: { disruptionRetries: 0 } }, 'Failed');
    assert.deepEqual(outcomes(run), { make: 'Failed/StorageFailed', take: 'Skipped/UpstreamFailed' });
    assert.match(run.status.message, /refused: .*signature/i);
    await putSecret('stale');
  });
});
