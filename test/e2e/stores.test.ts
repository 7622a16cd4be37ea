// The agent on its own: against the real S3 server, and in pods made by hand, as users that the operator may give it.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { CreateMultipartUploadCommand, ListMultipartUploadsCommand } from '@aws-sdk/client-s3';
import { failureOf } from '../../src/agent/failure.ts';
import type { Places } from '../../src/agent/places.ts';
import { fetchStep, publishStep } from '../../src/agent/steps.ts';
import { openStore } from '../../src/agent/store/open.ts';
import { connect } from '../../src/agent/store/s3-client.ts';
import { DEFAULTS } from '../../src/install/manifests.ts';
import { agentCommand, PATHS, runnerCommand } from '../../src/protocol/work.ts';
import { AWKWARD_TREE, make, scratch, snapshot } from '../unit/agent/trees.ts';
import { loadImage, rclone, s3Keys, s3Server, useNamespace } from './harness/index.ts';

const ns = useNamespace('stores');
const { hostEndpoint, accessKeyId, secretAccessKey } = s3Server();
Object.assign(process.env, {
  AWS_ACCESS_KEY_ID: accessKeyId,
  AWS_SECRET_ACCESS_KEY: secretAccessKey,
  AWS_EC2_METADATA_DISABLED: 'true',
});
delete process.env.AWS_PROFILE;

const from = (key: string, layout: any = 'one', partitions = '0') => [
  { parent: 'p', layout, outputs: [{ key, partitions }] },
];

async function s3(prefix: string) {
  await ns.s3Storage();
  return { kind: 's3', bucket: ns.name, prefix, endpoint: hostEndpoint } as const;
}

test('S3 carries a tree whole or by bucket, and tells an empty bucket from a lost output', async (t) => {
  const [store, work] = [await s3('trees'), scratch(t)];
  const places = { work } as Places;
  const out = make(`${work}/out/p`, `mkdir 0 1; head -c 12000000 /dev/urandom > 0/large; cd 1; ${AWKWARD_TREE}`);
  for (const partition of [0, 1, 2, 3])
    await publishStep({ task: 'p', store, commit: { key: '{}', buckets: 3 } }, partition, places);
  const fetch = (task: string, sources: any, partition: number): Promise<any> =>
    fetchStep({ task, store, sources }, partition, places).then(() => snapshot(`${work}/in/${task}/p`), failureOf);

  assert.deepEqual(await fetch('whole', from('{}'), 0), snapshot(out));
  await fetch('bucket', from('{}', 'bucket'), 1);
  assert.deepEqual(snapshot(`${work}/in/bucket/p/0`), snapshot(`${out}/1`));
  assert.deepEqual(await fetch('unwritten', from('{}', 'bucket'), 2), { 0: 'folder 755' });

  await rclone('deletefile', `s3:${ns.name}/trees/1/index`);
  await rclone('deletefile', `s3:${ns.name}/trees/2/data`);
  await rclone('copyto', `${out}/1/numbers`, `s3:${ns.name}/trees/3/data`);
  assert.deepEqual((await fetch('lost', from('{}', 'bucket', '0-3'), 1)).missing, [{ parent: 'p', partitions: '1-3' }]);
});

test('cleaning S3 takes every page of a folder and its unfinished uploads, and no neighbour', async (t) => {
  const address = await s3('clean');
  const store = await openStore(address);
  const keys = ['run2/kept', ...Array.from({ length: 1010 }, (_, n) => `run/${n}`)];
  await Promise.all(keys.map((key) => store.write(key, { chunks: () => [Buffer.of(1)], mostBytes: 1 })));
  const client = connect(address, 10_000);
  t.after(() => client.destroy());
  for (const Key of ['clean/run/half', 'clean/run2/half'])
    await client.send(new CreateMultipartUploadCommand({ Bucket: ns.name, Key }));

  await store.removeAll('run');
  assert.deepEqual(
    (await s3Keys(ns.name)).filter((key) => key.startsWith('clean/')),
    ['clean/run2/kept'],
  );
  const { Uploads } = await client.send(new ListMultipartUploadsCommand({ Bucket: ns.name }));
  assert.deepEqual(
    Uploads?.map(({ Key }) => Key),
    ['clean/run2/half'],
  );
  await store.removeAll('run2');
});

