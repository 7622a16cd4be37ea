import { GROUP } from '../api/names.ts';
import { APP_LABEL, type Instance, instanceLabels, type Manifest } from './objects.ts';

const RBAC_GROUP = 'rbac.authorization.k8s.io';
const apiVersion = `${RBAC_GROUP}/v1`;

export const PLURALS = ['dagjobs', 'crondagjobs', 'dagtemplates'];
export const ATTACH_VERB = 'attach';

interface Rule {
  apiGroups: string[];
  resources: string[];
  verbs: string[];
}

function rule(group: string, resources: string[], verbs: string[]): Rule {
  return { apiGroups: [group], resources, verbs };
}

const READ = ['get', 'list', 'watch'];

const OPERATOR_RULES = [
  // Schedules create and delete runs; the patch is for a finalizer.
  rule(GROUP, ['dagjobs'], [...READ, 'create', 'delete', 'patch']),
  rule(GROUP, ['crondagjobs', 'dagtemplates'], READ),
  rule(GROUP, ['dagjobs/status', 'crondagjobs/status'], ['patch']),
  rule('batch', ['jobs'], [...READ, 'create', 'delete', 'deletecollection']),
  // Patches lift our scheduling gate, stop a pod by a deadline, tell an agent of an exit, and take a pod over from its Job.
  rule('', ['pods'], ['list', 'watch', 'patch', 'delete', 'deletecollection']),
  // A WebSocket needs `get`, and from Kubernetes 1.35 `create` too. A policy holds this to our agent's container.
  rule('', ['pods/attach'], ['get', 'create']),
  // No request has this verb. It is how that policy knows an operator, whatever its account is called.
  rule(GROUP, ['agents'], [ATTACH_VERB]),
  rule('', ['pods/log'], ['get']),
  rule('', ['configmaps'], ['get', 'create', 'patch', 'delete', 'deletecollection']),
  rule('', ['persistentvolumeclaims'], ['get', 'create', 'delete']),
  rule('', ['events'], ['list', 'watch', 'create']),
];

const LEASE_RULES = [rule('coordination.k8s.io', ['leases'], ['get', 'create', 'update'])];

function grant(instance: Instance, suffix: string, rules: Rule[], namespace: string | undefined): Manifest[] {
  const kind = namespace === undefined ? 'ClusterRole' : 'Role';
  const name = `${instance.name}-${suffix}`;
  const metadata = { name, ...(namespace !== undefined && { namespace }), labels: instanceLabels(instance) };
  return [
    { apiVersion, kind, metadata, rules },
    {
      apiVersion,
      kind: `${kind}Binding`,
      metadata,
      roleRef: { apiGroup: RBAC_GROUP, kind, name },
      subjects: [{ kind: 'ServiceAccount', name: instance.name, namespace: instance.namespace }],
    },
  ];
}

/** The operator's account, with the one right that it needs in its own namespace. */
export function operatorAccount(instance: Instance): Manifest[] {
  const { name, namespace } = instance;
  return [
    { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name, namespace, labels: instanceLabels(instance) } },
    ...grant(instance, 'lease', LEASE_RULES, namespace),
  ];
}

/** What the operator may do where runs are: in one namespace, or without one in all. */
export function operatorRights(instance: Instance, namespace?: string): Manifest[] {
  return grant(instance, 'operator', OPERATOR_RULES, namespace);
}

function userRole(name: string, rules: Rule[], aggregateTo?: string): Manifest {
  const labels = { ...APP_LABEL, ...(aggregateTo && { [`${RBAC_GROUP}/aggregate-to-${aggregateTo}`]: 'true' }) };
  return { apiVersion, kind: 'ClusterRole', metadata: { name, labels }, rules };
}

/** Kubernetes passes `view` on to `edit`, and `edit` to `admin`. No role writes status. */
export function userRoles(): Manifest[] {
  const read = rule(GROUP, PLURALS, READ);
  const write = rule(GROUP, PLURALS, ['create', 'update', 'patch', 'delete', 'deletecollection']);
  return [
    userRole('dagjob-view', [read], 'view'),
    userRole('dagjob-edit', [read, write], 'edit'),
    userRole('dagjob-approve', [read, rule(GROUP, ['dagjobs'], ['patch'])]),
  ];
}
