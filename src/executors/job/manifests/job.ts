/** An order as a Job. */
import type { V1JobSpec } from '@kubernetes/client-node';
import { ANNOTATIONS, API_VERSION, LABELS, SCHEDULING_GATE } from '../../../api/names.ts';
import type { OwnerReference } from '../../../api/objects.ts';
import type { Step, Submission } from '../../../ledger/records.ts';
import type { PlanTask } from '../../../plan/plan.ts';
import { containerSettings } from './container.ts';
import { containerName, labelValue, type RunIdentity } from '../../../api/object-names.ts';
import type { Order, Setting } from './order.ts';
import { deliver, type Payload } from './payload.ts';
import { type PodTemplate, podTemplate } from './pod.ts';
import { RUNNER_CONTAINER } from '../../../protocol/work.ts';
import { buildRunner } from './runner-pod.ts';
import { buildSteps } from './steps.ts';

export interface OwnedMetadata {
  name: string;
  labels: Record<string, string>;
  ownerReferences?: OwnerReference[];
}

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

type Head = Pick<Submission, 'job' | 'stage' | 'mode' | 'indexed' | 'slots'>;

/** For anything that is deleted with the run. None of the DagJob's own labels, which GitOps tools track by, are copied. */
export function ownedMetadata(run: RunIdentity, name: string): OwnedMetadata {
  return {
    name,
    labels: { [LABELS.runUid]: run.uid, [LABELS.run]: labelValue(run.name) },
    ownerReferences: [{ apiVersion: API_VERSION, kind: 'DagJob', name: run.name, uid: run.uid, controller: true }],
  };
}

function jobOf({ job, stage, mode, indexed }: Head, template: PodTemplate, setting: Setting): JobManifest {
  const metadata = ownedMetadata(setting.run, job);
  const handedOn = Object.entries(setting.labels).filter(
    ([name]) => name === LABELS.kueueQueue || name === LABELS.shard,
  );
  const labels = {
    ...Object.fromEntries(handedOn),
    ...template.metadata.labels,
    ...metadata.labels,
    [LABELS.stage]: stage,
  };
  // The operator owns retries. Without a limit for each index, one failed partition would end the others.
  const pods = indexed
    ? { completionMode: 'Indexed', completions: indexed, parallelism: indexed, backoffLimitPerIndex: 0 }
    : { backoffLimit: 0 };
  // The Job controller can make a second pod when its caches lag. Kubernetes allows no gate on a pod that names its node.
  const gated = mode !== 'probe' && !template.spec.nodeName;
  const spec = gated ? { ...template.spec, schedulingGates: [{ name: SCHEDULING_GATE }] } : template.spec;
  return {
    apiVersion: 'batch/v1',
    kind: 'Job',
    metadata: { ...metadata, labels },
    spec: {
      ...pods,
      podReplacementPolicy: 'Failed',
      suspend: LABELS.kueueQueue in labels || undefined,
      template: { spec, metadata: { ...template.metadata, labels } },
    },
  };
}

export function buildWorkload(head: Head, order: Order): Workload & { steps: Step[] } {
  const payload: Payload = new Map();
  const { steps, containers } =
    head.mode === 'pod' ? buildSteps(order, head.indexed !== undefined, payload) : { steps: [], containers: [] };
  const parts =
    head.mode === 'pod'
      ? { initContainers: containers.slice(0, -1), containers: containers.slice(-1) }
      : buildRunner(order, head.slots, payload);
  const delivery = deliver(payload, head.job);
  const volumes = [...(parts.volumes ?? []), ...delivery.volumes];
  const template = podTemplate(
    { ...parts, volumes, preferredNodes: order.preferredNodes },
    order.tasks[0]!.task.spec.pod,
    order,
  );
  template.metadata.annotations = {
    'kubectl.kubernetes.io/default-container':
      steps.findLast(({ kind }) => kind === 'task')?.container ?? RUNNER_CONTAINER,
    ...template.metadata.annotations,
    ...delivery.annotations,
  };
  return { job: jobOf(head, template, order), payload: delivery.data, steps };
}

/** A pod whose only use is that its status names the digest that the task's image resolves to, even if `true` is not in it. */
export function buildProbe(head: Head, task: PlanTask, setting: Setting): Workload {
  const { image, imagePullPolicy, securityContext, resources } = containerSettings(task);
  const container = {
    name: containerName(task.name),
    command: ['true'],
    image,
    imagePullPolicy,
    securityContext,
    resources,
  };
  const template = podTemplate({ containers: [container] }, { ...task.spec.pod, sidecars: [], volumes: [] }, setting);
  return { job: jobOf(head, template, setting) };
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
