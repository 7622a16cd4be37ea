// The simulator's random graphs on the real cluster, under every fusion and on both stores, against its interpreter.
// Each is edited in mid-run, and its tasks note on a volume what they really did.
// DIFFERENTIAL_SEEDS=3,4,5 picks other graphs.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { type Expectation, interpret } from '../simulation/interpreter.ts';
import { behaviourOf, randomSpec, withBehaviour } from '../simulation/scenario.ts';
import { Timeline } from '../simulation/timeline.ts';
import { useBoard } from './scenes/board.ts';
import { fullStatus, FUSIONS } from './scenes/data.ts';

const board = useBoard('differential');
const { ns } = board;
const SEEDS = (process.env.DIFFERENTIAL_SEEDS ?? '1,2').split(',').map(Number);

/** The interpreter's `valueOf`: a digest of all that the task was given. An attempt that fails leaves a wrong one. */
const SCRIPT = String.raw`
. /board/prelude
[ -z "$HELD" ] || hold
quoted() { if [ -n "$1" ]; then printf '"%s"' "$(printf %s "$1" | sed 's/"/\\"/g')"; else printf null; fi; }
leave() {
  echo "$1" > "$DAGJOB_RESULT"
  [ -n "$DAGJOB_OUT" ] || return 0
  folders=.
  [ -z "$DAGJOB_BUCKETS" ] || folders=$(seq 0 $((DAGJOB_BUCKETS - 1)))
  for folder in $folders; do mkdir -p "$DAGJOB_OUT/$folder"; echo "$1" >> "$DAGJOB_OUT/$folder/value"; done
}
case "$BEHAVIOUR $DAGJOB_ATTEMPT $((DAGJOB_PARTITION % 2))" in
  'fail '* | 'fail-odd '*' 1' | 'flaky 1 '*) leave wrong; exit 1 ;;
esac
files=
for parent in $(ls "$DAGJOB_IN" 2> /dev/null); do
  values=$(find "$DAGJOB_IN/$parent/" -type f | sort | xargs -r cat | uniq | xargs | tr ' ' ,)
  files="$files,[\"$parent\",\"$values\"]"
done
given=$(printf '["%s","%s",%s,[%s,%s],[%s]]' "$DAGJOB_TASK" "$VERSION" "$DAGJOB_PARTITION" \
  "$(quoted "$DAGJOB_ITEM")" "$(quoted "$READ")" "$(echo "$files" | cut -c 2-)")
echo "$given"
leave "$(printf %s "$given" | md5sum | cut -c 1-8)"
mark "done-$VERSION"
`;

/** Less what needs a person, a long wait or a stage of its own. */
function realTask(task: any, time: Timeline): any {
  const slow = ['hang', 'unstartable'].includes(behaviourOf(task));
  const { approval: _a, cache: _b, concurrency: _c, fusion: _d, ...rest } = slow ? withBehaviour(task, 'fail') : task;
  return { ...rest, image: undefined, script: SCRIPT, pure: time.chance(0.4) };
}

const unitsOf = ({ tasks }: Expectation, name: string) => tasks.get(name)!.units ?? [];
const ran = (graph: Expectation, name: string) => unitsOf(graph, name).some(({ value }) => value);
const failed = (graph: Expectation, name: string) => unitsOf(graph, name).some(({ phase }) => phase === 'Failed');

function ancestorsOf(spec: any, name: string): string[] {
  return spec.edges.flatMap(({ from, to }: any) => (to === name ? [from, ...ancestorsOf(spec, from)] : []));
}

/**
 * Most random graphs end early. This asks for a failure, a retry that succeeds, and files that are taken both from a
 * pure parent across a narrow edge and from a parent that is not pure.
 */
function isTelling(graph: Expectation): boolean {
  const { spec } = graph;
  const taken = spec.edges
    .filter(({ from, to }: any) => ran(graph, from) && ran(graph, to))
    .map(({ from, type }: any) => ({ ...spec.tasks.find(({ name }: any) => name === from), type }))
    .filter(({ files }: any) => files);
  return (
    taken.some(({ type, pure }: any) => pure && type === 'narrow') &&
    taken.some(({ type, pure }: any) => !pure && type !== 'narrow') &&
    [...graph.tasks.keys()].flatMap((name) => unitsOf(graph, name)).length <= 12 &&
    spec.tasks.some(({ name }: any) => failed(graph, name)) &&
    spec.tasks.some((task: any) => behaviourOf(task) === 'flaky' && ran(graph, task.name)) &&
    spec.tasks.some(({ when, trigger }: any) => when ?? trigger)
  );
}

