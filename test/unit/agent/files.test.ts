import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { PassThrough } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { test, type TestContext } from 'node:test';
import { exportFiles } from '../../../src/agent/export.ts';
import { failureOf, Lost } from '../../../src/agent/failure.ts';
import { fetchInputs } from '../../../src/agent/fetch.ts';
import { commitOutput } from '../../../src/agent/output.ts';
import { readResult } from '../../../src/agent/result.ts';
import { openStore } from '../../../src/agent/store/open.ts';
import type { Entry } from '../../../src/agent/tree/entry.ts';
import { Folder } from '../../../src/agent/tree/folder.ts';
import { checkOutput } from '../../../src/agent/tree/output.ts';
import { openOutput } from '../../../src/agent/tree/walk.ts';
import { writeTree } from '../../../src/agent/tree/write.ts';
import type { Commit, StoredInput } from '../../../src/protocol/files.ts';
import type { ResultRule } from '../../../src/protocol/outcome.ts';
import { AWKWARD_TREE, make, scratch, snapshot } from './trees.ts';

function pod(t: TestContext) {
  const root = scratch(t);
  const store = { kind: 'volume', root: make(`${root}/store`) } as const;
  let attempts = 0;
  const attempt = () => `${root}/dagjob/${attempts++}`;
  const source = (layout: StoredInput['layout'], partitions: string) => ({
    parent: 'p',
    layout,
    outputs: [{ key: 'run/p/{}', partitions }],
  });
  const commit = async (path: string, to: Commit, partition: number) => {
    using folder = Folder.open(path);
    using out = openOutput(folder, 'out')!;
    const output = checkOutput(out, { folder: path, ours: `${root}/dagjob` }, to);
    return { digest: await commitOutput(await openStore(store), to, partition, output) };
  };
  return {
    root,
    store,
    source,
    publish: async (script: string, to: Partial<Commit> & { digest?: boolean } = {}, partition = 0): Promise<any> => {
      const folder = attempt();
      const out = make(`${folder}/out`, script);
      return { out, ...(await commit(folder, { key: 'run/p/{}', ...to }, partition).catch(failureOf)) };
    },
    fetch: async (layout: StoredInput['layout'], partitions = '0', partition = 0): Promise<any> => {
      const path = make(attempt());
      using inputs = Folder.open(path);
      const fetched = fetchInputs(await openStore(store), [source(layout, partitions)], partition, inputs);
      return { in: `${path}/p`, ...(await fetched.then(() => ({}), failureOf)) };
    },
    result: async (script: string, rule: ResultRule): Promise<any> => {
      using folder = Folder.open(make(attempt(), script));
      try {
        return readResult(folder, rule);
      } catch (error) {
        return failureOf(error);
      }
    },
  };
}

test('a child gets the tree that its parent left, readable by anyone', async (t) => {
  const { publish, fetch } = pod(t);
  const { out } = await publish(AWKWARD_TREE);
  const got = snapshot((await fetch('one')).in);
  assert.deepEqual(got, snapshot(out));
  assert.equal(got['a/b'], 'folder 755');
  assert.match(got.tool, /^755 /);
  assert.match(got.private, /^644 /);
  assert.equal(got.outside, '-> /etc');
  assert.equal(got.numbers, 'same as a/same-numbers');
  assert.ok('not\xffutf8' in got);
});

test('each layout puts files where it says', async (t) => {
  const { publish, fetch } = pod(t);
  await publish('mkdir 0 1; echo > 0/a; echo > 1/b; ln 1/b 1/c; echo > loose', { buckets: 3 }, 0);
  await publish('mkdir 1; echo > 1/d', { buckets: 3 }, 1);
  await publish('', { buckets: 3 }, 2);
  const paths = async (...args: Parameters<typeof fetch>) => Object.keys(snapshot((await fetch(...args)).in)).sort();
  assert.deepEqual(await paths('same', '0-2', 1), ['1', '1/d']);
  assert.deepEqual(await paths('one', '0'), ['0', '0/a', '1', '1/b', '1/c', 'loose']);
  assert.deepEqual(await paths('each', '1-2'), ['1', '1/1', '1/1/d', '2']);
  assert.deepEqual(await paths('bucket', '0-2', 1), ['0', '0/b', '0/c', '1', '1/d', '2']);
  assert.deepEqual(await paths('bucket', '0-2', 2), ['0', '1', '2']);
  assert.deepEqual(await paths('each', ''), []);
});

