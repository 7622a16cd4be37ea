import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { cronDagJobSpec } from '../../../src/api/cron.ts';
import { dagTemplateSpec } from '../../../src/api/spec.ts';
import { parseManifests } from '../../../src/manifest/parse.ts';
import { compile } from '../../../src/plan/compile.ts';
import { convert, document, parameters, refusalOf, say, saying, sh, workflow } from './support.ts';

const cli = (args, input?) =>
  spawnSync(process.execPath, ['src/cli/main.ts', 'import', 'argo', ...args], { input, encoding: 'utf8' });

test('a refusal names every field with its line, and prints no manifest', () => {
  const { status, stdout, stderr } = cli(['test/fixtures/argo/refused.yaml']);
  assert.deepEqual([status, stdout], [1, '']);
  assert.deepEqual(stderr.trim().split('\n'), [
    'test/fixtures/argo/refused.yaml:13:7: error: spec.templates[1].suspend: `suspend` is not supported: see `approval`',
    'test/fixtures/argo/refused.yaml:15:7: error: spec.templates[2].memoize: `memoize` is not supported: see `cache`',
  ]);
});

test('standard input with a BOM and CRLF converts as the clean file does, and -p sets a parameter', () => {
  const text = readFileSync('test/fixtures/argo/harvest.yaml', 'utf8');
  const { stdout } = cli(['-', '-p', 'farm=on'], `\uFEFF${text.replaceAll('\n', '\r\n')}`);
  const expected = convert(parseManifests(text, 'f')[0].value);
  expected.spec.parameters.farm = 'on';
  assert.deepEqual(JSON.parse(JSON.stringify(parseManifests(stdout, 'out')[0].value)), expected);
});

test('a WorkflowTemplate keeps its parameters, and requires those with no value', () => {
  const main = sh('main', 'echo {{workflow.parameters.a}} {{workflow.parameters.b}} {{workflow.parameters.c}}');
  const { kind, spec } = convert(
    document(workflow([main], { arguments: parameters({ a: 1, b: null }) }).spec, 'WorkflowTemplate'),
  );
  assert.deepEqual([kind, spec.parameters, spec.requiredParameters], ['DagTemplate', { a: '1' }, ['b', 'c']]);
  dagTemplateSpec.parse(spec);
});

test('a CronWorkflow takes its templates from a WorkflowTemplate in the input', () => {
  const library = document({ templates: [say] }, 'WorkflowTemplate', 'library');
  const step = saying('a', '{{workflow.parameters.m}} {{workflow.scheduledTime}}', {
    template: null,
    templateRef: { name: 'library', template: 'say' },
  });
  const base = document(
    { templates: [{ name: 'main', steps: [[step]] }], arguments: parameters({ m: 'x' }) },
    'WorkflowTemplate',
    'base',
  );
  const workflowSpec = { workflowTemplateRef: { name: 'base' }, entrypoint: 'main', arguments: parameters({ m: 'y' }) };
  const { spec } = convert(
    document({ schedules: ['5 4 * * *'], timezone: 'Asia/Tokyo', workflowSpec }, 'CronWorkflow'),
    base,
    library,
  );
  const { jobTemplate, ...schedule } = cronDagJobSpec.parse(spec);
  assert.deepEqual(schedule, {
    schedule: '5 4 * * *',
    timeZone: 'Asia/Tokyo',
    concurrencyPolicy: 'Allow',
    catchUp: 0,
    successfulRunsHistoryLimit: 3,
    failedRunsHistoryLimit: 1,
  });
  assert.deepEqual(
    [jobTemplate.spec.parameters, jobTemplate.spec.tasks![0].inputs],
    [{ m: 'y' }, { IN_M: 'text(params.m)', IN_SCHEDULEDTIME: 'run.scheduledAt' }],
  );
});

test('retries, deadlines and pod settings carry over', () => {
  const retryStrategy = { limit: '3', backoff: { duration: '2', factor: 3, cap: '1m' } };
  const own = sh('own', 'true', {
    retryStrategy,
    timeout: '2m',
    activeDeadlineSeconds: 90,
    nodeSelector: { from: 'own' },
  });
  const main = {
    name: 'main',
    nodeSelector: { from: 'caller' },
    steps: [[{ name: 'own', template: 'own' }, saying('other', '')]],
  };
  const { spec } = convert(
    workflow([main, own, say], {
      activeDeadlineSeconds: 600,
      nodeSelector: { from: 'workflow' },
      serviceAccountName: 'sa',
    }),
  );
  const { name: _, command: __, args: ___, ...settings } = spec.tasks[0];
  assert.deepEqual(settings, {
    timeout: '90s',
    retries: 3,
    disruptionRetries: 3,
    backoff: { initial: '2s', factor: 3, max: '1m' },
    pod: { nodeSelector: { from: 'own' } },
  });
  assert.deepEqual(
    [spec.timeout, spec.defaults.pod.serviceAccountName, spec.tasks[1].pod, spec.tasks[1].disruptionRetries],
    ['600s', 'sa', { nodeSelector: { from: 'caller' } }, 0],
  );
});

