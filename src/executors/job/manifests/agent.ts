/** Our own containers, and how they reach the store. */
import type {
  V1Container,
  V1Lifecycle,
  V1ResourceRequirements,
  V1SecurityContext,
  V1Volume,
} from '@kubernetes/client-node';
import { canonical, isEmpty } from '../../../api/json.ts';
import type { Storage } from '../../../api/storage.ts';
import type { TaskSettings } from '../../../api/task.ts';
import { ownedName, type RunIdentity } from '../../../api/object-names.ts';
import type { RunSettings } from './settings.ts';
import type { StoreAddress } from '../../../protocol/files.ts';
import { agentCommand, PATHS } from '../../../protocol/pod.ts';

export const AGENT_USER = 65532;
export const STORE_VOLUME = 'dagjob-store';
export const WORK_VOLUME: V1Volume = { name: 'dagjob-work', emptyDir: {} };
export const WORK_MOUNT = { name: WORK_VOLUME.name, mountPath: PATHS.work };

type Identity = Pick<TaskSettings, 'securityContext' | 'pod'>;

/** Undefined for S3. A claim cannot be changed, so another template gives another name. */
export function claimName(run: RunIdentity, { s3, volume }: Storage): string | undefined {
  return s3
    ? undefined
    : (volume?.claimName ?? ownedName(run, 'files', isEmpty(volume?.template) ? '' : canonical(volume?.template)));
}

export function storeAddress({ s3 }: Storage): StoreAddress {
  if (!s3) return { kind: 'volume', root: PATHS.store };
  return { kind: 's3', bucket: s3.bucket, prefix: s3.prefix, endpoint: s3.endpoint, region: s3.region };
}

/** The user that a task runs as, if its manifest says. */
function userOf({ securityContext, pod }: Identity): number | undefined {
  return (securityContext?.runAsUser ?? pod?.securityContext?.runAsUser) as number | undefined;
}

/**
 * The agent must read whatever the task wrote, so it is the task's user. Where that is left to the image, and may
 * be root, the agent is root too: such a pod was never `restricted`.
 */
function securityContextFor(task: Identity): V1SecurityContext {
  const nonRoot = task.securityContext?.runAsNonRoot ?? task.pod?.securityContext?.runAsNonRoot;
  const runAsUser = userOf(task) ?? (nonRoot ? AGENT_USER : 0);
  return {
    runAsUser,
    runAsNonRoot: runAsUser !== 0,
    allowPrivilegeEscalation: false,
    readOnlyRootFilesystem: true,
    seccompProfile: { type: 'RuntimeDefault' },
    capabilities: { drop: ['ALL'], ...(runAsUser === 0 && { add: ['DAC_OVERRIDE', 'FOWNER'] }) },
  };
}

/**
 * A quota on a resource refuses a pod in which any container leaves it out, so ours has those that the task has.
 * A pod is evicted at the sum of its containers' limits on ephemeral storage: ours covers the launcher and our log.
 */
function resourcesFor({ requests = {}, limits = {} }: TaskSettings['resources'] = {}): V1ResourceRequirements {
  const disk = 'ephemeral-storage';
  return {
    requests: { cpu: '10m', memory: '64Mi', ...((disk in requests || disk in limits) && { [disk]: '8Mi' }) },
    limits: { memory: '512Mi', ...('cpu' in limits && { cpu: '1' }), ...(disk in limits && { [disk]: '64Mi' }) },
  };
}

/** The kubelet starts the next container, which is the task's, only when the command has ended. */
export function beforeTask(command: string[]): V1Lifecycle {
  return { postStart: { exec: { command } } };
}

export function agentContainer(
  name: string,
  args: string[],
  task: Identity & Pick<TaskSettings, 'resources'>,
  { agentImage, storage }: Pick<RunSettings, 'agentImage' | 'storage'>,
  usesStore: boolean,
): V1Container & Required<Pick<V1Container, 'volumeMounts'>> {
  const secret = usesStore ? storage.s3?.secretName : undefined;
  return {
    name,
    image: agentImage,
    imagePullPolicy: 'IfNotPresent',
    command: agentCommand(...args),
    envFrom: secret ? [{ secretRef: { name: secret } }] : undefined,
    resources: resourcesFor(task.resources),
    securityContext: securityContextFor(task),
    volumeMounts: [WORK_MOUNT, ...(usesStore && !storage.s3 ? [{ name: STORE_VOLUME, mountPath: PATHS.store }] : [])],
  };
}
