/** A DagJob cut down to what the operator keeps of it between reads. */
import { ANNOTATIONS, APPROVAL_PREFIX, FILES_FINALIZER, GROUP, LABELS } from '../../api/names.ts';
import type { DagJob } from '../../api/objects.ts';
import { requestsDigest } from '../../api/requests.ts';
import type { RunSummary } from '../../api/run-summary.ts';
import type { DagJobSpec } from '../../api/spec.ts';
import type { RunRequest } from '../../engine/run.ts';

export interface RunSnapshot {
  request: RunRequest;
  summary: RunSummary;
  version: bigint;
  generation: number;
  /** Dropped once the run is settled. */
  spec?: DagJobSpec;
  annotationBytes: number;
  revision: number;
  /** It has ended, and status answers to its spec and its annotations. */
  settled: boolean;
  expiresAt?: number;
  holdsFiles: boolean;
  scheduleUid?: string;
}

function only(entries: Record<string, string> | undefined, keep: (name: string) => boolean): Record<string, string> {
  return Object.fromEntries(Object.entries(entries ?? {}).filter(([name]) => keep(name)));
}

export function snapshotOf({ metadata, spec, status = {} }: DagJob, before?: RunSnapshot): RunSnapshot {
  const { name, namespace, uid, generation = 0, creationTimestamp } = metadata;
  const request: RunRequest = {
    name,
    namespace,
    uid,
    createdAt: Date.parse(creationTimestamp),
    labels: only(metadata.labels, (label) => label === LABELS.shard || label === LABELS.kueueQueue),
    annotations: only(metadata.annotations, (key) => key.startsWith(`${GROUP}/`) || key.startsWith(APPROVAL_PREFIX)),
    suspend: spec?.suspend === true,
    cancel: spec?.cancel === true,
  };
  const { phase, finishedAt, ledger } = status;
  const settled =
    finishedAt !== undefined &&
    !status.errors &&
    status.observedGeneration === generation &&
    ledger?.requests === requestsDigest(request.annotations);
  const scheduledAt = request.annotations[ANNOTATIONS.scheduledAt];
  return {
    request,
    summary: {
      name,
      namespace,
      uid,
      createdAt: creationTimestamp,
      scheduledAt,
      phase,
      finishedAt,
      deleting: metadata.deletionTimestamp !== undefined,
    },
    version: BigInt(metadata.resourceVersion),
    generation,
    spec: settled ? undefined : ((before?.generation === generation ? before.spec : undefined) ?? spec ?? {}),
    annotationBytes: Object.values(metadata.annotations ?? {}).reduce((sum, value) => sum + value.length, 0),
    revision: status.revision ?? 0,
    settled,
    expiresAt: ledger?.expiresAt === undefined ? undefined : Date.parse(ledger.expiresAt),
    holdsFiles: metadata.finalizers?.includes(FILES_FINALIZER) ?? false,
    scheduleUid: metadata.ownerReferences?.find(({ kind, controller }) => kind === 'CronDagJob' && controller)?.uid,
  };
}
