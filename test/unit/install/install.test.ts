import assert from 'node:assert/strict';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, relative } from 'node:path';
import { test } from 'node:test';
import { loadAll } from 'js-yaml';
import { DEFAULTS, manifests } from '../../../src/install/manifests.ts';
import * as commands from '../../e2e/harness/commands.ts';

const { ROOT, KUBECTL } = commands;
const attempt = (program: string, args: string[], options = {}) =>
  commands.attempt(program, args, { ...options, offline: true });
const output = (program: string, args: string[]) => commands.output(program, args, { offline: true });
const kubectl = (...args: string[]) => output(KUBECTL, args);
const install = (...args: string[]) => attempt(process.execPath, ['src/cli/main.ts', 'install', ...args]);
const helm = (values: object, release = 'dagjob', namespace = 'dagjob-system') =>
  attempt('helm', ['template', release, 'deploy/chart', '-n', namespace, '-f', '-'], { input: JSON.stringify(values) });

const POD_VALUES = ['imagePullSecrets', 'nodeSelector', 'tolerations', 'affinity', 'priorityClassName'];

/** Objects by kind and name, less the chart's empty values. */
function byName(objects: any[]): Record<string, any> {
  const entries = structuredClone(objects.filter(Boolean)).map((object) => {
    const pod = object.spec?.template?.spec ?? {};
    for (const field of POD_VALUES) if (Object.keys(pod[field] ?? {}).length === 0) delete pod[field];
    return [[object.kind, object.metadata.namespace, object.metadata.name].filter(Boolean).join('/'), object];
  });
  return Object.fromEntries(entries);
}

function parsed({ code, stdout, stderr }: { code: number | null; stdout: string; stderr: string }) {
  assert.equal(code, 0, stderr);
  return byName(loadAll(stdout));
}

test('Kustomize, Helm and dagjob install give the same objects', async () => {
  const printed = parsed(await install());
  assert.equal(Object.keys(printed).filter((name) => name.startsWith('CustomResourceDefinition/')).length, 3);
  assert.deepEqual(byName(loadAll(await kubectl('kustomize', 'deploy'))), printed);
  const { 'Namespace/dagjob-system': _namespace, ...rest } = printed;
  assert.deepEqual(parsed(await helm({})), rest);
});

