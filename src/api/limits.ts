export const LIMITS = {
  tasks: 10_000,
  edges: 50_000,
  partitions: 100_000,
  /** Of all a run's tasks together. The operator holds a record of each. */
  runPartitions: 500_000,
  /** A spec as JSON. The rest of etcd's 1.5 MiB is for metadata and status. */
  specBytes: 1280 * 1024,
  /** A termination message holds 4096 bytes and is cut silently, so only a shorter one is known to be whole. */
  defaultResultBytes: 4095,
  resultBytes: 1024 * 1024,
  /** All results that one run keeps. */
  runResultBytes: 32 * 1024 * 1024,
  /** Linux's limit for `NAME=value` and its final zero byte. */
  variableBytes: 128 * 1024,
  /** A task's script and config together, and likewise its inputs. */
  taskBytes: 512 * 1024,
  /** Levels of maps and lists in a spec, `config` and `parameters` included. */
  nesting: 64,
  /** What tasks inherit from `defaults` and `presets`, counted once for each task. */
  inheritedBytes: 32 * 1024 * 1024,
  /** Expressions and the tasks that they name, counted once for each task that has or inherits them. */
  expressions: 200_000,
} as const;
