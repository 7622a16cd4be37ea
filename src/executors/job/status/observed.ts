/** Jobs, pods and Events cut down to the fields that decisions use. */
import { ANNOTATIONS, LABELS, SCHEDULING_GATE } from '../../../api/names.ts';
import type { Metadata } from '../../../api/objects.ts';

export const JOB_LABEL = 'batch.kubernetes.io/job-name';
export const INDEX_ANNOTATION = 'batch.kubernetes.io/job-completion-index';

/** The `activeDeadlineSeconds` that stops a pod. Any other was set by someone else. */
export const STOP_DEADLINE = 1;

interface RawCondition {
  type: string;
  status: string;
  reason?: string;
  message?: string;
  lastTransitionTime?: string;
}

interface RawContainerStatus {
  name: string;
  containerID?: string;
  imageID?: string;
  started?: boolean;
  restartCount?: number;
  state?: {
    waiting?: { reason?: string; message?: string };
    running?: { startedAt?: string };
    terminated?: {
      exitCode: number;
      reason?: string;
      message?: string;
      startedAt?: string | null;
      finishedAt?: string | null;
    };
  };
}

export interface RawPod {
  metadata: Metadata;
  spec: {
    nodeName?: string;
    schedulingGates?: { name: string }[];
    activeDeadlineSeconds?: number;
    terminationGracePeriodSeconds?: number;
    initContainers?: { restartPolicy?: string }[];
    containers: unknown[];
  };
  status?: {
    phase?: string;
    reason?: string;
    message?: string;
    conditions?: RawCondition[];
    initContainerStatuses?: RawContainerStatus[];
    containerStatuses?: RawContainerStatus[];
  };
}

export interface RawJob {
  metadata: Metadata;
  spec: { suspend?: boolean; template?: { spec?: { volumes?: { configMap?: { name?: string } }[] } } };
  status?: { conditions?: RawCondition[]; completedIndexes?: string; failedIndexes?: string };
}

export type Container = { name: string; imageId?: string } & (
  | { state: 'waiting'; reason?: string; message?: string }
  | { state: 'running'; startedAt: number }
  | {
      state: 'ended';
      exitCode: number;
      reason?: string;
      message?: string;
      startedAt?: number;
      finishedAt?: number;
      /** It was seen ended before anything disturbed the pod. */
      undisturbed: boolean;
    }
);

export type EndedContainer = Extract<Container, { state: 'ended' }>;

export interface Disturbance {
  reason: 'Evicted' | 'PodLost';
  message: string;
  /** The earliest that it can have reached a container. Unknown for a deadline, which only its setter can date. */
  at?: number;
}

export interface SeenPod {
  name: string;
  uid: string;
  /** Its `runKey`. */
  run: string;
  job: string;
  /** Its index in an Indexed Job, else 0. */
  index: number;
  createdAt: number;
  /** The place of our scheduling gate among its gates, until that is lifted. */
  gate?: number;
  node?: string;
  /** Nothing in it runs, or ever will. */
  ended: boolean;
  succeeded: boolean;
  /** It has been told its task's exit code. */
  toldExit: boolean;
  /** It has left the API server, and this is how it was last seen. */
  gone?: boolean;
  /** It is being deleted, or has been given a deadline. */
  stopping: boolean;
  /** Its volumes are mounted. */
  mounted: boolean;
  /** It lost its sandbox after one container was made and before all had run. The kubelet then neither goes on nor ends it. */
  derelict: boolean;
  /** All but its sidecars have ended. */
  workDone: boolean;
  disturbance?: Disturbance;
  graceSeconds: number;
  unschedulable?: string;
  /** A sidecar that has run but not come up, and so holds back the tasks. */
  stuckSidecar?: string;
  containers: Container[];
  /** The kubelet cuts each termination message to this. */
  messageBytes: number;
}

