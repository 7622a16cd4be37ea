/** Where files are kept, and which of them an attempt takes and leaves. */

/** S3 credentials come from the agent container's environment. */
export type StoreAddress =
  | { kind: 'volume'; root: string }
  | { kind: 's3'; bucket: string; prefix?: string; endpoint?: string; region?: string };

/** Some partitions' committed files. Each is at `key`, with `{}` replaced by its number. */
export interface Output {
  key: string;
  /** Ranges. */
  partitions: string;
}

/** One parent's committed files, for `$DAGJOB_IN/PARENT`. That folder is made even if there are no outputs. */
export interface StoredInput {
  parent: string;
  /**
   * `same`: the output of the child's own partition, directly in the folder. `one`: the only output, likewise.
   * `each`: output I in `I/`. `bucket`: the child's bucket of output I in `I/`.
   */
  layout: 'same' | 'one' | 'each' | 'bucket';
  outputs: Output[];
}

/** The files that an earlier attempt kept on this pod's disk, for `$DAGJOB_IN/PARENT`. */
export interface LocalInput {
  parent: string;
  /** The id of that attempt. */
  key: string;
  /** No other task takes them, so they are moved and not copied. */
  move: boolean;
}

export interface Commit {
  /** `{}` stands for the partition. No two attempts have the same key. */
  key: string;
  /** Set before a shuffle: the folders `0` to `buckets - 1` can then be fetched one at a time, and all together. */
  buckets?: number;
  /** Only shuffles take these files, so anything outside a bucket would be lost and is `FilesInvalid`. */
  onlyBuckets?: boolean;
}

/** What becomes of `$DAGJOB_OUT`. With `digest`, the outcome has a digest of its names, contents and execute bits. */
export type Destination = ({ kind: 'store' } & Commit & { digest?: boolean }) | { kind: 'local'; digest?: boolean };

/** Files that an attempt was told to take, and that are gone or damaged. `key` is that of the `Output` or `LocalInput`. */
export interface MissingFiles extends Output {
  parent: string;
}

/** `agent export ORDER`, the order as JSON text: writes these files as one tar archive. */
export interface ExportOrder {
  store: StoreAddress;
  inputs: StoredInput[];
}

/** `agent clean ORDER`, the order as JSON text: deletes every key under a prefix. */
export interface CleanOrder {
  store: StoreAddress;
  prefix: string;
}
