// A volume that tasks and tests share. Tasks note there what they really did, and wait there until a test lets them go on.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, before } from 'node:test';
import { dagJob, eventually, KUBECTL, Namespace, output } from '../harness/index.ts';

/** Tasks that are not pure get a pod each under the first, and share one under the second. */
export const MAIN_FUSIONS = ['pod', 'container'];

export const podsFor = (fusion: string, tasks: number) => (fusion === 'container' ? 1 : tasks);

const PRELUDE = `
read -r TOKEN < /proc/sys/kernel/random/uuid
mark() { echo "$1 $DAGJOB_TASK \${DAGJOB_PARTITION:-0} $DAGJOB_ATTEMPT $TOKEN $(date +%s)" >> "/board/$DAGJOB_RUN.log"; }
is_open() { [ -e "/board/$DAGJOB_RUN.\${1:-$DAGJOB_TASK}.open" ]; }
hold() { mark hold; until is_open "$1"; do sleep 0.5; done; }
trap 'mark term; exit 143' TERM
mark start
`;

export interface Mark {
  event: string;
  task: string;
  partition: number;
  attempt: number;
  /** Made up by each process that runs a task. */
  token: string;
  second: number;
}

/** A task that marks its start and end. Its script may `hold` until its gate opens, ask if it `is_open`, and `mark`. */
export function task(name: string, script = '', fields: object = {}): Record<string, any> {
  return { name, script: `. /board/prelude\n${script}\nmark end`, ...fields };
}

/** Makes each task the child of the one before. */
export function chain(...tasks: Record<string, any>[]): Record<string, any>[] {
  return tasks.map((one, at) => (at === 0 ? one : { ...one, dependsOn: [tasks[at - 1].name] }));
}

/** Each task's `Phase` or `Phase/Reason`. */
export function outcomes({ status }: any): Record<string, string> {
  return Object.fromEntries(
    Object.entries<any>(status.tasks ?? {}).map(([name, { phase, reason }]) => [
      name,
      reason ? `${phase}/${reason}` : phase,
    ]),
  );
}

export function trueConditions({ status }: any): string[] {
  return status.conditions.filter((one: any) => one.status === 'True').map(({ type }: any) => type);
}

export class Board {
  readonly ns: Namespace;
  folder = '';

  constructor(topic: string) {
    this.ns = new Namespace(topic);
  }

  async create(): Promise<void> {
    await this.ns.create();
    await this.ns.apply({
      apiVersion: 'v1',
      kind: 'PersistentVolumeClaim',
      metadata: { name: 'board', annotations: { 'volume.kubernetes.io/selected-node': 'node1' } },
      spec: { accessModes: ['ReadWriteMany'], resources: { requests: { storage: '10Mi' } } },
    });
    const volume = await eventually(async () => (await this.ns.get('pvc', 'board')).spec.volumeName);
    this.folder = (await this.ns.get('pv', volume)).spec.local.path;
    writeFileSync(join(this.folder, 'prelude'), PRELUDE);
  }

  /** `spec`, with the board mounted in every task. */
  mounted(spec: Record<string, any>): Record<string, any> {
    const pod = { volumes: [{ name: 'board', persistentVolumeClaim: { claimName: 'board' } }], ...spec.defaults?.pod };
    const volumeMounts = [{ name: 'board', mountPath: '/board' }];
    return { ...spec, defaults: { image: 'busybox:1.35', volumeMounts, ...spec.defaults, pod } };
  }

  async start(name: string, spec: Record<string, any>): Promise<Run> {
    const run = new Run(this, name);
    await run.edit(spec);
    return run;
  }
}

export function useBoard(topic: string): Board {
  const board = new Board(topic);
  before(() => board.create());
  if (!process.env.KEEP) after(() => board.ns.delete());
  return board;
}

export class Run {
  readonly name: string;
  readonly #board: Board;
  #spec: Record<string, any> = {};

  constructor(board: Board, name: string) {
    this.#board = board;
    this.name = name;
  }

