import { parseRanges } from '../api/ranges.ts';
import type { StoredInput } from '../protocol/files.ts';
import { Failed } from './failure.ts';
import { keyOf } from './store/keys.ts';

/** One output, or one bucket of it, and the folder under `$DAGJOB_IN` that it goes in. */
export interface Download {
  parent: string;
  partition: number;
  key: string;
  /** The key of the `Output` that it is one of. */
  pattern: string;
  bucket?: number;
  folder: string;
}

/** What the child's partition takes from one parent. */
export function downloadsOf({ parent, layout, outputs }: StoredInput, child: number): Download[] {
  const downloads = outputs.flatMap((output) =>
    parseRanges(output.partitions)
      .filter((partition) => layout !== 'same' || partition === child)
      .map((partition) => ({
        parent,
        partition,
        key: keyOf(output.key, partition),
        pattern: output.key,
        bucket: layout === 'bucket' ? child : undefined,
        folder: layout === 'same' || layout === 'one' ? parent : `${parent}/${partition}`,
      })),
  );
  if (layout === 'one' && downloads.length > 1)
    throw new Failed('StorageFailed', `the order has several outputs for ${parent}`);
  return downloads;
}
