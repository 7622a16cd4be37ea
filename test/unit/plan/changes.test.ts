import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { test } from 'node:test';
import { changes, workDigest } from '../../../src/plan/changes.ts';
import { planOf, spec } from './specs.ts';

const volumes = [{ name: 'v' }];
const base = (b: any = {}, edges = 'a>b', rest = {}) =>
  planOf(spec({ a: {}, b: { ...b, pod: { volumes, ...b.pod } } }, edges, rest));
const NOTHING = {
  restart: false,
  runIdChanged: false,
  work: new Set(),
  removed: [],
  placement: new Set(),
  touched: new Set(),
};

const EDITS = {
  work: [
    { image: 'other' },
    { command: ['x'] },
    { args: ['x'] },
    { script: 'x' },
    { env: [{ name: 'A' }] },
    { envFrom: [{ secretRef: { name: 's' } }] },
    { config: {} },
    { config: false },
    { inputs: { X: '1' } },
    { partitions: 0 },
    { forEach: [] },
    { files: true },
    { when: 'true' },
    { trigger: 'allDone' },
    { workingDir: '/x' },
    { volumeMounts: [{ name: 'v', mountPath: '/v' }] },
    { securityContext: { runAsUser: 1 } },
    { pod: { volumes: [] } },
    { pod: { sidecars: [{ name: 's', image: 'i' }] } },
    { pod: { serviceAccountName: 's' } },
    { pod: { securityContext: { fsGroup: 1 } } },
  ],
  placement: [
    { resources: { limits: { memory: '1Gi' } } },
    { imagePullPolicy: 'Always' },
    { resultLimit: '1Mi' },
    { tolerateFailures: '10%' },
    { pod: { nodeSelector: { a: 'b' } } },
    { pod: { tolerations: [{ key: 'k' }] } },
    { pod: { imagePullSecrets: [{ name: 's' }] } },
  ],
  neither: [
    { displayName: 'B', retries: 3, timeout: '1m', parallelism: 2, fusion: 'none', cache: { key: '1' } },
    { pure: true },
    { pod: { labels: { a: 'b' }, annotations: { a: 'b' } } },
    { args: [], env: [], files: false, trigger: 'allSucceeded', tolerateFailures: 0, resources: {} },
  ],
};

for (const [kind, edits] of Object.entries(EDITS))
  for (const edit of edits)
    test(`${kind}: ${JSON.stringify(edit)}`, () => {
      const [before, after] = [base(), base(edit)];
      assert.deepEqual(changes(before, after), {
        ...NOTHING,
        touched: new Set('b'),
        ...(kind !== 'neither' && { [kind]: new Set('b') }),
      });
      assert.equal(workDigest(before.tasks[1]!) !== workDigest(after.tasks[1]!), kind === 'work');
    });

test("incoming edges are the child's work, and untyped is wide", () => {
  assert.deepEqual(changes(base(), base({}, 'a>b:wide')), NOTHING);
  assert.deepEqual(changes(base(), base({ dependsOn: ['a'] }, 'a>b:wide')), { ...NOTHING, touched: new Set('b') });
  for (const edges of ['a>b:narrow', '']) assert.deepEqual(changes(base(), base({}, edges)).work, new Set('b'));
});

test("a shuffle child's count is its parent's work too", () => {
  const shuffle = (partitions: number) => planOf(spec({ a: { files: true }, b: { partitions } }, 'a>b:shuffle'));
  assert.deepEqual(changes(shuffle(2), shuffle(3)).work, new Set('ab'));
});

test('parameters and runId restart, but not the order of keys', () => {
  const given = (rest: object) => base({}, 'a>b', rest);
  const before = given({ parameters: { x: 1, y: { p: 1, q: 2 } } });
  assert.deepEqual(changes(before, given({ parameters: { y: { q: 2, p: 1 }, x: 1 }, suspend: true })), NOTHING);
  assert.deepEqual(changes(before, given({ parameters: { x: 2 } })), { ...NOTHING, restart: true });
  assert.deepEqual(changes(base(), given({ runId: '2' })), { ...NOTHING, restart: true, runIdChanged: true });
});

test('the order of narrow edges matters only if it decides the items', () => {
  const reordered = (tasks: Record<string, object>, first = '') => {
    const [before, after] = ['a>c:narrow b>c:narrow', 'b>c:narrow a>c:narrow'].map((edges) =>
      planOf(spec(tasks, `${first} ${edges}`)),
    );
    return changes(before!, after!).work;
  };
  assert.deepEqual(reordered({ a: { forEach: [1] }, b: {}, c: {} }, 'a>b:narrow'), new Set());
  assert.deepEqual(reordered({ a: { forEach: [1] }, b: { forEach: [2] }, c: {} }), new Set('c'));
});

test('tasks come and go', () => {
  const [before, after] = [planOf(spec({ a: {}, b: {} })), planOf(spec({ c: {}, a: {} }))];
  assert.deepEqual(changes(before, after), { ...NOTHING, work: new Set('c'), touched: new Set('c'), removed: ['b'] });
});

test("a task is touched when another's edit changes whose pod it runs in", () => {
  const given = (pure: boolean) =>
    planOf(spec({ a: { pure }, b: {}, c: {} }, 'a>b:narrow', { defaults: { script: 'x' } }));
  assert.deepEqual(changes(given(false), given(true)), { ...NOTHING, touched: new Set('ab') });
});

test('the digest is of a fixed text, since caches outlive releases', () => {
  const plan = planOf(spec({ a: {}, b: { script: 'x', config: { z: 1, a: null } } }, 'a>b'));
  const text = '{"config":{"a":null,"z":1},"edges":["a wide false"],"image":"busybox","script":"x"}';
  assert.equal(workDigest(plan.tasks[1]!), createHash('sha256').update(text).digest('hex'));
});