const RESTRICTED = {
  runAsNonRoot: true,
  readOnlyRootFilesystem: true,
  allowPrivilegeEscalation: false,
  capabilities: { drop: ['ALL'] },
  seccompProfile: { type: 'RuntimeDefault' },
};
const MOUNTS = (['work', 'payload', 'store', 'runtimeCopy'] as const).map((name) => ({
  name: name.toLowerCase(),
  mountPath: PATHS[name],
}));

function container(runAsUser: number, image: string, command: string[], more = {}) {
  const root = runAsUser === 0 && {
    runAsNonRoot: false,
    capabilities: { drop: ['ALL'], add: ['DAC_OVERRIDE', 'FOWNER'] },
  };
  const securityContext = { ...RESTRICTED, runAsUser, ...root };
  return { image, command, imagePullPolicy: 'IfNotPresent', securityContext, volumeMounts: MOUNTS, ...more };
}
const shell = (user: number, script: string) =>
  container(user, 'busybox:1.35', ['sh', '-ec', script], { workingDir: PATHS.work });
const agent = (user: number, args: string[], more = {}) =>
  container(user, DEFAULTS.image, agentCommand(PATHS.runtime, ...args), more);
const order = (name: string) => `${PATHS.payload}/${name}`;
const VOLUME = { kind: 'volume', root: PATHS.store };

/** Runs a pod with a 16Mi claim, and returns how each container ended. */
async function runPod(name: string, orders: object, inOrder: object[], together: object[]) {
  const named = (containers: object[], kind: string) => containers.map((c, n) => ({ name: `${kind}-${n}`, ...c }));
  const data = Object.fromEntries(Object.entries(orders).map(([file, content]) => [file, JSON.stringify(content)]));
  const claim = {
    storageClassName: 'sized',
    accessModes: ['ReadWriteOnce'],
    resources: { requests: { storage: '16Mi' } },
  };
  const spec = {
    restartPolicy: 'Never',
    securityContext: { fsGroup: 65532 },
    initContainers: named(inOrder, 'step'),
    containers: named(together, 'last'),
    volumes: [
      { name: 'work', emptyDir: {} },
      { name: 'runtimecopy', emptyDir: {} },
      { name: 'payload', configMap: { name } },
      { name: 'store', persistentVolumeClaim: { claimName: name } },
    ],
  };
  const objects = [
    { kind: 'ConfigMap', data },
    { kind: 'PersistentVolumeClaim', spec: claim },
    { kind: 'Pod', spec },
  ];
  await ns.apply(objects.map((object) => ({ apiVersion: 'v1', metadata: { name }, ...object })));
  const ended = ({ status }: any) => ['Succeeded', 'Failed'].includes(status.phase);
  const { status } = await ns.waitForAny('pods', { fieldSelector: `metadata.name=${name}` }, ended);
  const statuses = [...(status.initContainerStatuses ?? []), ...status.containerStatuses];
  return Object.fromEntries(statuses.map(({ name, state }) => [name, state.terminated]));
}

