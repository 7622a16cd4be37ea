import { digest } from './digest.ts';

/** What tells one run from another. */
export interface RunIdentity {
  name: string;
  namespace: string;
  uid: string;
}

function slug(text: string, length: number): string {
  return text
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, '-')
    .slice(0, length)
    .replace(/^-|-$/g, '');
}

/** At most 57 characters, which leaves an Indexed Job room for its index. The same units in the same submission give the same name. */
export function jobName(run: RunIdentity, stage: string, partitions: string, life: number, submission: number): string {
  return `${slug(run.name, 22)}-${slug(stage, 18)}-${digest([run.uid, stage, partitions, life], 6)}-${submission.toString(36)}`;
}

/** The name of something that a run has one of for each `kind` and `content`. */
export function ownedName(run: RunIdentity, kind: string, content = ''): string {
  return `${slug(run.name, 32)}-${kind}-${digest([run.uid, content], 12)}`;
}

/** A task's own name, if a container may have it. */
export function containerName(task: string): string {
  return /^(?!dagjob-)[a-z0-9-]+$/.test(task) ? task : `${slug(task, 54)}-${digest(task, 8)}`;
}

export function labelValue(text: string): string {
  return text.slice(0, 63).replace(/[^A-Za-z0-9]+$/, '');
}

export function runPrefix(run: RunIdentity): string {
  return `runs/${run.namespace}/${run.uid}/`;
}

export function cacheEntryName(key: string): string {
  return `dagjob-cache-${key}`;
}