export interface SeenJob {
  name: string;
  /** Its `runKey`. */
  run: string;
  stage: string;
  createdAt: number;
  /** It has a ConfigMap of its own name. */
  hasPayload: boolean;
  suspended: boolean;
  end?: 'Complete' | 'Failed';
  /** Ranges of an Indexed Job's indexes that will get no further pod. */
  completedIndexes?: string;
  failedIndexes?: string;
}

/** With the namespace, so that nobody reaches a run by copying its label to a pod somewhere else. */
export function runKey({ namespace, uid }: { namespace: string; uid: string }): string {
  return `${namespace}/${uid}`;
}

/** What the kubelet cuts each termination message to, in a pod of so many containers. */
export function terminationMessageBytes(containers: number): number {
  return Math.min(4096, Math.floor((12 * 1024) / containers));
}

function timeOf(text: string | null | undefined): number | undefined {
  // A container that never ran has no time, or the epoch.
  return Date.parse(text ?? '') || undefined;
}

export function earliest(a: number | undefined, b: number | undefined): number | undefined {
  return a === undefined || b === undefined ? (a ?? b) : Math.min(a, b);
}

function disturbanceOf({ metadata, status }: RawPod): Disturbance | undefined {
  const target = status?.conditions?.find(({ type, status }) => type === 'DisruptionTarget' && status === 'True');
  const deletion = timeOf(metadata.deletionTimestamp);
  // The kubelet does not say when it began an eviction of its own.
  const byKubelet = status?.reason !== undefined && status.reason !== 'DeadlineExceeded';
  const at = byKubelet ? 0 : deletion && deletion - (metadata.deletionGracePeriodSeconds ?? 0) * 1000;
  if (target) {
    const lost = target.reason === 'DeletionByPodGC' || target.reason === 'DeletionByTaintManager';
    return { reason: lost ? 'PodLost' : 'Evicted', message: target.message ?? `${target.reason}`, at };
  }
  if (status?.reason) return { reason: 'Evicted', message: status.message ?? status.reason, at };
  return deletion ? { reason: 'PodLost', message: `pod ${metadata.name} was deleted`, at } : undefined;
}

function seeContainer({ name, state, imageID }: RawContainerStatus, undisturbed: boolean): Container {
  if (state?.running)
    return { name, imageId: imageID, state: 'running', startedAt: timeOf(state.running.startedAt) ?? 0 };
  if (!state?.terminated) return { name, state: 'waiting', ...state?.waiting };
  const { exitCode, reason, message, startedAt, finishedAt } = state.terminated;
  const times = { startedAt: timeOf(startedAt), finishedAt: timeOf(finishedAt) };
  return { name, state: 'ended', exitCode, reason, message, imageId: imageID, ...times, undisturbed };
}

function stuckSidecarOf({ spec, status }: RawPod): string | undefined {
  const statuses = status?.initContainerStatuses ?? [];
  const isSidecar = (at: number): boolean => spec.initContainers?.[at]?.restartPolicy === 'Always';
  const work = [...statuses.filter((_, at) => !isSidecar(at)), ...(status?.containerStatuses ?? [])];
  if (work.some(({ state }) => state?.running)) return undefined;
  const stuck = statuses.find(
    ({ started, state, restartCount }, at) => isSidecar(at) && !started && (restartCount || !state?.waiting),
  );
  const cause = stuck?.state?.terminated?.message ?? stuck?.state?.waiting?.message;
  return stuck && `sidecar ${stuck.name} has not started${cause ? `: ${cause}` : ''}`;
}

