// The CLI as a program: offline commands, and what it says when a cluster is of no use.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { after, test } from 'node:test';

const MAIN = join(import.meta.dirname, '../../../src/cli/main.ts');
const folder = mkdtempSync(join(tmpdir(), 'cli-'));
after(() => rmSync(folder, { recursive: true }));

function start(args: string[], input = '', flags: string[] = []) {
  const env = { KUBECONFIG: join(folder, 'none'), NODE_COMPILE_CACHE: join(folder, 'cache') };
  const child = spawn(process.execPath, [...flags, MAIN, ...args], { env, timeout: 30_000 });
  child.stdin.on('error', () => {}).end(input);
  return child;
}

async function dagjob(args: string[], input?: string, flags?: string[]) {
  const child = start(args, input, flags);
  const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
  return { code, stdout, stderr };
}

const head = (kind: string, name: string) =>
  `apiVersion: dagjob.dev/v1alpha1\nkind: ${kind}\nmetadata: {name: ${name}}\nspec:\n`;

test('plan gives the stages of a run whose template is in the same input', async () => {
  const input = `${head('DagJob', 'run')}  templateRef: {name: t}\n---\n${head('DagTemplate', 't')}
  requiredParameters: [day]
  defaults: {image: busybox, script: x}
  tasks: [{name: a, pure: true}, {name: b}, {name: c}]
  edges: [{from: a, to: b, type: narrow}, {from: b, to: c, type: wide}]`;
  const { code, stdout } = await dagjob(['plan', '-f', '-', '-p', 'day=1', '-o', 'json'], input);
  assert.equal(code, 0);
  const { stages, edges } = JSON.parse(stdout);
  assert.deepEqual(
    stages.map(({ name, tasks, parents }) => ({ name, tasks, parents })),
    [
      { name: 'b', tasks: ['a', 'b'], parents: [] },
      { name: 'c', tasks: ['c'], parents: ['b'] },
    ],
  );
  assert.match(edges[1].cut, /wide/);
});

test('validate gives every error of all three kinds with its place', async () => {
  const input = [
    `${head('DagJob', 'Bad')}  tasks:\n  - {name: a, imge: x}`,
    `${head('CronDagJob', 'c')}  schedule: "61 * * * *"\n  jobTemplate:\n    spec: {templateRef: {name: t}}`,
    `${head('DagTemplate', 't')}  requiredParameters: [day]\n  tasks: [{name: a, image: x}]`,
    `${head('DagTemplate', 'u')}  tasks: [{name: a, image: x, dependsOn: [a]}]`,
  ].join('\n---\n');
  const { code, stdout, stderr } = await dagjob(['validate', '-'], input);
  assert.equal(code, 1);
  assert.equal(stdout, '<stdin>: DagTemplate t is valid: 1 task in 1 stage\n');
  assert.match(stderr, /^<stdin>:3:12: error: metadata.name: /m);
  assert.match(stderr, /^<stdin>:6:15: error: spec.tasks\[0\].imge: .*"image"/m);
  assert.match(stderr, /^<stdin>:12:3: error: spec.schedule: /m);
  assert.match(stderr, /^<stdin>:14:5: error: spec.jobTemplate.spec.parameters.day: is required/m);
  assert.match(stderr, /^<stdin>:27:\d+: error: spec.tasks\[0\].dependsOn/m);
});

test('an alias bomb is refused within a 64 MiB heap', async () => {
  const levels = Array.from({ length: 40 }, (_, n) => `  k${n + 1}: &k${n + 1} {<<: *k${n}, a${n}: [*k${n}, *k${n}]}`);
  const input = `${head('DagJob', 'bomb')}  k0: &k0 {a: x}\n${levels.join('\n')}`;
  const { code, stderr } = await dagjob(['validate', '-'], input, ['--max-old-space-size=64']);
  assert.equal(code, 1);
  assert.match(stderr, /^<stdin>:\d+:\d+: error: with its aliases expanded, [^\n]*\n$/);
});

test('a reader that leaves early is no error', async () => {
  const child = start(['plan', '-'], `${head('DagJob', 'run')}  tasks: [{name: a, image: x}]`);
  child.stdout.destroy();
  assert.deepEqual(await Promise.all([text(child.stderr), once(child, 'close')]), ['', [0, null]]);
});

