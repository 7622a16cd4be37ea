import { ANNOTATIONS, GROUP, LABELS } from '../api/names.ts';
import { AGENT_CONTAINER } from '../protocol/pod.ts';
import { APP_LABEL, type Instance, instanceLabels, type Manifest } from './objects.ts';
import { ATTACH_VERB, PLURALS } from './rbac.ts';

const apiVersion = 'admissionregistration.k8s.io/v1';

const IS_AGENT = `object.?container.orValue("") == "${AGENT_CONTAINER}"`;

function policy(metadata: Manifest['metadata'], spec: object): Manifest[] {
  return [
    { apiVersion, kind: 'ValidatingAdmissionPolicy', metadata, spec: { failurePolicy: 'Fail', ...spec } },
    {
      apiVersion,
      kind: 'ValidatingAdmissionPolicyBinding',
      metadata,
      spec: { policyName: metadata.name, validationActions: ['Deny'] },
    },
  ];
}

function rules(operations: string[], resourcesByGroup: Record<string, string[]>): object[] {
  return Object.entries(resourcesByGroup).map(([group, resources]) => ({
    apiGroups: [group],
    apiVersions: ['*'],
    resources,
    operations,
    scope: '*',
  }));
}

/** The defaults are spelled out: server-side apply compares this field whole, and would see them as a conflict. */
function matching(...resourceRules: object[][]): object {
  return { matchPolicy: 'Equivalent', namespaceSelector: {}, objectSelector: {}, resourceRules: resourceRules.flat() };
}

const ATTACHING = rules(['CONNECT'], { '': ['pods/attach'] });

/** CEL: whether an update adds, changes or removes a label or annotation whose `key` passes the test. */
function changes(field: 'labels' | 'annotations', test: string): string {
  const map = (side: string): string => `${side}.metadata.?${field}.orValue({})`;
  const differs = `${test} && object.metadata.?${field}[?key] != oldObject.metadata.?${field}[?key]`;
  return `[${map('object')}, ${map('oldObject')}].exists(side, side.exists(key, ${differs}))`;
}

/**
 * The operator creates Jobs with its own rights, so whoever decides what they run must be able to create Jobs too.
 * Other writes stay open: approvals, cancels, and the garbage collector's finalizers and owners.
 */
function authorPolicy(): Manifest[] {
  const ours = `key.startsWith("${GROUP}/")`;
  const decidesWork = [
    'request.operation == "CREATE"',
    // Status holds the run's copy of its template.
    'request.?subResource.orValue("") == "status"',
    // Comparing the specs themselves could exceed CEL's budget on a large graph.
    'object.metadata.generation != oldObject.metadata.generation',
    changes('annotations', `${ours} && !(key in ["${ANNOTATIONS.cancel}", "${ANNOTATIONS.suspend}"])`),
    changes('labels', `(${ours} || key == "${LABELS.kueueQueue}")`),
  ];
  const shardOf = (side: string): string => `${side}.metadata.?labels[?"${LABELS.shard}"]`;
  const going = 'dyn(oldObject).?status.?phase.orValue("") in ["Pending", "Running", "Suspended"]';
  const mayCreateJobs = 'authorizer.group("batch").resource("jobs").namespace(request.namespace).check("create")';
  return policy(
    { name: 'dagjob-authors', labels: APP_LABEL },
    {
      matchConstraints: matching(rules(['CREATE', 'UPDATE'], { [GROUP]: [...PLURALS, 'dagjobs/status'] })),
      matchConditions: [{ name: 'decides-work', expression: decidesWork.join(' ||\n') }],
      validations: [
        {
          expression: `${mayCreateJobs}.allowed()`,
          messageExpression:
            '"creating, editing or retrying a " + request.kind.kind + " needs the right to create Jobs in " + request.namespace',
          reason: 'Forbidden',
        },
        // Pods keep the shard that they were made with, so the next operator would never see them end.
        {
          expression: `oldObject == null || ${shardOf('object')} == ${shardOf('oldObject')} ||\n!(${going})`,
          message: `the label ${LABELS.shard} cannot change while the run is going: wait for its end, or cancel it`,
        },
      ],
    },
  );
}

/** What an agent is sent is run, and what it says is believed, so its link is the operator's alone. */
function agentPolicy(): Manifest[] {
  const mayAttach = `authorizer.group("${GROUP}").resource("agents").namespace(request.namespace).check("${ATTACH_VERB}")`;
  return policy(
    { name: 'dagjob-agents', labels: APP_LABEL },
    {
      matchConstraints: matching(ATTACHING),
      matchConditions: [{ name: 'is-an-agent', expression: IS_AGENT }],
      validations: [
        {
          // An administrator has every verb, and is no ServiceAccount.
          expression: `request.userInfo.username.startsWith("system:serviceaccount:") &&\n${mayAttach}.allowed()`,
          message: `only the DagJob operator may attach to the container ${AGENT_CONTAINER}`,
          reason: 'Forbidden',
        },
      ],
    },
  );
}

/** The policies that all installations in a cluster have in common. */
export function sharedPolicies(): Manifest[] {
  return [...authorPolicy(), ...agentPolicy()];
}

/** RBAC cannot select by label or container, so this is what keeps the operator to its own objects and agents. */
export function operatorPolicy(instance: Instance): Manifest[] {
  const labelled = (side: string): string =>
    `(${side} == null || ${side}.metadata.?labels.orValue({}).exists(key, key.startsWith("${GROUP}/")))`;
  return policy(
    { name: `${instance.name}-operator`, labels: instanceLabels(instance) },
    {
      matchConstraints: matching(
        ATTACHING,
        rules(['CREATE', 'UPDATE', 'DELETE'], {
          '': ['pods', 'configmaps', 'persistentvolumeclaims'],
          batch: ['jobs'],
        }),
      ),
      matchConditions: [
        {
          name: 'is-the-operator',
          expression: `request.userInfo.username == "system:serviceaccount:${instance.namespace}:${instance.name}"`,
        },
      ],
      validations: [
        {
          expression: `request.operation != "CONNECT" || ${IS_AGENT}`,
          message: `the DagJob operator attaches only to the container ${AGENT_CONTAINER}`,
          reason: 'Forbidden',
        },
        {
          expression: `request.operation == "CONNECT" ||\n${labelled('object')} &&\n${labelled('oldObject')}`,
          message: `the DagJob operator writes only objects that have a ${GROUP}/ label`,
          reason: 'Forbidden',
        },
      ],
    },
  );
}
