/** A child finds its parent's files at another path, so a symlink must not depend on where they were made. */
import { posix } from 'node:path';
import { type Bytes, filesInvalid, toText } from './entry.ts';

export interface LinkRules {
  /** The attempt's folder, as the task saw it. */
  folder: Bytes;
  /** Nothing under this path is the same in a child. */
  ours: Bytes;
  isBucket: (name: Bytes) => boolean;
}

const isUnder = (path: Bytes, folder: Bytes): boolean => path === folder || path.startsWith(`${folder}/`);
const climbsOut = (path: Bytes): boolean => isUnder(posix.normalize(path), '..');

/** The target that gives a child what the link at `path` gave its parent. Throws if there is none. */
export function portableTarget(path: Bytes, target: Bytes, { folder, ours, isBucket }: LinkRules): Bytes {
  const out = `${folder}/out`;
  const [top = ''] = path.split('/');
  // A shuffle's child gets one bucket, beside those of the parent's other partitions.
  const scope = isBucket(top) ? `${out}/${top}` : out;
  const from = posix.dirname(`${out}/${path}`);
  const absolute = posix.isAbsolute(target);
  if (!absolute && !climbsOut(posix.join(posix.relative(scope, from), target))) return target;

  const resolved = posix.resolve(from, target);
  const refuse = (cause: string): Error => filesInvalid(path, `links to ${JSON.stringify(toText(target))}, ${cause}`);
  if (isUnder(resolved, scope)) return posix.relative(from, resolved) || '.';
  if (isUnder(resolved, out)) throw refuse('which is outside its bucket, and a shuffle passes on each bucket alone');
  if (isUnder(resolved, `${folder}/in`)) throw refuse('which is in $DAGJOB_IN, and a child has its own: copy the file');
  if (!isUnder(resolved, ours)) return absolute ? target : resolved;
  if (absolute) throw refuse('which a child does not have: copy the file');
  // It led nowhere for the parent either, as in many an unpacked archive.
  return target;
}