test('a shuffle child reads nothing of other buckets', async (t) => {
  const { publish, fetch, store } = pod(t);
  await publish('mkdir 0 1; echo mine > 0/a; seq 9999 > 1/b', { buckets: 2 });
  truncateSync(`${store.root}/run/p/0/data`, 4096);
  assert.equal(readFileSync(`${(await fetch('bucket', '0', 0)).in}/0/a`, 'utf8'), 'mine\n');
  assert.equal((await fetch('bucket', '0', 1)).reason, 'FilesLost');
});

test('every output that is gone or damaged is named', async (t) => {
  const { publish, fetch, store } = pod(t);
  const flip = (path: string, at: number) => {
    const bytes = readFileSync(path);
    bytes[at] ^= 1;
    writeFileSync(path, bytes);
  };
  const harms = [
    () => undefined,
    (key) => rmSync(key, { recursive: true }),
    (key) => rmSync(`${key}/data`),
    (key) => truncateSync(`${key}/data`, 0),
    (key) => truncateSync(`${key}/data`, 5000),
    (key) => truncateSync(`${key}/data`, statSync(`${key}/data`).size - 1024),
    (key) => flip(`${key}/data`, 3),
    (key) => flip(`${key}/data`, 5000),
    (key) => flip(`${key}/index`, 20),
    (key) => truncateSync(`${key}/index`, 0),
  ] as ((key: string) => void)[];
  for (const [partition, harm] of harms.entries()) {
    await publish('seq 300000 > a; echo > b', {}, partition);
    harm(`${store.root}/run/p/${partition}`);
  }
  const report = await fetch('each', '0-9');
  assert.equal(report.reason, 'FilesLost');
  assert.deepEqual(report.missing, [{ parent: 'p', key: 'run/p/{}', partitions: '1-9' }]);
});

test('what cannot be passed on is refused by name, and nothing is committed', async (t) => {
  const { publish, store } = pod(t);
  const cases: [string, Partial<Commit>, RegExp][] = [
    ['mkdir d; mkfifo d/pipe', {}, /"d\/pipe" in \$DAGJOB_OUT is a named pipe/],
    ['mkdir 0 2', { buckets: 2, onlyBuckets: true }, /"2" .* only the folders 0 to 1/],
    ['mkdir 01', { buckets: 2, onlyBuckets: true }, /"01" .* would be lost/],
    ['echo > 0', { buckets: 2 }, /"0" .* must be a folder/],
    ['ln -s /etc 0', { buckets: 2 }, /"0" .* must be a folder/],
    ['ln -s "${PWD%/*}/in/p/f" l', {}, /"l" in \$DAGJOB_OUT links to .* in \$DAGJOB_IN/],
    ['mkdir d; ln -s ../../in/p/f d/l', {}, /"d\/l" .* in \$DAGJOB_IN/],
    ['ln -s "${PWD%/*/*}/payload/f" l', {}, /which a child does not have/],
    ['mkdir 0 1; ln -s "$PWD/1/f" 0/l', { buckets: 2 }, /"0\/l" .* outside its bucket/],
    ['mkdir 0 1; ln -s ../1/f 0/l', { buckets: 2 }, /"0\/l" .* outside its bucket/],
    ['rmdir "$PWD"; ln -s ../../store "$PWD"', {}, /^\$DAGJOB_OUT is not a folder/],
  ];
  for (const [script, commit, message] of cases) {
    const report = await publish(script, commit);
    assert.equal(report.reason, 'FilesInvalid', script);
    assert.match(report.message, message);
  }
  assert.deepEqual(readdirSync(store.root), []);
});

test("a link into $DAGJOB_OUT gives the child its parent's data", async (t) => {
  const { publish, fetch } = pod(t);
  await publish(
    'mkdir d; echo parent > v1; ln -s "$PWD/v1" a; ln -s "$PWD/v1" d/b; ln -s ../out/v1 c; ln -s "$PWD" top',
  );
  const got = snapshot((await fetch('one')).in);
  assert.deepEqual([got.a, got['d/b'], got.c, got.top], ['-> v1', '-> ../v1', '-> v1', '-> .']);
  await publish('mkdir 1; echo mine > 1/f; ln -s "$PWD/1/f" 1/a; ln -s ../1/f 1/b', { buckets: 2 }, 5);
  const bucket = (await fetch('bucket', '5', 1)).in;
  for (const name of ['a', 'b']) assert.equal(readFileSync(`${bucket}/5/${name}`, 'utf8'), 'mine\n');
});

test('a relative link to a path outside our folders leads the child there too', async (t) => {
  const { publish, fetch } = pod(t);
  await publish('ln -s "$(echo "$PWD" | sed "s|/[^/]*|../|g")etc/passwd" users');
  assert.equal(snapshot((await fetch('one')).in).users, '-> /etc/passwd');
});

