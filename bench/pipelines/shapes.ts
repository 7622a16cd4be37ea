/** The pipelines that pass data. Each answer is worked out here, apart from the scripts. */
import { chain, range } from '../graphs.ts';
import type { Pipeline, PipelineTask } from './pipeline.ts';

const script = (...lines: string[]): string => ['sleep 0.3', ...lines].join('\n');
/** With no final newline, which Tekton would keep and DagJob would drop. */
const result = (word: string): string => `printf %s "${word}" > "$DAGJOB_RESULT"`;
const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);

/** Each task adds its name to its parent's file. */
export function fileChain(length: number): Pipeline {
  const tasks = chain(length).map((task, at): PipelineTask => {
    const before = task.dependsOn ? `$(cat "$DAGJOB_IN/${task.dependsOn[0]}/names") ` : '';
    const names = before + task.name;
    if (at === length - 1) return { ...task, script: script(result(names)) };
    return { ...task, files: true, script: script(`echo "${names}" > "$DAGJOB_OUT/names"`) };
  });
  return { tasks, answer: tasks.map(({ name }) => name).join(' ') };
}

/** Each task adds one to its parent's result. */
export function resultChain(length: number): Pipeline {
  const count = script(result('$((${INPUT:-0} + 1))'));
  return {
    tasks: chain(length).map((task) => ({ ...task, input: task.dependsOn?.[0], script: count })),
    answer: `${length}`,
  };
}

/** A list, a file for each of its items, their sum, and a report if that is not 0. */
export function listFanOut(length: number): Pipeline {
  const items = range(length).map((at) => at + 1);
  const tasks: PipelineTask[] = [
    { name: 'list', script: script(`printf %s '${JSON.stringify(items.map(String))}' > "$DAGJOB_RESULT"`) },
    {
      name: 'square',
      dependsOn: ['list'],
      forEach: 'list',
      files: true,
      script: script('echo $((DAGJOB_ITEM * DAGJOB_ITEM)) > "$DAGJOB_OUT/square"'),
    },
    {
      name: 'merge',
      dependsOn: ['square'],
      script: script(result(`$(awk '{ sum += $1 } END { print sum }' "$DAGJOB_IN"/square/*/square)`)),
    },
    {
      name: 'report',
      dependsOn: ['merge'],
      input: 'merge',
      unless: { task: 'merge', is: '0' },
      script: script(result('total $INPUT')),
    },
  ];
  return { tasks, answer: `total ${sum(items.map((item) => item ** 2))}` };
}

/** A diamond over orders of about 200 bytes each: one branch drops the empty ones, and one adds them up by region. */
export function etl(orders: number): Pipeline {
  const source = '"$DAGJOB_IN/extract/orders.csv"';
  const tasks: PipelineTask[] = [
    {
      name: 'extract',
      files: true,
      script: script(
        `seq ${orders} | awk '{ printf "%d,%d,%d,%0200d\\n", $1, $1 % 3, $1 % 97, $1 }' > "$DAGJOB_OUT/orders.csv"`,
      ),
    },
    {
      name: 'clean',
      dependsOn: ['extract'],
      files: true,
      script: script(`awk -F, '$3 > 0' ${source} > "$DAGJOB_OUT/orders.csv"`),
    },
    {
      name: 'totals',
      dependsOn: ['extract'],
      files: true,
      script: script(
        `awk -F, '{ sum[$2] += $3 } END { print sum[0] + 0, sum[1] + 0, sum[2] + 0 }' ${source} > "$DAGJOB_OUT/totals"`,
      ),
    },
    {
      name: 'load',
      dependsOn: ['clean', 'totals'],
      script: script(result('$(wc -l < "$DAGJOB_IN/clean/orders.csv") orders: $(cat "$DAGJOB_IN/totals/totals")')),
    },
  ];
  const ids = range(orders).map((at) => at + 1);
  const totals = range(3).map((region) => sum(ids.filter((id) => id % 3 === region).map((id) => id % 97)));
  return { tasks, answer: `${ids.filter((id) => id % 97 > 0).length} orders: ${totals.join(' ')}` };
}

/** Mappers sort keys into buckets, and reducers count each key. A key that reached two reducers would count twice. */
export function mapReduce(mappers: number, reducers: number): Pipeline {
  const [keysEach, modulus] = [5000, 1009];
  const tasks: PipelineTask[] = [
    {
      name: 'map',
      partitions: mappers,
      files: true,
      script: script(
        'cd "$DAGJOB_OUT"',
        `mkdir -p ${range(reducers).join(' ')}`,
        `seq ${keysEach} | awk -v mapper="$DAGJOB_PARTITION" '{`,
        `  key = ($1 * $1 + mapper) % ${modulus}`,
        `  print key > (key % ${reducers} "/keys")`,
        `}'`,
      ),
    },
    {
      name: 'reduce',
      dependsOn: ['map'],
      partitions: reducers,
      shuffle: true,
      files: true,
      script: script('sort "$DAGJOB_IN"/map/*/"${BUCKET:-}"/keys | uniq -c > "$DAGJOB_OUT/counts"'),
    },
    {
      name: 'total',
      dependsOn: ['reduce'],
      script: script(result(`$(awk '{ sum += $1 * $2 } END { print NR, sum }' "$DAGJOB_IN"/reduce/*/counts)`)),
    },
  ];
  const keys = range(mappers).flatMap((mapper) => range(keysEach).map((at) => ((at + 1) ** 2 + mapper) % modulus));
  return { tasks, answer: `${new Set(keys).size} ${sum(keys)}` };
}
