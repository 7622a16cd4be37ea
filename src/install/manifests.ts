import manifest from '../../package.json' with { type: 'json' };
import { crds } from '../api/crds.ts';
import type { Storage } from '../api/storage.ts';
import type { Instance } from './objects.ts';
import { operatorNamespace, operatorWorkload } from './operator.ts';
import { sharedPolicies, operatorPolicy } from './policies.ts';
import { operatorAccount, operatorRights, userRoles } from './rbac.ts';

export interface Installation extends Instance {
  image: string;
  replicas: number;
  /** Empty means all. */
  namespaces: string[];
  shard?: string | undefined;
  storage?: Storage | undefined;
  logLevel: string;
  /** Include what a cluster has only once, however many operators it runs. */
  shared: boolean;
}

export const VERSION = manifest.version;

export const DEFAULTS: Installation = {
  name: 'dagjob',
  namespace: 'dagjob-system',
  image: `dagjob:${VERSION}`,
  replicas: 2,
  namespaces: [],
  logLevel: 'info',
  shared: true,
};

export function operatorArgs({ logLevel, namespaces, shard, storage }: Installation): string[] {
  return [
    `--log-level=${logLevel}`,
    ...(namespaces.length > 0 ? [`--namespaces=${namespaces.join(',')}`] : []),
    ...(shard ? [`--shard=${shard}`] : []),
    // The kubelet expands `$(NAME)` in arguments, and reads `$$` as `$`.
    ...(storage ? [`--storage=${JSON.stringify(storage).replaceAll('$', () => '$$')}`] : []),
  ];
}

/** Without the annotation, `helm uninstall` would delete the CRDs, and with them every run. */
export function keptCrds(): object[] {
  const annotations = { 'helm.sh/resource-policy': 'keep' };
  return crds().map((crd) => ({ ...crd, metadata: { ...crd.metadata, annotations } }));
}

/** In an order that `kubectl apply` can take, and that has the policies in place before the operator starts. */
export function manifests(installation: Installation): object[] {
  const { namespace, namespaces, shared } = installation;
  return [
    ...(shared ? [operatorNamespace(namespace), ...keptCrds(), ...sharedPolicies(), ...userRoles()] : []),
    ...operatorPolicy(installation),
    ...operatorAccount(installation),
    ...(namespaces.length > 0
      ? namespaces.flatMap((watched) => operatorRights(installation, watched))
      : operatorRights(installation)),
    ...operatorWorkload({ ...installation, args: operatorArgs(installation) }),
  ];
}