test('a sparse file takes no room in the store or the child, and arrives whole', async (t) => {
  const { publish, fetch, store } = pod(t);
  const { out } = await publish('echo a > f; truncate -s 50000001 f; echo b >> f; truncate -s 100M f');
  const child = (await fetch('one')).in;
  assert.deepEqual(snapshot(child), snapshot(out));
  for (const path of [`${store.root}/run/p/0/data`, `${child}/f`])
    assert.ok(statSync(path).blocks * 512 < 2 ** 20, path);
});

test('a tree has the digest that release 0.1.0 gave it', async (t) => {
  assert.equal(
    (await pod(t).publish(AWKWARD_TREE, { digest: true })).digest,
    '4575bbbc53a6d8dd8f51da57a4a918ad83cc23453d354ce40755aba392b7e277',
  );
});

test('entries cannot write outside their folder', async (t) => {
  const root = scratch(t);
  const outside = make(`${root}/outside`, 'echo > kept');
  const file = (path: string): Entry => ({
    type: 'file',
    path,
    size: 0,
    executable: false,
    mtime: new Date(),
    content: [],
  });
  const escape: Entry = { type: 'symlink', path: 's', target: outside };
  const trees: Entry[][] = [
    [file('../outside/new')],
    [file(`${outside}/new`)],
    [escape, file('s/new')],
    [escape, { type: 'directory', path: 's' }, file('s/new')],
    [{ ...escape, target: `${outside}/new` }, file('s')],
    [escape, { type: 'link', path: 'l', target: 's/kept' }],
    [{ type: 'link', path: 'l', target: '../outside/kept' }],
  ];
  for (const [index, entries] of trees.entries()) {
    using folder = Folder.open(make(`${root}/${index}`));
    await assert.rejects(writeTree(folder, entries), Lost);
  }
  assert.deepEqual(readdirSync(outside), ['kept']);
  assert.equal(statSync(`${outside}/kept`).nlink, 1);
});

test('a digest follows names, contents and execute bits, and not times', async (t) => {
  const { publish } = pod(t);
  const digest = async (script: string) => (await publish(script, { digest: true })).digest;
  const scripts = ['', 'echo 1 > a', 'echo 2 > a', 'echo 1 > b', 'echo 1 > a; chmod +x a', 'mkdir a', 'ln -s 1 a'];
  const digests = [];
  for (const script of scripts) digests.push(await digest(script));
  assert.equal(new Set(digests).size, scripts.length);
  assert.equal(await digest('echo 1 > a; chmod 600 a; touch -t 200101010000 a'), digests[1]);
});

test('a result that cannot be passed on fails only if it is read', async (t) => {
  const { result } = pod(t);
  const [read, unread] = [true, false].map((read) => ({ limit: 4, read }));
  assert.deepEqual(await result('printf abcd > result', read), { result: 'abcd' });
  assert.deepEqual(await result('', read), {});
  assert.deepEqual(await result(': > result', read), {});
  assert.equal(
    (await result('printf abcde > result', read)).message,
    'the result is 5 bytes or more, and resultLimit is 4',
  );
  assert.deepEqual(await result('printf abcde > result', unread), { cut: true });
  for (const script of ["printf '\\377' > result", 'echo > x; ln -s x result', 'mkfifo result', 'mkdir result']) {
    assert.equal((await result(script, read)).reason, 'ResultNotText', script);
    assert.deepEqual(await result(script, unread), { cut: true });
  }
});

test('export writes one archive that tar can read', async (t) => {
  const { publish, root, store, source } = pod(t);
  const { out } = await publish('mkdir d e; seq 99999 > d/é; ln d/é hard; ln -s d soft', {}, 3);
  const stream = new PassThrough();
  const input = buffer(stream);
  await exportFiles({ store, inputs: [source('each', '3')] }, stream);
  stream.end();
  execFileSync('tar', ['-xpC', make(`${root}/got`)], { input: await input });
  assert.deepEqual(snapshot(`${root}/got/p/3`), snapshot(out));
  const lost = exportFiles({ store, inputs: [source('each', '4')] }, new PassThrough().resume());
  await assert.rejects(lost, /the output of p, partition 4, is lost/);
});

test('cleaning takes one folder of keys, and never the whole store', async (t) => {
  const { publish, store: address } = pod(t);
  await publish('echo > a');
  await publish('echo > a', { key: 'run2/{}' });
  const store = await openStore(address);
  for (const prefix of ['', '/', '.', 'run/..']) await assert.rejects(store.removeAll(prefix), /is not a key/);
  await store.removeAll('run/');
  await store.removeAll('run');
  assert.deepEqual(readdirSync(address.root), ['run2']);
  assert.ok(existsSync(`${address.root}/run2/0/index`));
});
