// The link between the operator and an agent: who may use it, clusters that refuse it, and an agent that dies.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { before, describe, test, type TestContext } from 'node:test';
import { attempt, ctl, eventually, kubectl, KUBECTL, loadStockImages, Namespace, start } from './harness/index.ts';
import { chain, task, useBoard } from './scenes/board.ts';
import { printing } from './scenes/data.ts';
import { inForm, lookForWorker, placed, startWorker } from './scenes/ways.ts';

const board = useBoard('link');
const { ns } = board;
const AGENT = 'dagjob-agent';
const OPERATOR = 'system:serviceaccount:dagjob-system:dagjob';

/** Gives `answered` if a line comes back from that container of the pod `echo`, and otherwise kubectl's complaint. */
async function attach(container: string, user?: string): Promise<string> {
  const args = ['-n', ns.name, 'attach', 'echo', '-qi', '-c', container, ...(user ? ['--as', user] : [])];
  const child = start(KUBECTL, args, { seconds: 60 });
  child.stdin.on('error', () => {});
  // What the container prints before the output is joined up is lost.
  const asking = setInterval(() => child.stdin.write('hello\n'), 200);
  try {
    return await Promise.race([once(child.stdout, 'data').then(() => 'answered'), text(child.stderr)]);
  } finally {
    clearInterval(asking);
    child.kill();
  }
}

/** A namespace with a policy of its own, once that refuses the request `probe`. */
async function refusing(t: TestContext, rule: object, expression: string, probe: (ns: string) => string[]) {
  const strict = await new Namespace('no-link').create();
  const metadata = { name: strict.name };
  t.after(async () => {
    await kubectl('delete', 'validatingadmissionpolicybinding,validatingadmissionpolicy', strict.name);
    await strict.delete();
  });
  const apiVersion = 'admissionregistration.k8s.io/v1';
  const matchConstraints = {
    namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': strict.name } },
    resourceRules: [{ apiGroups: [''], apiVersions: ['v1'], ...rule }],
  };
  const validations = [{ expression, message: 'not in this namespace' }];
  await strict.apply([
    { apiVersion, kind: 'ValidatingAdmissionPolicy', metadata, spec: { matchConstraints, validations } },
    {
      apiVersion,
      kind: 'ValidatingAdmissionPolicyBinding',
      metadata,
      spec: { policyName: strict.name, validationActions: ['Deny'] },
    },
  ]);
  await eventually(async () => (await attempt(KUBECTL, probe(strict.name))).stderr.includes('not in this namespace'));
  return strict;
}

const INTERACTIVE = JSON.stringify({ spec: { containers: [{ name: 'probe', image: 'busybox:1.35', stdin: true }] } });
const POLICIES = {
  '`stdin: true`': (t: TestContext) =>
    refusing(
      t,
      { operations: ['CREATE'], resources: ['pods'] },
      '!object.spec.containers.exists(one, one.?stdin.orValue(false))',
      (name) => ['-n', name, 'run', 'probe', '--image=busybox:1.35', '--dry-run=server', `--overrides=${INTERACTIVE}`],
    ),
  attach: (t: TestContext) =>
    refusing(t, { operations: ['CONNECT'], resources: ['pods/attach'] }, 'false', (name) => [
      'get',
      '--raw',
      `/api/v1/namespaces/${name}/pods/probe/attach?container=probe&stdout=true`,
    ]),
};

describe('the link', { concurrency: true }, () => {
  before(() => loadStockImages('sh-entrypoint'));

  describe('admission', { concurrency: true }, () => {
    before(async () => {
      const containers = [AGENT, 'tasks'].map((name) => ({
        name,
        image: 'busybox:1.35',
        command: ['cat'],
        stdin: true,
      }));
      const spec = { containers, terminationGracePeriodSeconds: 0 };
      await ns.kubectl('create', 'rolebinding', 'editor', '--clusterrole=edit', '--user=editor');
      await ns.apply({ apiVersion: 'v1', kind: 'Pod', metadata: { name: 'echo' }, spec });
      await ns.waitForAny('pods', { fieldSelector: 'metadata.name=echo' }, ({ status }) => status.phase === 'Running');
    });

    test('lets the operator attach to an agent, and to no other container', async () => {
      // `kubectl attach` would first get the pod, which the operator may not. A request that is let in lacks only a WebSocket.
      const ask = async (container: string) => {
        const path = `/api/v1/namespaces/${ns.name}/pods/echo/attach?container=${container}&stdin=true&stdout=true`;
        return (await attempt(KUBECTL, ['--as', OPERATOR, 'get', '--raw', path])).stderr;
      };
      assert.match(await ask(AGENT), /Upgrade request required/);
      assert.match(await ask('tasks'), /ValidatingAdmissionPolicy 'dagjob/);
    });

    for (const [who, user] of [['an administrator'], ['a user with `edit`', 'editor']]) {
      test(`lets ${who} attach to any container but an agent`, async () => {
        assert.equal(await attach('tasks', user), 'answered');
        assert.match(await attach(AGENT, user), /ValidatingAdmissionPolicy 'dagjob/);
      });
    }
  });

  for (const [what, restrict] of Object.entries(POLICIES)) {
    test(`where a policy refuses ${what}, each task gets a pod, and status says so`, async (t) => {
      const strict = await restrict(t);
      const tasks = chain(
        { name: 'make', files: true, script: 'echo hello > "$DAGJOB_OUT/f"' },
        printing('take', 'cat "$DAGJOB_IN/make/f"'),
        printing('read', 'echo "$TEXT"', { inputs: { TEXT: 'tasks.take.result' } }),
      );
      const spec = { fusion: 'container', tasks, defaults: { disruptionRetries: 0 } };
      const { status } = await strict.run('refused', spec, 'Succeeded');
      const all = Object.values<any>(status.tasks);
      assert.deepEqual([status.tasks.read.result, new Set(all.map(({ pod }) => pod)).size], ['hello', 3]);
      assert.deepEqual(
        all.map(({ attempts }) => attempts),
        [1, 1, 1],
      );
      assert.match(String(status.warnings), /\bpod\b/);
    });
  }

  for (const [place, form] of [
    ['files', 'script'],
    ['files', 'entrypoint'],
    ['pure', 'script'],
    ['container', 'command'],
  ]) {
    test(`a killed agent is a disruption, and leaves no process (${place}, ${form})`, async () => {
      const script = `[ "$DAGJOB_ATTEMPT" = 2 ] || { ${startWorker('w')}; hold; }; ${lookForWorker('w')}`;
      const a = inForm(form, task('a', script, { retries: 0, disruptionRetries: 1 }));
      const run = await board.start(`killed-${place}-${form}`, {
        ...placed(place, a),
        defaults: { pod: { terminationGracePeriodSeconds: 2 } },
      });
      const pod = await run.holding('a');
      await eventually(async () => {
        const { spec, status } = await ns.get('pod', pod);
        const agent = status.containerStatuses.find(({ name }: any) => name === AGENT);
        return ctl('signal', spec.nodeName, agent.containerID, 'SIGKILL');
      }, 30);
      assert.equal((await run.ends('Succeeded')).status.tasks.a.attempts, 2);
      assert.deepEqual([run.starts, run.marks('alive').length, run.marks('gone').length], ['a a', 0, 1]);
      await run.podsEnd();
    });
  }
});
