/** The names and owners of the objects that belong to a run. */
import { digest } from './digest.ts';
import { API_VERSION, LABELS } from './names.ts';
import type { OwnerReference } from './objects.ts';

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

/** At most 57 characters, which leaves an Indexed Job room for its index. `number` counts the Jobs of one ledger epoch. */
export function jobName(run: RunIdentity, stage: string, epoch: number, number: number): string {
  return `${slug(run.name, 22)}-${slug(stage, 18)}-${digest([run.uid, epoch], 6)}-${number.toString(36)}`;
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

export interface OwnedMetadata {
  name: string;
  labels: Record<string, string>;
  ownerReferences: OwnerReference[];
}

/** For anything that is deleted with the run. None of the DagJob's own labels, which GitOps tools track by, are copied. */
export function ownedMetadata(run: RunIdentity, name: string): OwnedMetadata {
  return {
    name,
    labels: { [LABELS.runUid]: run.uid, [LABELS.run]: labelValue(run.name) },
    ownerReferences: [{ apiVersion: API_VERSION, kind: 'DagJob', name: run.name, uid: run.uid, controller: true }],
  };
}
