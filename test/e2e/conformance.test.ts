// A task behaves as the container of a plain Job. The same probes run as both, and the Job's answers are the right ones.
import assert from 'node:assert/strict';
import { chmodSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { before, describe, test } from 'node:test';
import { eventually, loadStockImages, stockImage } from './harness/index.ts';
import { useBoard } from './scenes/board.ts';
import { MEMORY_LIMIT, PROBE_FILES, PYTHON_PROBE, readReport, SHELL_PROBE, STOP_PROBE } from './scenes/probes.ts';
import { inLine, literal } from './scenes/ways.ts';

const board = useBoard('conformance');
const { ns } = board;

/**
 * All that may differ. Beyond these a task need not be process 1, and in a shared container it may find what others
 * left in scratch space: no probe asks about either.
 */
function mayDiffer(key: string, { shellScript, shared }: { shellScript: boolean; shared: boolean }): boolean {
  return (
    key.startsWith('env DAGJOB_') ||
    key === 'env HOSTNAME' ||
    key.startsWith('mount /dagjob/') ||
    (shellScript && ['env SHLVL', 'env _', 'env PWD'].includes(key)) ||
    (shared && ['env TMPDIR', 'mktemp'].includes(key))
  );
}

/** `pod` is tried with pure parents: without them it makes the pods that `none` does. */
const MODES = ['none', 'pure', 'container'].flatMap((way) =>
  [false, true].map((files) => ({ way, files, shared: way !== 'none', name: files ? `${way}-files` : way })),
);
type Mode = (typeof MODES)[number];

const USERS = {
  root: {},
  user: {
    securityContext: { allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: { drop: ['ALL'] } },
    podSecurity: { runAsNonRoot: true, runAsUser: 1000, runAsGroup: 1000, fsGroup: 2000, supplementalGroups: [3000] },
  },
};

const ARGS = ['plain', '', 'two words', '*', `'"\\`, 'a\nb', 'é🙂', '$(PLAIN) $$(PLAIN) $(UNSET) $(PATH) $HOME'];
const ENV = [
  { name: 'FROM_KEY', valueFrom: { configMapKeyRef: { name: 'settings', key: 'FROM_MAP' } } },
  { name: 'NAMESPACE', valueFrom: { fieldRef: { fieldPath: 'metadata.namespace' } } },
  ...Object.entries({
    PLAIN: 'plain',
    EMPTY: '',
    AWKWARD: ` '"\\ \`id\` a=b é🙂\n\t* \n`,
    EXPANDED: '$(PLAIN) $(FROM_KEY) $(FROM_MAP) $$(PLAIN) $$ $(LATER) $(PATH)',
    LATER: 'later',
    OVERRIDDEN: 'by env',
    'app.mode': 'no name for a shell',
    'with-dash': 'nor is this',
    // These would upset a shell or a Node that stood between the kubelet and the task.
    IFS: ':',
    NODE_OPTIONS: '--no-such-option',
    LD_LIBRARY_PATH: '/nowhere',
  }).map(([name, value]) => ({ name, value })),
];

/** A task's own fields, and those of a plain container where they are not the same. */
interface Probe {
  task: Record<string, any>;
  plain?: Record<string, any>;
}

const AWK = ['-f', '/probes/probe.awk'];
const shellScript = (script: string): Probe => ({
  task: { script },
  plain: { command: ['sh', '-ec', literal(script), 'probe'] },
});
const command = (...words: string[]): Probe => ({ task: { command: words } });
const elsewhere = ({ task, plain = task }: Probe, workingDir = '/probes'): Probe => ({
  task: { ...task, workingDir },
  plain: { ...plain, workingDir },
});

const IMAGES: Record<string, Record<string, Probe>> = {
  busybox: { command: command('awk', ...AWK), sh: elsewhere(shellScript(SHELL_PROBE)) },
  debian: {
    sh: shellScript(SHELL_PROBE),
    bash: elsewhere({ task: { script: PROBE_FILES['probe.bash'] }, plain: { command: ['/probes/probe.bash'] } }),
  },
  'no-shell': { command: command('/awk', ...AWK), entrypoint: { task: { args: [...AWK, ...ARGS] } } },
  python: {
    script: { task: { script: PYTHON_PROBE }, plain: { command: ['/probes/probe.py'] } },
    command: elsewhere(command('python3', '/probes/probe.py')),
  },
};

/** What the tasks and the plain containers of one comparison have in common. */
function settingsOf(image: string, user: keyof typeof USERS) {
  const { securityContext, podSecurity }: Record<string, any> = USERS[user];
  return {
    image: image === 'busybox' ? 'busybox:1.35' : stockImage(image as any),
    securityContext,
    resources: { limits: { memory: MEMORY_LIMIT } },
    envFrom: [{ configMapRef: { name: 'settings' } }],
    volumeMounts: [
      { name: 'board', mountPath: '/board' },
      { name: 'probes', mountPath: '/probes' },
      { name: 'probes', mountPath: '/mounted/one', subPath: 'one' },
      { name: 'scratch', mountPath: '/scratch' },
    ],
    pod: {
      // A task has a token only if it names an account.
      serviceAccountName: 'default',
      securityContext: podSecurity,
      volumes: [
        { name: 'board', persistentVolumeClaim: { claimName: 'board' } },
        { name: 'probes', configMap: { name: 'probes', defaultMode: 0o755 } },
        { name: 'scratch', emptyDir: {} },
      ],
    },
  };
}
type Settings = ReturnType<typeof settingsOf>;

const reportOf = (run: string, probe: string) => join(board.folder, `${run}.${probe}`);
const given = (run: string, name: string) => ({
  name,
  args: ARGS,
  env: [...ENV, { name: 'REPORT', value: `/board/${run}.${name}` }],
});

/** A Job with a container for each probe. */
function startJob(name: string, { pod, ...settings }: Settings, probes: Record<string, Probe>): Promise<void> {
  const containers = Object.entries(probes).map(([probe, { task, plain = task }]) => ({
    ...settings,
    ...given(name, probe),
    ...plain,
  }));
  const template = { spec: { ...pod, restartPolicy: 'Never', containers } };
  return ns.apply({ apiVersion: 'batch/v1', kind: 'Job', metadata: { name }, spec: { backoffLimit: 0, template } });
}

/** How each of its containers ended. */
async function runJob(name: string, settings: Settings, probes: Record<string, Probe>): Promise<Record<string, any>> {
  await startJob(name, settings, probes);
  const hasEnded = ({ status }: any) => ['Succeeded', 'Failed'].includes(status.phase);
  const { status } = await ns.waitForAny('pods', { labelSelector: `job-name=${name}` }, hasEnded);
  return Object.fromEntries(status.containerStatuses.map(({ name, state }: any) => [name, state.terminated]));
}

/** The probes as tasks, one after another. In a shared pod they follow `first`, so that even one has company. */
function specOf(name: string, mode: Mode, defaults: Settings, probes: Record<string, Probe>) {
  const awk = defaults.image === stockImage('no-shell') ? '/awk' : 'awk';
  const first = { name: 'first', command: [awk, 'BEGIN {}'], env: ENV };
  const own = Object.entries(probes).map(([probe, { task }]) => ({ ...given(name, probe), ...task }));
  const tasks = (mode.shared ? [first, ...own] : own).map((task, at) => ({
    ...task,
    files: mode.files,
    trigger: at > 0 ? 'allDone' : undefined,
  }));
  return { ...inLine(mode.way, ...tasks), defaults };
}

function once<T>(make: () => Promise<T>): () => Promise<T> {
  let made: Promise<T> | undefined;
  return () => (made ??= make());
}

describe('as in a plain Job', { concurrency: 6 }, () => {
  before(async () => {
    chmodSync(board.folder, 0o777);
    const configMap = (name: string, data: object) => ({
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { name },
      data,
    });
    const settings = { FROM_MAP: 'from a map', OVERRIDDEN: 'by envFrom', 'map.key': 'dotted' };
    await ns.apply([configMap('probes', PROBE_FILES), configMap('settings', settings)]);
    await loadStockImages('debian', 'no-shell', 'python');
  });

  for (const [image, all] of Object.entries(IMAGES)) {
    for (const user of ['root', 'user'] as const) {
      const settings = settingsOf(image, user);
      const job = `${image}-${user}`;
      const oracle = once(async () => {
        for (const [probe, { exitCode }] of Object.entries(await runJob(job, settings, all)))
          assert.equal(exitCode, 0, await ns.kubectl('logs', `job/${job}`, '-c', probe));
      });

      for (const mode of MODES) {
        test(`what a process finds: ${image}, as ${user} (${mode.name})`, async () => {
          const name = `${job}-${mode.name}`;
          // An image's entrypoint never runs in a shared pod.
          const probes = Object.fromEntries(
            Object.entries(all).filter(([one]) => !mode.shared || one !== 'entrypoint'),
          );
          const [{ status }] = await Promise.all([ns.run(name, specOf(name, mode, settings, probes)), oracle()]);
          assert.equal(status.phase, 'Succeeded', status.message);

          const answers = (run: string) =>
            Object.keys(probes).flatMap((probe) => {
              const context = { shellScript: ['sh', 'bash'].includes(probe), shared: mode.shared };
              return Object.entries(readReport(reportOf(run, probe)))
                .filter(([key]) => !mayDiffer(key, context))
                .map(([key, value]) => [`${probe}: ${key}`, key === 'env REPORT' ? value.replace(run, '') : value]);
            });
          const [found, expected] = [name, job].map((run) => Object.fromEntries(answers(run)));
          const differences = Object.keys({ ...found, ...expected })
            .filter((key) => found[key] !== expected[key])
            .map((key) => `${key} is ${JSON.stringify(found[key])}, not ${JSON.stringify(expected[key])}`);
          assert.ok(differences.length === 0, differences.join('\n'));
          for (const probe of Object.keys(probes)) assert.ok(found[`${probe}: allocated`], `${probe} ran to its end`);
          const pods = new Set(Object.values<any>(status.tasks).map(({ pod }) => pod));
          assert.equal(pods.size, mode.shared ? 1 : Object.keys(probes).length, 'pods used');
        });
      }
    }
  }

  const python = (code: string) => command('python3', '-c', code);
  const ENDINGS = {
    // A launcher could take these two for a command that it cannot start, and for a stop.
    'not-found': shellScript('no-such-program'),
    'code-143': python('raise SystemExit(143)'),
    segfault: python('import ctypes; ctypes.string_at(0)'),
    'no-command': command('/no/such/program'),
    // The runtime makes a working folder that the image lacks.
    'new-folder': elsewhere(shellScript('[ "$(pwd -P)" = /scratch/new ]; exit 255'), '/scratch/new'),
    memory: python('import time; time.sleep(0.5); b"x" * 200_000_000'),
  };
  const asUser = settingsOf('python', 'user');
  const plainEndings = once(() => runJob('endings', asUser, ENDINGS));
  const endings = (states: Record<string, any>) =>
    Object.keys(ENDINGS).map((probe) => `${probe}: ${states[probe].reason} ${states[probe].exitCode}`);

  for (const mode of MODES) {
    test(`exit codes, a crash and a kill for memory (${mode.name})`, async () => {
      const name = `endings-${mode.name}`;
      const spec = specOf(name, mode, asUser, ENDINGS);
      const [{ status }, plain] = await Promise.all([ns.run(name, spec, 'Failed', 240), plainEndings()]);
      assert.deepEqual(endings(status.tasks), endings(plain));
    });
  }

  const STOPS = { command: command('python3', '/probes/stop.py'), script: { task: { script: STOP_PROBE } } };
  /** What the probe noted, once it was ready and `stop` has returned. */
  async function stopped(run: string, stop: () => Promise<unknown>): Promise<string> {
    const report = reportOf(run, 'stop');
    await eventually(() => existsSync(report), 120);
    await stop();
    return readFileSync(report, 'utf8');
  }
  const plainStop = once(async () => {
    await startJob('stop', asUser, { stop: STOPS.command });
    return stopped('stop', () => ns.kubectl('delete', 'pod', '-l', 'job-name=stop'));
  });

  for (const mode of MODES) {
    // Each form meets each sort of pod, and each sort of stop.
    for (const [form, stop] of Object.entries(STOPS)) {
      const how = mode.files === (form === 'script') ? 'cancel' : 'delete';
      test(`what a Python ${form} gets on a ${how} (${mode.name})`, async () => {
        const name = `stop-${form}-${mode.name}`;
        const spec = specOf(name, mode, asUser, { stop });
        const run = await board.start(name, { ...spec, defaults: { ...spec.defaults, disruptionRetries: 0 } });
        const noted = stopped(name, async () => {
          if (how === 'cancel') await run.cli('cancel');
          else await ns.kubectl('delete', 'pod', '-l', `dagjob.dev/run=${name}`, '--wait=false');
          await run.ends(how === 'cancel' ? 'Cancelled' : 'Failed');
          await run.podsEnd();
        });
        const [found, expected] = await Promise.all([noted, plainStop()]);
        assert.equal(found, expected);
      });
    }
  }
});
