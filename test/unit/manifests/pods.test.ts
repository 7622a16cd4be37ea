import assert from 'node:assert/strict';
import { test } from 'node:test';
import { commandOf } from '../../../src/agent/attempt/environment.ts';
import { sharedJob } from '../../../src/executors/job/manifests/job.ts';
import { sharedTaskWork } from '../../../src/executors/job/manifests/work.ts';
import { gateCommand, installCommand, launcherCommand } from '../../../src/protocol/pod.ts';
import { attemptOf, podOf, SETTINGS } from './pods.ts';

const COMMITS = { output: { kind: 'store', key: 'k' } } as const;

test("the launcher comes before a task's command, and the kubelet still makes its arguments and variables", () => {
  const env = [{ name: 'A', value: 'a' }];
  const { containers, initContainers } = podOf(
    { command: ['echo', '$(A)'], args: ['x'], env, files: true },
    COMMITS,
  ).spec;
  const [agent, task] = containers;
  assert.deepEqual([initContainers, agent!.lifecycle?.postStart?.exec?.command], [[], installCommand()]);
  assert.deepEqual(
    [task!.command, task!.args, task!.env!.at(-1)],
    [[...launcherCommand(), 'echo', '$(A)'], ['x'], env[0]],
  );
  assert.ok(task!.volumeMounts!.every(({ name }) => name !== 'dagjob-store'));
});

test("an image's entrypoint has a mount inside a read-only one, which only the agent can write to", () => {
  const [agent, task] = podOf({ files: true }, COMMITS).spec.containers;
  const gates = [agent!, task!].map(({ volumeMounts }) =>
    volumeMounts!
      .filter(({ name }) => name === 'dagjob-gate')
      .map(({ mountPath, readOnly }) => `${mountPath} ${readOnly}`),
  );
  assert.deepEqual(gates, [['/dagjob/gate undefined'], ['/dagjob/gate true', '/dagjob/gate/open true']]);
  assert.deepEqual([task!.command, agent!.lifecycle?.postStart?.exec?.command], [undefined, gateCommand()]);
});

test('a shared pod has the launcher with no command, and a link to its agent', () => {
  const first = attemptOf({ command: ['true'] });
  const [agent, tasks] = sharedJob('j', { first, slots: 2, usesStore: false }, SETTINGS).job.spec.template.spec
    .containers;
  assert.deepEqual([agent!.stdin, agent!.lifecycle?.postStart?.exec?.command], [true, installCommand()]);
  assert.deepEqual([tasks!.command, tasks!.stdin], [launcherCommand(), undefined]);
});

test('the agent asks for ephemeral storage as the task does', () => {
  const disk = { 'ephemeral-storage': '100Mi' };
  const asked = (resources: object) => {
    const { requests, limits } = podOf({ script: 'true', files: true, resources }, COMMITS).spec.containers[0]!
      .resources!;
    return [requests!['ephemeral-storage'], limits!['ephemeral-storage']];
  };
  assert.deepEqual(asked({ limits: disk }), ['8Mi', '64Mi']);
  // A limit of ours alone would be the whole pod's.
  assert.deepEqual(asked({ requests: disk }), ['8Mi', undefined]);
  assert.deepEqual(asked({}), [undefined, undefined]);
});

test("in a shared pod, TMPDIR is the attempt's own unless the task takes it from somewhere", () => {
  const tmpdir = (env: object[]) => {
    const task = sharedTaskWork(attemptOf({ script: 'true', env }), SETTINGS);
    return commandOf(task, { partition: 0, number: 1 }, '/a', new Map([['TMPDIR', '/given']])).env.get('TMPDIR');
  };
  assert.equal(tmpdir([]), '/a/tmp');
  assert.equal(tmpdir([{ name: 'TMPDIR', valueFrom: { configMapKeyRef: { name: 'c', key: 'k' } } }]), '/given');
});