  /** Applies the spec with these top-level fields replaced. */
  edit(fields: Record<string, any>): Promise<void> {
    const spec = (this.#spec = { ...this.#spec, ...fields });
    return this.#board.ns.apply(dagJob(this.name, spec.templateRef ? spec : this.#board.mounted(spec)));
  }

  get(): Promise<any> {
    return this.#board.ns.get('dagjob', this.name);
  }

  until(holds: (status: any) => unknown, seconds?: number): Promise<any> {
    const ofRun = Object.assign(({ status }: any) => holds(status), { toString: () => String(holds) });
    return this.#board.ns.waitFor(this.name, ofRun, seconds);
  }

  /** The DagJob, once `kubectl get` gives this reason. */
  shows(reason: string): Promise<any> {
    return this.until(Object.assign((status: any) => status.reason === reason, { toString: () => reason }));
  }

  ends(phase: string, seconds?: number): Promise<any> {
    return this.#board.ns.waitForEnd(this.name, phase, seconds);
  }

  /** A command of the CLI on this run. It must succeed. */
  async cli(command: string, ...args: string[]): Promise<string> {
    const { code, stdout, stderr } = await this.#board.ns.dagjob(command, this.name, ...args);
    if (code !== 0) throw new Error(`dagjob ${command} ${this.name} ended with ${code}:\n${stderr}`);
    return stdout;
  }

  /** Returns once the operator has taken the request up. */
  async retry(...args: string[]): Promise<void> {
    const { requests } = (await this.get()).status.ledger;
    await this.cli('retry', ...args);
    await this.until((status) => status.ledger.requests !== requests);
  }

  open(...gates: string[]): void {
    for (const gate of gates) writeFileSync(join(this.#board.folder, `${this.name}.${gate}.open`), '');
  }

  marks(event?: string, name?: string): Mark[] {
    const path = join(this.#board.folder, `${this.name}.log`);
    const lines = existsSync(path) ? readFileSync(path, 'utf8').split('\n').slice(0, -1) : [];
    return lines
      .map((line) => line.split(' '))
      .map(([event, task, partition, attempt, token, second]) => ({
        event,
        task,
        partition: Number(partition),
        attempt: Number(attempt),
        token,
        second: Number(second),
      }))
      .filter((mark) => mark.event === (event ?? mark.event) && mark.task === (name ?? mark.task));
  }

  /** The tasks that started, in order, as one string. */
  get starts(): string {
    return this.marks('start')
      .map((mark) => mark.task)
      .join(' ');
  }

  async marked(event: string, name: string, times = 1): Promise<void> {
    await eventually(() => this.marks(event, name).length >= times, 120).catch(async () => {
      const seen = await this.#board.ns.describe(await this.get());
      throw new Error(`${name} of ${this.name} did not mark ${event} ${times} times; started: ${this.starts}\n${seen}`);
    });
  }

  /** The task's pod, once the task holds for the given time and status has it running. */
  async holding(name: string, times = 1): Promise<string> {
    await this.marked('hold', name, times);
    const { attempt } = this.marks('hold', name)[times - 1];
    const { status } = await this.until(
      ({ tasks }) => tasks[name].phase === 'Running' && tasks[name].attempts === attempt,
    );
    return status.tasks[name].pod;
  }

  objects(kind: string): Promise<any[]> {
    return this.#board.ns.list(kind, `dagjob.dev/run=${this.name}`);
  }

  async podsEnd(): Promise<void> {
    const hasEnded = ({ status }: any) => ['Succeeded', 'Failed'].includes(status.phase);
    await eventually(async () => (await this.objects('pods')).every(hasEnded), 120);
  }
}

/** Through the Eviction API, as `kubectl drain` does. */
export async function evict({ name: namespace }: Namespace, name: string): Promise<void> {
  const input = JSON.stringify({ apiVersion: 'policy/v1', kind: 'Eviction', metadata: { name, namespace } });
  const path = `/api/v1/namespaces/${namespace}/pods/${name}/eviction`;
  await output(KUBECTL, ['create', '--raw', path, '-f', '-'], { input });
}