export function seePod(raw: RawPod, previous?: SeenPod): SeenPod {
  const { metadata, spec, status = {} } = raw;
  const before = previous?.uid === metadata.uid ? previous : undefined;
  const condition = (type: string): RawCondition | undefined => status.conditions?.find((found) => found.type === type);
  const latest = disturbanceOf(raw);
  // The kubelet's own final delete moves the deletion time, so the first one seen is kept.
  const disturbance = latest && { ...latest, at: earliest(before?.disturbance?.at, latest.at) };
  const stopping = metadata.deletionTimestamp !== undefined || spec.activeDeadlineSeconds === STOP_DEADLINE;
  const statuses = [...(status.initContainerStatuses ?? []), ...(status.containerStatuses ?? [])];
  const containers = statuses.map((container, at) => {
    const earlier = before?.containers[at];
    return earlier?.name === container.name && earlier.state === 'ended' && earlier.undisturbed
      ? earlier
      : seeContainer(container, !disturbance && !stopping);
  });
  const scheduled = condition('PodScheduled');
  const gates = spec.schedulingGates?.map(({ name }) => name) ?? [];
  const heldByUs = scheduled?.reason === 'SchedulingGated' && gates.every((gate) => gate === SCHEDULING_GATE);
  // Pods that need one new claim race to bind it, and the scheduler soon tries the losers again.
  const lostRace = scheduled?.message?.includes('the object has been modified');
  return {
    name: metadata.name,
    uid: metadata.uid,
    run: runKey({ namespace: metadata.namespace, uid: metadata.labels?.[LABELS.runUid] ?? '' }),
    job: metadata.labels?.[JOB_LABEL] ?? '',
    index: Number(metadata.annotations?.[INDEX_ANNOTATION] ?? 0),
    createdAt: Date.parse(metadata.creationTimestamp),
    gate: gates.includes(SCHEDULING_GATE) ? gates.indexOf(SCHEDULING_GATE) : undefined,
    node: spec.nodeName,
    ended: status.phase === 'Succeeded' || status.phase === 'Failed',
    succeeded: status.phase === 'Succeeded',
    toldExit: metadata.annotations?.[ANNOTATIONS.exitCode] !== undefined,
    stopping,
    mounted: condition('PodReadyToStartContainers')?.status === 'True',
    derelict:
      condition('PodReadyToStartContainers')?.status === 'False' &&
      statuses.some(({ containerID, state }) => containerID ?? state?.terminated) &&
      containers.some(({ state }) => state === 'waiting') &&
      containers.every((container) => container.state !== 'running'),
    workDone: status.containerStatuses?.every(({ state }) => state?.terminated) ?? false,
    disturbance,
    unschedulable:
      scheduled?.status === 'False' && !heldByUs && !lostRace ? (scheduled.message ?? scheduled.reason) : undefined,
    graceSeconds: spec.terminationGracePeriodSeconds ?? 30,
    stuckSidecar: stuckSidecarOf(raw),
    containers,
    messageBytes: terminationMessageBytes(spec.containers.length + (spec.initContainers?.length ?? 0)),
  };
}

export function containerIn(pod: SeenPod, name: string): Container | undefined {
  return pod.containers.find((container) => container.name === name);
}

/** Nothing in it runs, as far as anyone can tell. */
export function isOver({ ended, gone }: SeenPod): boolean {
  return ended || gone === true;
}

/** Whether it goes on unless someone stops it. */
export function isAtWork({ ended, gone, stopping, workDone }: SeenPod): boolean {
  return !ended && !gone && !stopping && !workDone;
}

export function seeJob({ metadata, spec, status }: RawJob): SeenJob {
  return {
    name: metadata.name,
    run: runKey({ namespace: metadata.namespace, uid: metadata.labels?.[LABELS.runUid] ?? '' }),
    stage: metadata.labels?.[LABELS.stage] ?? '',
    createdAt: Date.parse(metadata.creationTimestamp),
    hasPayload: spec.template?.spec?.volumes?.some(({ configMap }) => configMap?.name === metadata.name) ?? false,
    suspended: spec.suspend === true,
    end: (['Complete', 'Failed'] as const).find((end) =>
      status?.conditions?.some(({ type, status }) => type === end && status === 'True'),
    ),
    completedIndexes: status?.completedIndexes,
    failedIndexes: status?.failedIndexes,
  };
}
