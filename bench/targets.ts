/** The rows of the table: what is compared with what, and what it should come to. */

/** A case, and a figure of its samples. */
export type Figure = { of: string; key: string; unit: string };

export interface Row {
  title: string;
  ours: Figure;
  baseline?: Figure & { title: string };
  /** From the two medians. Default: ours. */
  result?: { unit: string; of: (ours: number, baseline: number, sample: Record<string, number>) => number };
  /** Each round has another input, so only the rounds that both cases had are compared. */
  paired?: boolean;
  target?: ['≥' | '≤' | '<', number];
}

const figure = (of: string, key: string, unit: string): Figure => ({ of, key, unit });
const time = (of: string): Figure => figure(of, 'seconds', 's');
const FASTER = { unit: 'x faster', of: (ours: number, baseline: number): number => baseline / ours };
const RATIO = { unit: 'x', of: (ours: number, baseline: number): number => ours / baseline };

const BASELINES: Record<string, string> = {
  jobs: 'a Job per task',
  pods: 'a pod per task',
  tekton: 'Tekton',
  'tekton-merged': 'Tekton, merged by hand',
  'indexed-job': 'an Indexed Job',
  none: '`none` through S3',
};

const MODES: Record<string, string> = { default: 'default', pure: '`pure` and narrow' };
const inMode = (title: string, mode: string): string => `${title}, ${MODES[mode] ?? `\`${mode}\``}`;

/** How many times faster each mode should be than each baseline. With null, the row is only shown. */
type Factors = Record<string, Record<string, number | null>>;

function race(title: string, shape: string, factors: Factors, paired = false): Row[] {
  return Object.entries(factors).flatMap(([mode, against]) =>
    Object.entries(against).map(([baseline, factor]): Row => ({
      title: inMode(title, mode),
      ours: time(`${shape}/${mode}`),
      baseline: { ...time(`${shape}/${baseline}`), title: BASELINES[baseline]! },
      result: FASTER,
      paired,
      target: factor === null ? undefined : ['≥', factor],
    })),
  );
}

function besideTekton(title: string, shape: string, factors: Record<string, number | null>): Row[] {
  return Object.entries(factors).flatMap(([mode, tekton]) => race(title, shape, { [mode]: { tekton } }));
}

function chainWrites(mode: string, target?: Row['target']): Row {
  const title = `${inMode('Chain of 10', mode)}: API writes`;
  return { title, ours: figure(`chain/${mode}`, 'writes', 'writes'), target };
}

function limit(title: string, ours: Figure, ...target: NonNullable<Row['target']>): Row {
  return { title, ours, target };
}

function ratio(title: string, ours: Figure, baseline: Row['baseline'], ...target: NonNullable<Row['target']>): Row {
  return { title, ours, baseline, result: RATIO, target };
}

function throughput(shape: string, mode: string, factor: number): Row {
  const rate = (of: string): Figure => figure(of, 'perMinute', 'runs/min');
  const baseline = { ...rate(`throughput/${shape}-tekton`), title: 'Tekton' };
  const ours = rate(mode === 'default' ? `throughput/${shape}` : `throughput/${shape}-${mode}`);
  return ratio(inMode(`500 ${shape} of 5 applied together`, mode), ours, baseline, '≥', factor);
}

function huge(title: string, name: string): Row[] {
  const cpu = (of: string): Figure => figure(of, 'cpuMsEach', 'ms');
  return [
    { title: `${title}: time to finish`, ours: time(name) },
    ratio(`${title}: operator CPU for each`, cpu(name), { ...cpu(`${name}-tenth`), title: 'a tenth' }, '≤', 1.5),
    limit(`${title}: slowest start of a small run beside it`, figure(name, 'smallSlowest', 's'), '≤', 1),
  ];
}

function transfer(title: string, name: string): Row[] {
  return [
    ratio(`${title} to S3 and back`, time(name), { ...time(`${name}-rclone`), title: 'rclone' }, '≤', 1.5),
    limit(`${title}: the agent's peak memory`, figure(name, 'agentMib', 'MiB'), '<', 150),
  ];
}

const memory = (of: string, key = 'memoryMib'): Figure => figure(of, key, 'MiB');
const ms = (of: string, key: string): Figure => figure(of, key, 'ms');

