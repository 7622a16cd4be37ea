import { lstatSync } from 'node:fs';
import type { Commit } from '../../protocol/files.ts';
import { type Bytes, filesInvalid } from './entry.ts';
import type { Folder } from './folder.ts';

export function isBucketOf({ buckets = 0 }: Pick<Commit, 'buckets'>): (name: Bytes) => boolean {
  return (name) => /^(0|[1-9]\d*)$/.test(name) && Number(name) < buckets;
}

/** The names at the top of an output: the buckets that were written, and everything else. */
export function sortIntoBuckets(
  root: Folder,
  { buckets, onlyBuckets }: Omit<Commit, 'key'>,
): { written: Bytes[]; rest: Bytes[] } {
  const isBucket = isBucketOf({ buckets });
  const { written = [], rest = [] } = Object.groupBy(root.names(), (name) => (isBucket(name) ? 'written' : 'rest'));
  const notFolder = written.find((name) => !lstatSync(root.at(name)).isDirectory());
  if (notFolder !== undefined) throw filesInvalid(notFolder, 'is named as a bucket, and must be a folder');
  if (onlyBuckets && rest[0] !== undefined) {
    const allowed = buckets ? `the folders 0 to ${buckets - 1}` : 'buckets, and there are none';
    throw filesInvalid(rest[0], `would be lost: a shuffle passes on only ${allowed}`);
  }
  return { written, rest };
}