test('an old Node is told so', async () => {
  const pretend = `data:text/javascript,Object.defineProperty(process.versions, 'node', {value: '22.18.0'})`;
  assert.deepEqual(await dagjob(['--help'], '', ['--import', pretend]), {
    code: 1,
    stdout: '',
    stderr: 'error: dagjob needs Node 22.19 or later, and this is Node 22.18.0\n',
  });
});

test('completion follows the declarations', async () => {
  assert.equal((await dagjob(['__complete', '-n', 'x', 're'])).stdout, 'retry\nresume\nreject\n');
  assert.equal((await dagjob(['__complete', 'plan', '-o', 'm'])).stdout, 'mermaid\n');
});

test('no kubeconfig, rights, CRD, run or cluster: one line each, with what to do', async (t) => {
  const server = createServer((request, response) => {
    const url = request.url!;
    const forbidden =
      'dagjobs.dagjob.dev "x" is forbidden: User "u" cannot get resource "dagjobs" in API group "dagjob.dev"';
    if (url.includes('/forbidden/')) response.writeHead(403).end(JSON.stringify({ message: forbidden }));
    else if (url.includes('/bare/')) response.writeHead(404).end('404 page not found\n');
    else if (url.includes('/dagjobs/x')) response.writeHead(404).end('{"message": "not found"}');
    else response.end('{"items": [], "metadata": {}}');
  });
  t.after(() => server.close());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const cluster = { server: `http://127.0.0.1:${(server.address() as any).port}`, 'insecure-skip-tls-verify': true };
  const kubeconfig = join(folder, 'kubeconfig');
  const contexts = [{ name: 'c', context: { cluster: 'c' } }];
  writeFileSync(kubeconfig, JSON.stringify({ 'current-context': 'c', contexts, clusters: [{ name: 'c', cluster }] }));

  async function says(args: string[], pattern: RegExp) {
    const { code, stderr } = await dagjob(args);
    assert.equal(code, 1);
    assert.match(stderr, /^error: .*\n$/);
    assert.match(stderr, pattern);
  }
  await Promise.all([
    says(['list'], /KUBECONFIG names no file/),
    says(['--kubeconfig', kubeconfig, '-n', 'forbidden', 'get', 'x'], /cannot get resource.*ask for that right/),
    says(['get', 'x', '--kubeconfig', kubeconfig, '-n', 'bare'], /not installed.*dagjob install/),
    says(['get', 'dagjob/x', '--kubeconfig', kubeconfig], /no run "x" in the namespace default.*dagjob list/),
  ]);
  server.removeAllListeners('request').on('request', (request) => request.socket.destroy());
  await says(['list', '--kubeconfig', kubeconfig], /cannot reach the cluster/);
});

const tasksOf = (count: number, fields: (at: number) => object = () => ({})) =>
  Array.from({ length: count }, (_, at) => ({ name: `t${at}`, ...fields(at) }));
const PAST_LIMITS: Record<string, [() => object, RegExp]> = {
  tasks: [() => ({ tasks: tasksOf(10_001) }), /spec.tasks: .*10000/],
  edges: [
    () => ({ tasks: tasksOf(317, (at) => ({ dependsOn: tasksOf(at).map(({ name }) => name) })) }),
    /spec.edges: .*50000/,
  ],
  bytes: [() => ({ tasks: tasksOf(14, () => ({ config: 'x'.repeat(100_000) })) }), /spec: .*etcd/],
  partitions: [() => ({ tasks: [{ name: 'a', forEach: Array(100_001).fill(0) }] }), /forEach: .*100000/],
  "a run's partitions": [() => ({ tasks: tasksOf(6, () => ({ partitions: 100_000 })) }), /spec.tasks: .*500000/],
};
for (const [limit, [spec, message]] of Object.entries(PAST_LIMITS)) {
  test(`the limit on ${limit} is refused within a 128 MiB heap and 30 s`, async () => {
    const input = `${head('DagJob', 'much')}  ${JSON.stringify({ defaults: { image: 'x' }, ...spec() })}`;
    const { code, stderr } = await dagjob(['validate', '-'], input, ['--max-old-space-size=128']);
    assert.equal(code, 1);
    assert.match(stderr, message);
  });
}
