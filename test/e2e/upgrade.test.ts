// What a release with format 1 stored, restored under today's operator.
import assert from 'node:assert/strict';
import { mkdir, mkdtemp, readdir, readFile, readlink, rm, stat, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { after, describe, test, type TestContext } from 'node:test';
import { sample } from '../fixtures/stored/samples.ts';
import { eventually, kubectl, rclone, s3Server, useNamespace } from './harness/index.ts';

/** Cache keys hold the bucket's name, so it cannot be the namespace's. */
const BUCKET = 's3:format-1';

const ns = useNamespace('upgrade');
after(() => rclone('purge', BUCKET));

async function folderFor(t: TestContext): Promise<string> {
  const folder = await mkdtemp(join(tmpdir(), 'dagjob-upgrade-'));
  t.after(() => rm(folder, { recursive: true }));
  return folder;
}

async function succeeds(...args: string[]): Promise<string> {
  const { code, stdout, stderr } = await ns.dagjob(...args);
  assert.equal(code, 0, stderr + stdout);
  return stdout;
}

function onThisServer(spec: any): any {
  return spec.storage ? { ...spec, storage: { s3: { ...spec.storage.s3, endpoint: s3Server().endpoint } } } : spec;
}

/** Everything but its Jobs and pods. */
async function restore(t: TestContext, name: string): Promise<any> {
  const stored = sample(`format-1/${name}`);
  const { run, configMaps, store } = stored;
  if (store) {
    const folder = await folderFor(t);
    for (const [key, content] of Object.entries<string>(store)) {
      await mkdir(dirname(join(folder, key)), { recursive: true });
      await writeFile(join(folder, key), content, 'base64');
    }
    await ns.s3Storage();
    await rclone('mkdir', BUCKET);
    await rclone('copy', folder, BUCKET);
  }
  for (const { metadata, ...rest } of configMaps) {
    const { labels, annotations } = metadata;
    await ns.apply({
      apiVersion: 'v1',
      kind: 'ConfigMap',
      ...rest,
      metadata: { name: metadata.name, labels, annotations },
    });
  }
  // No operator has this shard, so none starts the run before it has its status.
  const metadata = { name, labels: { 'dagjob.dev/shard': 'restoring' } };
  await ns.apply({ apiVersion: run.apiVersion, kind: run.kind, metadata, spec: onThisServer(run.spec) });
  const patch = JSON.stringify([{ op: 'add', path: '/status', value: run.status }]);
  await ns.kubectl('patch', 'dagjob', name, '--subresource=status', '--type=json', '-p', patch);
  await ns.kubectl('label', 'dagjob', name, 'dagjob.dev/shard-');
  return stored;
}

async function retried(name: string, { run }: any): Promise<any> {
  await succeeds('retry', name);
  await ns.waitFor(name, ({ status }) => status.finishedAt && status.finishedAt !== run.status.finishedAt);
  const { status } = await ns.waitForEnd(name, 'Succeeded');
  assert.equal(status.ledger.format, 2);
  return status;
}

describe('format 1', { concurrency: true }, () => {
  test('a failed run opens, gives its files, and goes on from them', async (t) => {
    const stored = await restore(t, 'failed');
    assert.match(await succeeds('get', 'failed'), /✓ make +1s +→ attempt 1\n.*✗ read .*exited with code 3/);
    assert.match(await succeeds('why', 'failed', 'read'), /exited with code 3/);
    const forecast = await succeeds('retry', 'failed', '--dry-run');
    assert.deepEqual(
      ['make', 'read', 'local', 'fused'].filter((task) => new RegExp(`^\\s*${task}\\b`, 'm').test(forecast)),
      ['read', 'local', 'fused'],
      forecast,
    );

    const to = await folderFor(t);
    const image = await kubectl(
      '-n',
      'dagjob-system',
      'get',
      'deployment/dagjob',
      '-o',
      'jsonpath={..containers[0].image}',
    );
    await succeeds('files', 'failed', 'make', '--to', to, '--image', image);
    assert.deepEqual((await readdir(to, { recursive: true })).sort(), [
      'a.txt',
      'b.txt',
      'empty',
      'link',
      'sub',
      'sub/c.txt',
      'tool.sh',
    ]);
    assert.deepEqual(
      [
        await readFile(join(to, 'link'), 'utf8'),
        await readlink(join(to, 'link')),
        (await stat(join(to, 'tool.sh'))).mode & 0o100,
      ],
      ['gamma\n', 'sub/c.txt', 0o100],
    );

    const { outputs, tasks } = await retried('failed', stored);
    assert.deepEqual(outputs, { read: 'alpha beta gamma tool sub/c.txt', fused: 'attempt 2' });
    assert.deepEqual(tasks.make, stored.run.status.tasks.make);
  });

  test('a run with a page opens, goes on from its results, and drops the page', async (t) => {
    const stored = await restore(t, 'paged');
    assert.match(await succeeds('get', 'paged', 'square'), /\b7 +.*Failed/);
    const { outputs, tasks, ledger } = await retried('paged', stored);
    assert.deepEqual([outputs, tasks.square.attempts], [{ total: '8955050' }, 2]);
    const [page] = stored.run.status.ledger.pages;
    assert.ok(!ledger.pages?.includes(page));
    await eventually(async () => (await ns.kubectl('get', 'configmap', page, '--ignore-not-found')) === '');
  });

  test('a new run hits the cache entries, and takes their files', async (t) => {
    const { spec, imageId, storage } = await restore(t, 'cache');
    assert.match(await succeeds('get', 'cache'), /made by cache weights/);
    const run = await ns.run('again', onThisServer(spec), 'Succeeded');
    // The pod that looked up the digest has ended. The kubelet may have yet to say anything of the last task's.
    const statuses = (await ns.podsOf(run)).flatMap(({ status }) => status.containerStatuses ?? []);
    const { imageID } = statuses.find(({ name }) => name === 'build');
    assert.match(imageID, /sha256:/);
    if (imageID !== imageId || s3Server().endpoint !== storage.s3.endpoint)
      return t.skip(
        `the keys hold the image ${imageId} and the server ${storage.s3.endpoint}, and this cluster has others`,
      );
    const { outputs, tasks } = run.status;
    assert.deepEqual(outputs, { built: 'cache', read: 'made by cache', used: 'made by cache weights' });
    assert.deepEqual([tasks.build.reason, tasks.use.reason], ['CacheHit', 'CacheHit']);
  });
});
