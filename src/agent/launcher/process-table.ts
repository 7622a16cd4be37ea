import type { ProcessInfo } from '../attempt/processes.ts';

export interface ProcessTable {
  children: Map<number, ProcessInfo[]>;
  /** Those that ended while the table was read. Each may have left a child that is not in it. */
  vanished: number[];
}

/** A name is up to 15 bytes of anything, so it is matched greedily: no `)` follows its own. */
const ROW = /^(\d+) \([^]{0,15}\) \S (\d+) (\d+) /gm;

/** From the start of each `/proc/PID/stat`, and the complaints about those that could not be opened. */
export function parseProcessTable(text: string): ProcessTable {
  const rows = Array.from(text.matchAll(ROW), ([, pid, parent, group]) => ({
    pid: Number(pid),
    parent: Number(parent),
    group: Number(group),
  }));
  return {
    children: Map.groupBy(rows, ({ parent }) => parent),
    vanished: Array.from(text.matchAll(/\/proc\/(\d+)\/stat/g), ([, pid]) => Number(pid)),
  };
}

export function descendants({ children }: ProcessTable, root: number): ProcessInfo[] {
  const found = new Map<number, ProcessInfo>();
  const parents = [root];
  for (const parent of parents) {
    for (const child of children.get(parent) ?? []) {
      if (child.pid === root || found.has(child.pid)) continue;
      found.set(child.pid, child);
      parents.push(child.pid);
    }
  }
  return [...found.values()];
}
