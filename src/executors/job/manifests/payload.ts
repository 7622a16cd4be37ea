/** Files that the operator hands to a pod: scripts, configs and the agent's orders. */
import type { V1Volume } from '@kubernetes/client-node';
import { GROUP } from '../../../api/names.ts';
import { PATHS } from '../../../protocol/pod.ts';

export type Payload = Map<string, string>;

export const PAYLOAD_VOLUME = 'dagjob-payload';
export const PAYLOAD_MOUNT = { name: PAYLOAD_VOLUME, mountPath: PATHS.payload, readOnly: true };

/** Annotations cost no further object, but are sent again with every change to the pod. */
const ANNOTATION_BYTES = 24 * 1024;
const MODE = 0o555;

/** Adds a file, and gives its path in the pod. */
export function addFile(payload: Payload, name: string, content: string): string {
  payload.set(name, content);
  return `${PATHS.payload}/${name}`;
}

export interface Delivery {
  volumes: V1Volume[];
  annotations: Record<string, string>;
  /** The data of a ConfigMap to create first, under the Job's name. */
  data?: Record<string, string>;
}

export function deliver(payload: Payload, job: string): Delivery {
  if (payload.size === 0) return { volumes: [], annotations: {} };
  const files = [...payload];
  if (files.reduce((sum, [, content]) => sum + content.length, 0) > ANNOTATION_BYTES) {
    const volume = { name: PAYLOAD_VOLUME, configMap: { name: job, defaultMode: MODE } };
    return { volumes: [volume], annotations: {}, data: Object.fromEntries(files) };
  }
  const key = (at: number): string => `${GROUP}/file-${at}`;
  const items = files.map(([path], at) => ({ path, fieldRef: { fieldPath: `metadata.annotations['${key(at)}']` } }));
  return {
    volumes: [{ name: PAYLOAD_VOLUME, downwardAPI: { items, defaultMode: MODE } }],
    annotations: Object.fromEntries(files.map(([, content], at) => [key(at), content])),
  };
}
