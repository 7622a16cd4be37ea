// The stores: the agent's code against the real S3 server, and runs whose tasks are different users.
import assert from 'node:assert/strict';
import { mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { CreateMultipartUploadCommand, ListMultipartUploadsCommand } from '@aws-sdk/client-s3';
import { failureOf } from '../../src/agent/failure.ts';
import { fetchInputs } from '../../src/agent/fetch.ts';
import { commitOutput } from '../../src/agent/output.ts';
import { openStore } from '../../src/agent/store/open.ts';
import { connect } from '../../src/agent/store/s3-client.ts';
import { Folder } from '../../src/agent/tree/folder.ts';
import { checkOutput } from '../../src/agent/tree/output.ts';
import { AWKWARD_TREE, make, scratch, snapshot } from '../unit/agent/trees.ts';
import { loadImage, rclone, s3Keys, s3Server, useNamespace } from './harness/index.ts';
import { chain, outcomes } from './scenes/board.ts';
import { namedClaim, printing } from './scenes/data.ts';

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
  const [store, work] = [await openStore(await s3('trees')), scratch(t)];
  const out = make(
    `${work}/out/p`,
    `mkdir 0 1; head -c 12000000 /dev/urandom > 0/large; cd 1; ${AWKWARD_TREE}\nrm dangling`,
  );
  const commit = { key: '{}', buckets: 3 };
  using written = Folder.open(out);
  for (const partition of [0, 1, 2, 3])
    await commitOutput(store, commit, partition, checkOutput(written, { folder: out, ours: out }, commit));
  const fetch = async (task: string, sources: any, partition: number): Promise<any> => {
    mkdirSync(`${work}/in/${task}`, { recursive: true });
    using inputs = Folder.open(`${work}/in/${task}`);
    return await fetchInputs(store, sources, partition, inputs).then(() => snapshot(`${work}/in/${task}/p`), failureOf);
  };

  assert.deepEqual(await fetch('whole', from('{}'), 0), snapshot(out));
  await fetch('bucket', from('{}', 'bucket'), 1);
  assert.deepEqual(snapshot(`${work}/in/bucket/p/0`), snapshot(`${out}/1`));
  assert.deepEqual(await fetch('unwritten', from('{}', 'bucket'), 2), { 0: 'folder 755' });

  await rclone('deletefile', `s3:${ns.name}/trees/1/index`);
  await rclone('deletefile', `s3:${ns.name}/trees/2/data`);
  await rclone('copyto', `${out}/1/numbers`, `s3:${ns.name}/trees/3/data`);
  assert.deepEqual((await fetch('lost', from('{}', 'bucket', '0-3'), 1)).missing, [
    { parent: 'p', key: '{}', partitions: '1-3' },
  ]);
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

describe('in pods', { concurrency: true }, () => {
  test('on a volume, any user can read, add to and clean what another wrote', async () => {
    const { storage, folder } = await namedClaim(ns, 'users');
    const as = (runAsUser: number) => ({ files: true, securityContext: { runAsUser } });
    const tool =
      'cd "$DAGJOB_OUT"; umask 077; mkdir d; printf "#!/bin/sh\\necho %s" "$DAGJOB_TASK" > d/tool; chmod 700 d/tool';
    const tasks = [
      ...chain({ name: 'root', script: tool, ...as(0) }, { name: 'user', script: tool, ...as(1000) }),
      printing('other', '"$DAGJOB_IN/root/d/tool"; "$DAGJOB_IN/user/d/tool"', {
        dependsOn: ['root', 'user'],
        ...as(2000),
      }),
    ];
    const { status } = await ns.run('users', { storage, tasks }, 'Succeeded');
    assert.equal(status.tasks.other.result, 'root\nuser');
    await ns.kubectl('delete', 'dagjob', 'users');
    assert.deepEqual(readdirSync(join(folder, 'runs', ns.name)), []);
  });

  test('a shared pod works in 16Mi, in an image with no libc whose settings would break Node', async () => {
    const Env = ['PATH=/bin', 'NODE_OPTIONS=--require /app/absent.js', 'LD_PRELOAD=/absent.so'];
    const image = await loadImage('hostile-to-node:test', {
      files: { '/bin/sh': { copy: '/bin/busybox' } },
      config: { Env },
    });
    const tasks = chain(
      printing('environment', 'env | grep -E "^(NODE|LD)_" | sort'),
      printing(
        'orphans',
        'for n in `seq 30`; do (true &); done; sleep 0.3; cat /proc/[0-9]*/stat | grep -c ") Z " || true',
      ),
      { name: 'writes', files: true, script: 'umask 077; head -c 8000000 /dev/urandom > "$DAGJOB_OUT/f"' },
      printing('reads', 'wc -c < "$DAGJOB_IN/writes/f"'),
      { name: 'hungry', script: 'dd if=/dev/zero of=/dev/null bs=200M count=1 || true' },
    );
    const defaults = {
      image,
      resources: { limits: { memory: '16Mi' } },
      securityContext: { runAsUser: 1234, readOnlyRootFilesystem: true, capabilities: { drop: ['ALL'] } },
    };
    const run = await ns.run('hostile', { fusion: 'container', defaults, tasks }, 'Failed');
    assert.deepEqual(
      ['environment', 'orphans', 'reads'].map((task) => run.status.tasks[task].result),
      ['LD_PRELOAD=/absent.so\nNODE_OPTIONS=--require /app/absent.js', '0', '8000000'],
    );
    assert.equal(outcomes(run).hungry, 'Failed/OOMKilled');
  });
});