test('steps that mount an emptyDir do not share it by sharing a pod', () => {
  const scratch = {
    name: 'scratch',
    container: { image: 'i', command: ['x'], volumeMounts: [{ name: 'v', mountPath: '/v' }] },
  };
  const steps = ['a', 'b'].map((name) => [{ name, template: 'scratch' }]);
  const { spec } = convert(workflow([{ name: 'main', steps }, scratch], { volumes: [{ name: 'v', emptyDir: {} }] }));
  assert.deepEqual(
    compile(spec).plan!.tasks.map(({ sharing }) => sharing),
    ['none', 'none'],
  );
});

const dag = (...tasks) => workflow([{ name: 'main', dag: { tasks } }, say]);
const taking = (path, more = {}, spec = {}) =>
  workflow(
    [
      {
        name: 'main',
        inputs: { artifacts: [{ name: 'f', path, raw: { data: '' } }] },
        container: { image: 'i', command: ['x'], ...more },
      },
    ],
    spec,
  );
const doubling = (step) =>
  workflow([
    ...Array.from({ length: 40 }, (_, level) => ({
      name: `t${level}`,
      inputs: { parameters: [{ name: 'm', default: 'x' }] },
      steps: [step(`t${level + 1}`)],
    })),
    { ...say, name: 't40' },
  ]);

for (const [what, given, expected] of [
  ['recursion', dag({ name: 'a', template: 'main' }), /tasks.0: the template `main` calls itself/],
  [
    'a cycle',
    dag(saying('a', '', { depends: 'b' }), saying('b', '', { depends: 'a' })),
    /tasks.0.depends: leads into a cycle/,
  ],
  ['an unknown parent', dag(saying('a', '', { depends: 'z' })), /no task named `z`/],
  ['an unknown template', dag({ name: 'a', template: 'z' }), /tasks.0.template: there is no template named `z`/],
  ['a missing argument', dag({ name: 'a', template: 'say' }), /tasks.0: gives no `m`/],
  ['an unknown variable', dag(saying('a', '{{pod.name}}')), /value: \{\{pod.name\}\} is not defined here/],
  ['an unknown function', dag(saying('a', '{{=sprig.now(1)}}')), /`sprig.now` is not supported/],
  ['Errored alone', dag(saying('a', ''), saying('b', '', { depends: 'a.Errored' })), /`a.Errored` without `a.Failed`/],
  [
    'an output of a task that is no ancestor',
    dag(saying('a', ''), saying('b', '{{tasks.a.outputs.result}}')),
    /tasks.1: would not be a valid DagJob/,
  ],
  [
    'a template that is not in the input',
    dag({ name: 'a', templateRef: { name: 'z', template: 'z' } }),
    /`z` is not in the input/,
  ],
  ['a parameter with no value', workflow([say], { arguments: { parameters: [{ name: 'm' }] } }), /-p m=VALUE/],
  ['endless retries', workflow([sh('a', '', { retryStrategy: {} })]), /retryStrategy: retries without end/],
  ['an entrypoint that must be wrapped', taking('/f', { command: null }), /container: needs a `command`/],
  ['an artifact over a system folder', taking('/usr/'), /cannot replace \/usr/],
  [
    'an artifact that a container cannot write',
    taking('/f', { securityContext: { runAsUser: 5 } }),
    /may not write there/,
  ],
  [
    'an artifact over stored data',
    taking(
      '/v/f',
      { volumeMounts: [{ name: 'v', mountPath: '/v' }] },
      { volumes: [{ name: 'v', persistentVolumeClaim: { claimName: 'c' } }] },
    ),
    /overlaps the volume `v`/,
  ],
  ['another kind', document({}, 'ClusterWorkflowTemplate'), /^kind: `ClusterWorkflowTemplate` is not supported/],
  ['a wrong type', document({ templates: 3 }), /^spec.templates: .*expected array/],
  [
    'text that doubles',
    doubling((template) => [saying('a', '{{inputs.parameters.m}}'.repeat(2), { template })]),
    /grows past 1 MiB/,
  ],
  [
    'templates that double',
    doubling((template) => [saying('a', '', { template }), saying('b', '', { template })]),
    /more than 10000 tasks/,
  ],
  ['a huge sequence', dag(saying('a', '', { withSequence: { count: 1e12 } })), /more than 100000 items/],
] as const) {
  test(`refuses ${what}`, () => assert.match(refusalOf(given), expected));
}