test('Helm and dagjob install agree on a second operator that is held to namespaces', async () => {
  const storage = { s3: { bucket: 'b', prefix: 'it\'s "$(HOME)" <&>' } };
  const printed = parsed(
    await install(
      ...'--name blue -n ops --namespaces a,123 --shard blue --replicas 1 --log-level debug --no-shared'.split(' '),
      '--image=example.com:5000/dagjob:7',
      `--storage=${JSON.stringify(storage)}`,
    ),
  );
  const image = { repository: 'example.com:5000/dagjob', tag: '7' };
  const values = { namespaces: ['a', '123'], shard: 'blue', replicas: 1, logLevel: 'debug', shared: false };
  assert.deepEqual(parsed(await helm({ ...values, image, storage }, 'blue', 'ops')), printed);

  const roles = Object.keys(printed).filter((name) => /^(Cluster)?Role\//.test(name));
  assert.deepEqual(roles, ['Role/ops/blue-lease', 'Role/a/blue-operator', 'Role/123/blue-operator']);
  assert.deepEqual(printed['Deployment/ops/blue'].spec.template.spec.containers[0].args, [
    '--log-level=debug',
    '--namespaces=a,123',
    '--shard=blue',
    String.raw`--storage={"s3":{"bucket":"b","prefix":"it's \"$$(HOME)\" <&>"}}`,
  ]);
});

test("an overlay's `images` changes the image of task pods' helpers too", async (t) => {
  const overlay = mkdtempSync(join(tmpdir(), 'dagjob-overlay-'));
  t.after(() => rmSync(overlay, { recursive: true }));
  const images = [{ name: 'dagjob', newName: 'example.com/dagjob', newTag: 'v9' }];
  const resources = [relative(overlay, join(ROOT, 'deploy'))];
  writeFileSync(join(overlay, 'kustomization.yaml'), JSON.stringify({ resources, images }));
  const objects = byName(loadAll(await kubectl('kustomize', overlay)));
  const { metadata, spec } = objects['Deployment/dagjob-system/dagjob'].spec.template;
  assert.equal(spec.containers[0].image, 'example.com/dagjob:v9');
  assert.equal(metadata.annotations['dagjob.dev/agent-image'], 'example.com/dagjob:v9');
});

test('the chart passes helm lint', async () => {
  assert.match(await output('helm', ['lint', '--strict', 'deploy/chart']), /0 chart\(s\) failed/);
});

test('the chart refuses values that would widen its rights by mistake', async () => {
  for (const values of [{ namespace: 'a' }, { namespaces: 'a,b' }, { namespaces: [''] }]) {
    const { code, stderr } = await helm(values);
    assert.equal(code, 1);
    assert.match(stderr, /schema[^]*namespace/);
  }
});

test('dagjob install names a bad option, and prints no manifests', async () => {
  for (const [option, value, cause] of [
    ['--namespaces', '', /lower-case letters/],
    ['--storage', '{"s3": {}}', /s3\.bucket/],
    ['--storage', 'volume', /JSON/],
  ] as const) {
    const { code, stdout, stderr } = await install(option, value);
    assert.deepEqual({ code, stdout }, { code: 1, stdout: '' });
    assert.ok(stderr.includes(option), stderr);
    assert.match(stderr, cause);
  }
});

test('no role has a wildcard, Secrets, exec or a way to gain rights', () => {
  const words = manifests(DEFAULTS).flatMap((object: any) => (object.rules ?? []).flatMap(Object.values).flat());
  assert.ok(words.includes('jobs'));
  for (const word of words) assert.doesNotMatch(word, /\*|secrets|serviceaccounts|exec|escalate|bind|impersonate/);
});

test("the operator has these rights over pods, and no user's role has any", () => {
  const roles = manifests(DEFAULTS).filter(({ kind }) => kind.endsWith('Role'));
  const rights = roles.flatMap(({ metadata, rules }: any) =>
    rules.flatMap(({ resources, verbs }: any) =>
      resources
        .filter((resource: string) => /^(pods|agents)/.test(resource))
        .map((resource: string) => `${metadata.name} ${resource}: ${verbs.join(' ')}`),
    ),
  );
  assert.deepEqual(rights, [
    'dagjob-operator pods: list watch patch delete deletecollection',
    'dagjob-operator pods/attach: get create',
    'dagjob-operator agents: attach',
    'dagjob-operator pods/log: get',
  ]);
});

/** The policies that deny some attaching, each with whom or what it applies to. */
function attachPolicies(objects: Record<string, any>): Record<string, string> {
  const policies = Object.values(objects).filter(
    ({ kind, spec }) =>
      kind === 'ValidatingAdmissionPolicy' &&
      spec.matchConstraints.resourceRules.some(
        ({ resources, operations }: any) => resources.includes('pods/attach') && operations.includes('CONNECT'),
      ),
  );
  for (const { metadata, spec } of policies) {
    const binding = objects[`ValidatingAdmissionPolicyBinding/${metadata.name}`].spec;
    assert.deepEqual(
      [spec.failurePolicy, binding],
      ['Fail', { policyName: metadata.name, validationActions: ['Deny'] }],
    );
  }
  return Object.fromEntries(policies.map(({ metadata, spec }) => [metadata.name, spec.matchConditions[0].expression]));
}

test('the right to attach comes with the policies that bound it, for a second operator too', async () => {
  assert.deepEqual(attachPolicies(parsed(await install())), {
    'dagjob-agents': 'object.?container.orValue("") == "dagjob-agent"',
    'dagjob-operator': 'request.userInfo.username == "system:serviceaccount:dagjob-system:dagjob"',
  });
  assert.deepEqual(attachPolicies(parsed(await install(...'--name blue -n ops --no-shared'.split(' ')))), {
    'blue-operator': 'request.userInfo.username == "system:serviceaccount:ops:blue"',
  });
});

test('each object is small enough for a client-side apply', () => {
  for (const object of manifests(DEFAULTS)) assert.ok(Buffer.byteLength(JSON.stringify(object)) < 250 * 1024);
});
