/** The shapes that are run, apart from what runs them. */
import { hash } from 'node:crypto';

/** Parents before children. */
export type Graph = { name: string; dependsOn?: string[]; partitions?: number }[];

export function range(length: number): number[] {
  return Array.from({ length }, (_, at) => at);
}

function graph(length: number, parentsOf: (at: number) => number[]): Graph {
  const name = (at: number): string => `t${at}`;
  return range(length).map((at) => {
    const parents = [...new Set(parentsOf(at))].filter((parent) => parent >= 0);
    return { name: name(at), dependsOn: parents.length > 0 ? parents.map(name) : undefined };
  });
}

export function chain(length: number): Graph {
  return graph(length, (at) => [at - 1]);
}

export function fan(partitions: number): Graph {
  return chain(3).map((task, at) => (at === 1 ? { ...task, partitions } : task));
}

/** 1 → 3 → 1. */
export function diamond(): Graph {
  return graph(5, (at) => (at === 4 ? [1, 2, 3] : at > 0 ? [0] : []));
}

/** Each task has up to three parents among the twelve before it. Forty tasks come out about eleven deep. */
export function randomGraph(length: number, seed: number): Graph {
  return graph(length, (at) => {
    const [count, ...distances] = hash('sha256', `${seed}/${at}`, 'buffer');
    return distances.slice(0, 1 + (count! % 3)).map((distance) => at - 1 - (distance % 12));
  });
}

/** Each task depends on the `parents` before it. */
export function braid(length: number, parents: number): Graph {
  return graph(length, (at) => range(parents).map((distance) => at - 1 - distance));
}

/** Ten layers of `width` chains of ten. Each chain waits for two in the layer above. */
export function lattice(width: number): Graph {
  return graph(width * 100, (at) => {
    if (at % 10 > 0) return [at - 1];
    const [layer, column] = [Math.floor(at / 10 / width), (at / 10) % width];
    return [column, (column + 1) % width].map((above) => ((layer - 1) * width + above) * 10 + 9);
  });
}

export type Edge = { from: string; to: string; type: string };

/** Makes narrow each edge to the only child of its only parent, so that the chains in a graph can share pods. */
export function narrowed(tasks: Graph): { tasks: Graph; edges: Edge[] } {
  const children = Map.groupBy(
    tasks.flatMap(({ dependsOn = [] }) => dependsOn),
    (parent) => parent,
  );
  const inChain = ({ dependsOn }: Graph[number]): boolean =>
    dependsOn?.length === 1 && children.get(dependsOn[0]!)!.length === 1;
  return {
    tasks: tasks.map((task) => (inChain(task) ? { ...task, dependsOn: undefined } : task)),
    edges: tasks.filter(inChain).map(({ name, dependsOn }) => ({ from: dependsOn![0]!, to: name, type: 'narrow' })),
  };
}

/** A task for each partition, for engines that have none. */
export function unrolled(tasks: Graph): Graph {
  const names = new Map(
    tasks.map(({ name, partitions }) => [name, partitions ? range(partitions).map((at) => `${name}-${at}`) : [name]]),
  );
  return tasks.flatMap((task) => {
    const dependsOn = task.dependsOn?.flatMap((parent) => names.get(parent)!);
    return names.get(task.name)!.map((name) => ({ name, dependsOn }));
  });
}
