import { parseRanges } from '../api/ranges.ts';
import type { Source } from '../protocol/work.ts';
import { Failed } from './failure.ts';
import { keyOf } from './store/keys.ts';

/** One output, or one bucket of it, and the folder under `$DAGJOB_IN` that it goes in. */
export interface Download {
  parent: string;
  partition: number;
  key: string;
  bucket?: number;
  folder: string;
}

/** What the child's partition takes from one parent. */
export function downloadsOf({ parent, layout, outputs }: Source, child: number): Download[] {
  const downloads = outputs.flatMap((output) =>
    parseRanges(output.partitions)
      .filter((partition) => layout !== 'same' || partition === child)
      .map((partition) => ({
        parent,
        partition,
        key: keyOf(output.key, partition),
        bucket: layout === 'bucket' ? child : undefined,
        folder: layout === 'same' || layout === 'one' ? parent : `${parent}/${partition}`,
      })),
  );
  if (layout === 'one' && downloads.length > 1)
    throw new Failed('StorageFailed', `the order has several outputs for ${parent}`);
  return downloads;
}