describe('in pods', { concurrency: true }, () => {
  test('on a volume, any user can read, add to and clean what another wrote', async () => {
    const publish = (task: string) => ({ task, store: VOLUME, commit: { key: `run/${task}/{}` } });
    const ends = await runPod(
      'users',
      {
        a: publish('a'),
        b: publish('b'),
        c: publish('c'),
        large: publish('large'),
        fetch: { task: 'x', store: VOLUME, sources: from('run/a/{}') },
      },
      [
        shell(
          1000,
          'mkdir -p out/a out/b out/c out/large; umask 077; mkdir out/a/d; echo "echo hello" > out/a/d/tool; chmod 700 out/a/d/tool; echo > out/b/f; echo > out/c/private; head -c 30000000 /dev/zero > out/large/f',
        ),
        agent(0, ['publish', order('a')]),
        agent(1000, ['publish', order('b')]),
        agent(2000, ['fetch', order('fetch')]),
        agent(3000, ['clean', JSON.stringify({ store: VOLUME, prefix: 'run' })]),
        shell(4000, `[ "$(in/x/p/d/tool)" = hello ]; [ "$(out/a/d/tool)" = hello ]; [ ! -e ${PATHS.store}/run ]`),
      ],
      [agent(2000, ['publish', order('c')]), agent(1000, ['publish', order('large')])],
    );
    assert.equal(ends['step-5']?.exitCode, 0, JSON.stringify(ends));
    const [unreadable, full] = [0, 1].map((n) => JSON.parse(ends[`last-${n}`].message).failure);
    assert.equal(unreadable.reason, 'FilesInvalid');
    assert.match(unreadable.message, /"private" .* securityContext\.runAsUser/);
    assert.equal(full.reason, 'StorageFull');
  });

  test('the runner works in 64Mi, in an image with no libc whose settings would break Node', async () => {
    const Env = ['PATH=/bin', 'NODE_OPTIONS=--require /app/absent.js', 'LD_PRELOAD=/absent.so'];
    const image = await loadImage('hostile-to-node:test', {
      files: { '/bin/sh': { copy: '/bin/busybox' } },
      config: { Env },
    });
    const scripts = {
      environment: 'env | grep -E "^(NODE|LD)_" | sort > "$DAGJOB_RESULT"; echo fine > /dev/stderr',
      orphans:
        'for n in `seq 30`; do (true &); done; sleep 0.3; cat /proc/[0-9]*/stat | grep -c ") Z " > "$DAGJOB_RESULT" || true',
      writes: 'umask 077; head -c 8000000 /dev/urandom > "$DAGJOB_OUT/f"',
      reads: 'wc -c < "$DAGJOB_IN/p/f" > "$DAGJOB_RESULT"',
      hungry: 'dd if=/dev/zero of=/dev/null bs=200M count=1 || true',
    };
    const tasks = Object.entries(scripts).map(([name, script]) => ({
      name,
      argv: ['sh', '-ec', script],
      env: [],
      variables: {},
      result: { limit: 4096, read: true },
      files: name === 'writes',
      parents: [],
      sources: name === 'reads' ? from('writes') : [],
    }));
    const units = tasks.map(({ name, files }) => ({
      task: name,
      partition: 0,
      attempt: 1,
      variables: {},
      commit: files ? { key: name } : undefined,
    }));
    const lifecycle = { postStart: { exec: { command: agentCommand(PATHS.runtime, 'install') } } };
    const ends = await runPod(
      'runner',
      { run: { store: VOLUME, slots: 1, tasks, units } },
      [],
      [
        agent(65532, ['serve', order('run')], { lifecycle }),
        container(1234, image, runnerCommand(order('run')), { resources: { limits: { memory: '64Mi' } } }),
      ],
    );
    const log = await ns.kubectl('logs', 'runner', '--all-containers');
    const reports = log
      .split('\n')
      .filter((line) => line.startsWith('{'))
      .map((line) => JSON.parse(line));
    const ended = Object.fromEntries(reports.filter(({ event }) => event === 'ended').map((line) => [line.task, line]));
    assert.deepEqual(
      ['environment', 'orphans', 'reads'].map((task) => atob(ended[task]?.result ?? '')),
      ['LD_PRELOAD=/absent.so\nNODE_OPTIONS=--require /app/absent.js\n', '0\n', '8000000\n'],
      log,
    );
    assert.match(log, /^\[environment 0 #1\] fine$/m);
    // Under cgroup v2 the kubelet has the kernel kill the whole container.
    if (ends['last-1'].exitCode === 137) return assert.equal(ends['last-1'].reason, 'OOMKilled');
    assert.deepEqual([ended.hungry.failure.reason, ended.hungry.failure.exitCode], ['OOMKilled', 0]);
    assert.deepEqual([reports.at(-1), ends['last-0'].exitCode, ends['last-1'].exitCode], [{ event: 'done' }, 0, 0]);
  });
});