/**
 * The edge at which to edit: `from` is held while it runs, with ancestors that have ended, and `to` waits for it.
 * An edit also runs failed tasks and their descendants again, so none of those may have succeeded by then.
 */
function edgeToEdit(graph: Expectation): { from: string; to: string } | undefined {
  const { spec } = graph;
  const lineages = spec.tasks
    .filter(({ name }: any) => ran(graph, name))
    .map(({ name }: any) => ancestorsOf(spec, name));
  const afterFailure = lineages.filter((ancestors: string[]) => ancestors.some((name) => failed(graph, name)));
  return spec.edges.find(
    ({ from, to }: any) =>
      ran(graph, from) &&
      ran(graph, to) &&
      unitsOf(graph, from).every(({ value }) => value) &&
      ancestorsOf(spec, from).some((name) => ran(graph, name)) &&
      afterFailure.every((ancestors: string[]) => ancestors.includes(from)),
  );
}

function graphOf(seed: number): Expectation {
  for (const time = new Timeline(seed); ;) {
    const { parameters, tasks, edges, parallelism, finally: last } = randomSpec(time);
    const real = (all?: any[]) => all?.map((task) => realTask(task, time));
    const graph = interpret({ parameters, parallelism, edges, tasks: real(tasks), finally: real(last) });
    if (isTelling(graph) && edgeToEdit(graph)) return graph;
  }
}

/** A task's phase, and the phase and result of each partition that ran. */
function summary(phase: string, units: { phase: string; value?: string; result?: string }[]): string {
  const ran = units.flatMap((unit, at) =>
    unit.phase === 'Skipped' ? [] : [`${at}:${unit.phase}:${unit.value ?? unit.result ?? ''}`],
  );
  return [phase, ...ran].join(' ');
}

describe('differential', { concurrency: 6 }, () => {
  for (const seed of SEEDS) {
    const graph = graphOf(seed);
    const { spec, phase, tasks } = graph;
    const expected = Object.fromEntries(
      [...tasks].map(([name, task]) => [name, summary(task.phase, task.units ?? [])]),
    );
    const { from: held, to: waiting } = edgeToEdit(graph)!;
    const holding = (task: any) =>
      task.name === held ? { ...task, env: [...task.env, { name: 'HELD', value: 'yes' }] } : task;
    // The interpreter has version 1 of every task. These start as version 0.
    const edited = seed % 2 === 0 ? [held, waiting] : [waiting];
    const older = (task: any) =>
      edited.includes(task.name) ? { ...task, env: task.env.with(1, { name: 'VERSION', value: '0' }) } : task;

    for (const [at, fusion] of FUSIONS.entries()) {
      const store = (seed + at) % 2 === 0 ? 'volume' : 's3';
      test(`seed ${seed}, fusion: ${fusion}, on ${store}`, async () => {
        const storage = store === 's3' ? await ns.s3Storage() : undefined;
        const first = { ...spec, fusion, storage, tasks: spec.tasks.map(older).map(holding) };
        const run = await board.start(`seed-${seed}-${fusion}`, first);
        await run.marked('hold', held);
        await run.edit({ tasks: spec.tasks.map(holding) });
        await run.until(() => true);
        run.open(held);
        await run.ends(phase, 400);

        const found = Object.entries<any>((await fullStatus(ns, run.name)).tasks).map(([task, status]) => [
          task,
          summary(status.phase, status.byPartition ?? [status]),
        ]);
        assert.deepEqual(Object.fromEntries(found), expected);
        assert.deepEqual(run.marks('done-0', waiting), [], 'a task ran as it was before the edit');
        for (const { name, pure } of [...spec.tasks, ...(spec.finally ?? [])]) {
          const done = run.marks('done-1', name).map(({ partition }) => partition);
          assert.deepEqual(
            (pure ? [...new Set(done)] : done).sort((a, b) => a - b),
            unitsOf(graph, name).flatMap(({ value }, partition) => (value ? [partition] : [])),
            `the partitions of ${name} that ran to success`,
          );
        }
      });
    }
  }
});
