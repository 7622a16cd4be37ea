/** Puts containers into a pod with the user's settings. */
import type { V1Affinity, V1Container, V1PodSpec, V1Volume } from '@kubernetes/client-node';
import { LABELS } from '../../../api/names.ts';
import type { PodSettings } from '../../../api/task.ts';
import { AGENT_USER, claimName, STORE_VOLUME, WORK_VOLUME } from './agent.ts';
import { labelValue } from '../../../api/object-names.ts';
import type { RunSettings } from './settings.ts';

export interface PodParts {
  containers: V1Container[];
  volumes?: V1Volume[];
  preferredNodes?: string[];
}

export interface PodTemplate {
  metadata: { labels: Record<string, string>; annotations: Record<string, string> };
  spec: V1PodSpec;
}

export function graceSecondsOf(settings: PodSettings | undefined): number {
  return settings?.terminationGracePeriodSeconds ?? 30;
}

function preferring(affinity: V1Affinity | undefined, nodes: string[]): V1Affinity | undefined {
  if (nodes.length === 0) return affinity;
  const terms = nodes.map((node) => ({
    weight: 100,
    preference: { matchFields: [{ key: 'metadata.name', operator: 'In', values: [node] }] },
  }));
  const own = affinity?.nodeAffinity?.preferredDuringSchedulingIgnoredDuringExecution ?? [];
  const nodeAffinity = {
    ...affinity?.nodeAffinity,
    preferredDuringSchedulingIgnoredDuringExecution: [...own, ...terms],
  };
  return { ...affinity, nodeAffinity };
}

/** The scheduler lets the first such pod go anywhere, and holds the others to its node while any of them lives. */
function beside(affinity: V1Affinity | undefined, matchLabels: Record<string, string>): V1Affinity {
  const term = { labelSelector: { matchLabels }, topologyKey: 'kubernetes.io/hostname' };
  const own = affinity?.podAffinity?.requiredDuringSchedulingIgnoredDuringExecution ?? [];
  return {
    ...affinity,
    podAffinity: { ...affinity?.podAffinity, requiredDuringSchedulingIgnoredDuringExecution: [...own, term] },
  };
}

export function podTemplate(
  parts: PodParts,
  settings: PodSettings | undefined,
  setting: Omit<RunSettings, 'labels'>,
): PodTemplate {
  const { labels = {}, annotations = {}, sidecars = [], ...rest } = settings ?? {};
  const own = rest as Partial<V1PodSpec>;
  const { containers } = parts;
  const mounting = (volume: string): V1Container[] =>
    containers.filter(({ volumeMounts }) => volumeMounts?.some(({ name }) => name === volume));

  const storeUsers = mounting(STORE_VOLUME);
  const claim = storeUsers.length > 0 ? claimName(setting.run, setting.storage) : undefined;
  const claimLabel = claim && setting.sharesNode ? { [LABELS.claim]: labelValue(claim) } : undefined;
  const affinity = preferring(own.affinity, parts.preferredNodes ?? []);
  // A new volume belongs to root, so an agent that is not root needs a group to write through.
  // The kubelet would hand that group every file on the user's own volumes too, so with one of those it is their choice.
  const ownsVolume = own.volumes?.some(({ persistentVolumeClaim: claim }) => claim && !claim.readOnly);
  const needsGroup = !ownsVolume && storeUsers.some(({ securityContext }) => securityContext?.runAsNonRoot);
  return {
    metadata: { labels: { ...labels, ...claimLabel }, annotations },
    spec: {
      automountServiceAccountToken: own.serviceAccountName === undefined ? false : undefined,
      enableServiceLinks: false,
      ...own,
      restartPolicy: 'Never',
      affinity: claimLabel ? beside(affinity, claimLabel) : affinity,
      securityContext: needsGroup
        ? { fsGroup: AGENT_USER, fsGroupChangePolicy: 'OnRootMismatch', ...own.securityContext }
        : own.securityContext,
      initContainers: sidecars.map((sidecar) => ({ ...sidecar, restartPolicy: 'Always' }) as V1Container),
      containers,
      volumes: [
        ...(own.volumes ?? []),
        ...(parts.volumes ?? []),
        ...(mounting(WORK_VOLUME.name).length > 0 ? [WORK_VOLUME] : []),
        ...(claim ? [{ name: STORE_VOLUME, persistentVolumeClaim: { claimName: claim } }] : []),
      ],
    },
  };
}