export const SECTIONS: Record<string, Row[]> = {
  'Pipelines that pass data': [
    ...besideTekton('Chain of 8 passing files', 'file-chain', { default: 2.7, pure: 5.5, container: 6 }),
    ...besideTekton('Chain of 8 passing results', 'result-chain', { default: 3, container: 7 }),
    ...besideTekton('List → 12 with files → merge → `when`', 'list', { default: 2.2, container: 4.5 }),
    ...besideTekton('Diamond ETL over 4 MiB', 'etl', { default: null, container: null }),
    ...besideTekton('6 mappers → shuffle → 4 reducers → total', 'shuffle', { default: null, container: null }),
  ],
  'Real kubelet': [
    ...race('Chain of 10', 'chain', {
      default: { jobs: 2.7, pods: 1.8, tekton: 2.8 },
      none: { jobs: 2.7, pods: 1.8 },
      container: { tekton: 5.5, 'tekton-merged': 2.2 },
    }),
    chainWrites('default'),
    chainWrites('pure', ['≤', 85]),
    chainWrites('container', ['≤', 85]),
    ratio('Chain of 10 passing results', time('chain/results'), { ...time('chain/default'), title: 'plain' }, '≤', 1.1),
    ...race('1 → 50 → 1', 'fan', { default: { pods: 1, jobs: 1.4, tekton: 2.5 }, container: { tekton: 10 } }),
    ...race('Random graphs of 40', 'random', { default: { tekton: 2.3 }, container: { tekton: 7 } }, true),
    {
      title: 'Chain of 200 no-ops, `container`: each after the first',
      ours: time('no-op/many'),
      baseline: { ...time('no-op/one'), title: 'one task' },
      result: { unit: 'ms', of: (many, one, { tasks }) => (1000 * (many - one)) / (tasks! - 1) },
      target: ['<', 20],
    },
    ...race('1,000 no-op partitions', 'partitions', { container: { 'indexed-job': 50 } }),
    ...race('Three tasks handing on 256 MiB', 'hand-over', { default: { none: null }, pure: { none: 2 } }),
    limit('Agent at rest, in a pod with one task', memory('memory/agent', 'ownPodMib'), '<', 60),
    limit('Agent at rest, in a pod with one task and S3', memory('memory/agent', 's3Mib'), '<', 60),
    limit('Agent at rest, in a shared pod', memory('memory/agent', 'sharedPodMib'), '<', 60),
  ],
  'Simulated nodes': [
    throughput('chains', 'default', 2),
    throughput('chains', 'pure', 5),
    throughput('chains', 'container', 5),
    throughput('diamonds', 'default', 2),
    limit('Exit seen to create sent, 100 runs: p95', ms('delay', 'p95Ms'), '<', 25),
    ...huge('10,000 tasks', 'huge/tasks'),
    ...huge('100,000 partitions', 'huge/partitions'),
    limit('Memory, idle', memory('memory/idle'), '≤', 100),
    limit('Memory, 1,000 live runs', memory('memory/live'), '≤', 300),
    limit('Memory, 500 live pods with agents', memory('memory/links'), '<', 300),
    ratio(
      'Memory over 10,000 runs finished and deleted: last fifth',
      memory('memory/churn', 'lateMib'),
      { ...memory('memory/churn', 'earlyMib'), title: 'second fifth' },
      '≤',
      1.1,
    ),
    limit("Operator's writes in 10 s, idle", figure('memory/idle', 'stillWrites', 'writes'), '≤', 0),
    limit("Operator's writes in 10 s, 1,000 runs waiting", figure('memory/live', 'stillWrites', 'writes'), '≤', 0),
    limit('1,000 schedules: latest of 5 due runs', ms('schedules', 'slowestMs'), '≤', 1000),
    limit('1,000 schedules: requests while none is due', figure('schedules', 'stillRequests', 'requests'), '≤', 0),
  ],
  'Files and tools': [
    ...transfer('1 GiB', 'transfer/large'),
    ...transfer('20,000 files of 4 KiB', 'transfer/small'),
    limit('Planning 10,000 tasks and 50,000 edges', ms('planner', 'dense'), '<', 200),
    { title: 'Planning a chain 10,000 deep', ours: ms('planner', 'deep') },
    ratio('`dagjob --help`', ms('cli', 'help'), { ...ms('cli', 'node'), title: 'bare Node' }, '≤', 1.5),
    limit('`dagjob validate`, 100 tasks', ms('cli', 'validate'), '<', 250),
    limit('`dagjob plan`, 100 tasks', ms('cli', 'plan'), '<', 250),
    limit('Page: a status change', ms('page', 'change'), '≤', 500),
    limit('Page: 1,000 tasks drawn', ms('page', 'folded'), '<', 2000),
    limit('Page: 1,000 tasks drawn and unfolded', ms('page', 'unfolded'), '<', 2000),
  ],
};
