import { lstatSync } from 'node:fs';
import type { Commit } from '../../protocol/work.ts';
import { type Bytes, filesInvalid } from './entry.ts';
import type { Folder } from './folder.ts';

/** The names at the top of an output: the buckets that were written, and everything else. */
export function sortIntoBuckets(root: Folder, { buckets, onlyBuckets }: Commit): { written: Bytes[]; rest: Bytes[] } {
  const isBucket = (name: Bytes): boolean => /^(0|[1-9]\d*)$/.test(name) && Number(name) < (buckets ?? 0);
  const { written = [], rest = [] } = Object.groupBy(root.names(), (name) => (isBucket(name) ? 'written' : 'rest'));
  const notFolder = written.find((name) => !lstatSync(root.at(name)).isDirectory());
  if (notFolder !== undefined) throw filesInvalid(notFolder, 'is named as a bucket, and must be a folder');
  if (onlyBuckets && rest[0] !== undefined) {
    const allowed = buckets ? `the folders 0 to ${buckets - 1}` : 'buckets, and there are none';
    throw filesInvalid(rest[0], `would be lost: a shuffle passes on only ${allowed}`);
  }
  return { written, rest };
}
