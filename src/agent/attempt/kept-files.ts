import { renameSync } from 'node:fs';
import type { LocalInput } from '../../protocol/files.ts';
import { codeOf, Failed } from '../failure.ts';
import { modeOf } from '../tree/entry.ts';
import type { Folder } from '../tree/folder.ts';
import type { Output } from '../tree/output.ts';
import { walk } from '../tree/walk.ts';
import { writeTree } from '../tree/write.ts';

/** `idle` resolves when the copies that were asked for so far are made. */
interface Kept {
  name: string;
  idle: Promise<unknown>;
}

/** Outputs that stay on the pod's disk, by their attempts' ids. A child gets what it would have got from a store. */
export class KeptFiles {
  readonly #root: Folder;
  readonly #kept = new Map<string, Kept>();
  #count = 0;

  constructor(root: Folder) {
    this.#root = root;
  }

  /** Takes over `out` of an attempt's folder. With no output, an empty tree is kept. */
  async keep(id: string, attempt: Folder, output: Output | undefined): Promise<void> {
    const name = `${this.#count++}`;
    try {
      if (output?.asStored) renameSync(attempt.at('out'), this.#root.at(name));
      else {
        using copy = this.#root.enter(name, modeOf(true));
        if (output) await writeTree(copy, output.entries());
      }
    } catch (error) {
      this.#root.discard(name);
      throw error;
    }
    this.#kept.set(id, { name, idle: Promise.resolve() });
  }

  /** Fills `$DAGJOB_IN`. If any of the inputs is missing, the others stay where they are. */
  async deliver(wanted: LocalInput[], partition: number, inputs: Folder): Promise<void> {
    const lost = wanted.filter(({ key }) => !this.#has(key));
    if (lost[0]) {
      const missing = lost.map(({ parent, key }) => ({ parent, key, partitions: `${partition}` }));
      const message = `the output of ${lost[0].parent}, partition ${partition}, is lost: it is not on the pod's disk`;
      throw new Failed('FilesLost', message, missing);
    }
    const deliveries = wanted.map(({ parent, key, move }) =>
      this.#inTurn(key, move, async (name) => {
        if (move) return renameSync(this.#root.at(name), inputs.at(parent));
        using from = this.#root.enter(name);
        using to = inputs.enter(parent, modeOf(true));
        await writeTree(to, walk(from));
      }),
    );
    // The caller closes `inputs`, so all must be over before any failure is thrown.
    await Promise.allSettled(deliveries);
    await Promise.all(deliveries);
  }

  discard(id: string): void {
    if (this.#kept.has(id)) void this.#inTurn(id, true, (name) => void this.#root.discard(name));
  }

  /** Tasks can reach the folder, and delete it. */
  #has(id: string): boolean {
    const name = this.#kept.get(id)?.name;
    try {
      using folder = name === undefined ? undefined : this.#root.find(name);
      return folder !== undefined;
    } catch (error) {
      if (codeOf(error) === 'ENOTDIR') return false;
      throw error;
    }
  }

  /** A tree is not moved or deleted while it is being copied. */
  #inTurn(id: string, last: boolean, use: (name: string) => void | Promise<void>): Promise<void> {
    const kept = this.#kept.get(id)!;
    if (last) this.#kept.delete(id);
    const used = kept.idle.then(() => use(kept.name));
    kept.idle = used.catch(() => undefined);
    return used;
  }
}
