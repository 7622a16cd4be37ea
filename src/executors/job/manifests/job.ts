/** The Jobs that run attempts. */
import type { V1JobSpec } from '@kubernetes/client-node';
import { ANNOTATIONS, LABELS, SCHEDULING_GATE } from '../../../api/names.ts';
import { containerName, type OwnedMetadata, ownedMetadata } from '../../../api/object-names.ts';
import type { AttemptSpec } from '../../../engine/attempts.ts';
import type { PlanTask } from '../../../plan/plan.ts';
import { containerSettings } from './container.ts';
import { deliver, type Payload } from './payload.ts';
import { type PodParts, type PodTemplate, podTemplate } from './pod.ts';
import type { RunSettings } from './settings.ts';
import { sharedPod, type SharedPodSpec } from './shared-pod.ts';
import { taskPod } from './task-pod.ts';

export interface JobManifest {
  apiVersion: 'batch/v1';
  kind: 'Job';
  metadata: OwnedMetadata;
  spec: Omit<V1JobSpec, 'template'> & { template: PodTemplate };
}

export interface Workload {
  job: JobManifest;
  /** The data of a ConfigMap with the Job's name, which its pods mount. */
  payload?: Record<string, string>;
}

interface JobShape {
  name: string;
  task: PlanTask;
  /** More than one makes an Indexed Job. */
  pods: number;
  gated: boolean;
}

function jobOf({ name, task, pods, gated }: JobShape, template: PodTemplate, settings: RunSettings): JobManifest {
  const metadata = ownedMetadata(settings.run, name);
  const handedOn = Object.entries(settings.labels).filter(
    ([label]) => label === LABELS.kueueQueue || label === LABELS.shard,
  );
  const labels = {
    ...Object.fromEntries(handedOn),
    ...template.metadata.labels,
    ...metadata.labels,
    [LABELS.stage]: task.stage.name,
  };
  // The operator owns retries. Without a limit for each index, one failed partition would end the others.
  const counts =
    pods > 1
      ? { completionMode: 'Indexed', completions: pods, parallelism: pods, backoffLimitPerIndex: 0 }
      : { backoffLimit: 0 };
  // The Job controller can make a second pod when its caches lag. Kubernetes allows no gate on a pod that names its node.
  const gates = gated && !template.spec.nodeName ? [{ name: SCHEDULING_GATE }] : undefined;
  return {
    apiVersion: 'batch/v1',
    kind: 'Job',
    metadata: { ...metadata, labels },
    spec: {
      ...counts,
      podReplacementPolicy: 'Failed',
      suspend: LABELS.kueueQueue in labels || undefined,
      template: { spec: { ...template.spec, schedulingGates: gates }, metadata: { ...template.metadata, labels } },
    },
  };
}

function workloadOf(shape: JobShape, parts: PodParts, payload: Payload, settings: RunSettings): Workload {
  const delivery = deliver(payload, shape.name);
  const volumes = [...(parts.volumes ?? []), ...delivery.volumes];
  const template = podTemplate({ ...parts, volumes }, shape.task.spec.pod, settings);
  template.metadata.annotations = {
    'kubectl.kubernetes.io/default-container': parts.containers.at(-1)!.name,
    ...template.metadata.annotations,
    ...delivery.annotations,
  };
  return { job: jobOf(shape, template, settings), payload: delivery.data };
}

/** A pod for each attempt. Several are partitions from 0 up, with one `podSignature`. */
export function taskJob(name: string, attempts: AttemptSpec[], settings: RunSettings): Workload {
  const payload: Payload = new Map();
  const shape = { name, task: attempts[0]!.task, pods: attempts.length, gated: true };
  return workloadOf(shape, taskPod(attempts, settings, payload), payload, settings);
}

export function sharedJob(name: string, spec: SharedPodSpec, settings: RunSettings): Workload {
  const shape = { name, task: spec.first.task, pods: 1, gated: true };
  return workloadOf(shape, sharedPod(spec, settings), new Map(), settings);
}

/** A pod whose only use is that its status names the digest that the task's image resolves to, even if `true` is not in it. */
export function probeJob(name: string, task: PlanTask, settings: RunSettings): Workload {
  const { image, imagePullPolicy, securityContext, resources } = containerSettings(task);
  const container = {
    name: containerName(task.name),
    command: ['true'],
    image,
    imagePullPolicy,
    securityContext,
    resources,
  };
  const template = podTemplate({ containers: [container] }, { ...task.spec.pod, sidecars: [], volumes: [] }, settings);
  return { job: jobOf({ name, task, pods: 1, gated: false }, template, settings) };
}

/** Marks a Job and its pods with the records that status does not have yet. */
export function withJournal(job: JobManifest, revision: number, journal: string): JobManifest {
  const { template } = job.spec;
  const labels = { ...job.metadata.labels, [LABELS.revision]: `${revision}` };
  const annotations = { ...template.metadata.annotations, [ANNOTATIONS.journal]: journal };
  return {
    ...job,
    metadata: { ...job.metadata, labels },
    spec: { ...job.spec, template: { ...template, metadata: { labels, annotations } } },
  };
}
