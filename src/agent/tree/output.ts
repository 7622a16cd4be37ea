/** The tree that a task left in `$DAGJOB_OUT`, as a child is to get it. */
import type { Commit } from '../../protocol/files.ts';
import { isBucketOf, sortIntoBuckets } from './buckets.ts';
import { type Bytes, type Entry, toBytes } from './entry.ts';
import type { Folder } from './folder.ts';
import { portableTarget } from './links.ts';
import { share, walk } from './walk.ts';

export interface OutputPlace {
  /** The attempt's folder, as the task sees it. */
  folder: string;
  /** Holds all that DagJob mounts in the task's container. */
  ours: string;
}

export interface Output {
  /** The names at its top. */
  buckets: Bytes[];
  rest: Bytes[];
  /** A bound on the size of its archives. */
  mostBytes: number;
  /** Its modes and links on disk are already those that a child gets from a store. */
  asStored: boolean;
  entries(names?: Bytes[]): Generator<Entry>;
}

/** Throws `FilesInvalid` if the tree cannot be passed on. */
export function checkOutput(root: Folder, place: OutputPlace, shuffle: Omit<Commit, 'key'>): Output {
  const rules = { folder: toBytes(place.folder), ours: toBytes(place.ours), isBucket: isBucketOf(shuffle) };
  const { mostBytes, modesSet, links } = share(root);
  const { written, rest } = sortIntoBuckets(root, shuffle);
  const changed = links.filter(({ path, target }) => portableTarget(path, target, rules) !== target);
  return {
    buckets: written,
    rest,
    mostBytes,
    asStored: modesSet && changed.length === 0,
    *entries(names) {
      for (const entry of walk(root, names))
        yield entry.type === 'symlink' ? { ...entry, target: portableTarget(entry.path, entry.target, rules) } : entry;
    },
  };
}
