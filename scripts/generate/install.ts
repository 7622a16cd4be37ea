import * as z from 'zod';
import { jsonSchemaOf } from '../../src/api/crds.ts';
import { storage } from '../../src/api/storage.ts';
import { toYaml } from '../../src/cli/output.ts';
import { LOG_LEVELS } from '../../src/operator/options.ts';
import { DEFAULTS, keptCrds, operatorArgs, VERSION } from '../../src/install/manifests.ts';
import { AGENT_IMAGE_ANNOTATION, operatorNamespace, operatorWorkload } from '../../src/install/operator.ts';
import { sharedPolicies, operatorPolicy } from '../../src/install/policies.ts';
import { operatorAccount, operatorRights, userRoles } from '../../src/install/rbac.ts';

const NOTICE = 'Generated from src/install by scripts/generate.ts. Do not edit.';

function documents(objects: object[]): string {
  return objects.map(toYaml).join('---\n');
}

function yamlFile(...objects: object[]): string {
  return `# ${NOTICE}\n${documents(objects)}`;
}

function kustomizeFiles(): Record<string, string> {
  const resources = {
    'policies.yaml': yamlFile(...sharedPolicies(), ...operatorPolicy(DEFAULTS)),
    'rbac.yaml': yamlFile(...operatorAccount(DEFAULTS), ...operatorRights(DEFAULTS), ...userRoles()),
    'operator.yaml': yamlFile(
      operatorNamespace(DEFAULTS.namespace),
      ...operatorWorkload({ ...DEFAULTS, args: operatorArgs(DEFAULTS) }),
    ),
  };
  const agentImage = `spec/template/metadata/annotations/${AGENT_IMAGE_ANNOTATION.replace('/', '\\/')}`;
  return {
    ...Object.fromEntries(Object.entries(resources).map(([name, text]) => [`deploy/base/${name}`, text])),
    'deploy/base/image-fields.yaml': yamlFile({ images: [{ kind: 'Deployment', path: agentImage }] }),
    'deploy/kustomization.yaml': yamlFile({
      apiVersion: 'kustomize.config.k8s.io/v1beta1',
      kind: 'Kustomization',
      // Neither Kustomize nor Helm reads a file above its own folder, so the one copy of the CRDs is inside both.
      resources: ['chart/files/crds.yaml', ...Object.keys(resources).map((name) => `base/${name}`)],
      configurations: ['base/image-fields.yaml'],
    }),
  };
}

/** Stands for a value of any type: `template` writes it as a Helm action that prints JSON. */
function value(expression: string): string {
  return `VALUE(${expression})`;
}

function template(...parts: (string | object[])[]): string {
  const lines = parts.map((part) => (typeof part === 'string' ? `{{- ${part} }}\n` : `---\n${documents(part)}`));
  return `{{- /* ${NOTICE} */}}\n${lines.join('')}`.replaceAll(/VALUE\((.*)\)$/gm, '{{ $1 | toJson }}');
}

function fromValues(...fields: string[]): object {
  return Object.fromEntries(fields.map((field) => [field, value(`.Values.${field}`)]));
}

/** Strict, because a misspelt `namespaces` would otherwise grant rights in the whole cluster. */
function valuesSchema(): object {
  const name = z.string().regex(/^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/);
  const object = z.looseObject({});
  return jsonSchemaOf(
    z
      .strictObject({
        name: name.or(z.literal('')),
        image: z.strictObject({
          repository: z.string().min(1),
          tag: z.string(),
          digest: z.string(),
          pullPolicy: z.enum(['Always', 'IfNotPresent', 'Never']),
        }),
        replicas: z.int().min(0).max(100),
        namespaces: z.array(name).meta({ uniqueItems: true }),
        shard: name.or(z.literal('')),
        storage,
        logLevel: z.enum(LOG_LEVELS),
        shared: z.boolean(),
        resources: object,
        imagePullSecrets: z.array(object),
        nodeSelector: object,
        tolerations: z.array(object),
        affinity: object,
        priorityClassName: z.string(),
        // Helm hands these to a chart that is a dependency of another.
        global: object,
        enabled: z.boolean(),
      })
      .partial(),
  );
}

function chartFiles(): Record<string, string> {
  const release = { name: '{{ $.Values.name | default $.Release.Name }}', namespace: '{{ $.Release.Namespace }}' };
  return {
    'deploy/chart/Chart.yaml': yamlFile({
      apiVersion: 'v2',
      name: 'dagjob',
      description: 'A Kubernetes operator that runs a graph of tasks in stages, as Jobs.',
      version: VERSION,
      appVersion: VERSION,
      kubeVersion: '>=1.30.0-0',
    }),
    'deploy/chart/values.schema.json': `${JSON.stringify(valuesSchema(), undefined, 2)}\n`,
    'deploy/chart/files/crds.yaml': yamlFile(...keptCrds()),
    // Helm never upgrades what is in a chart's crds folder, and an old CRD drops new fields silently.
    'deploy/chart/templates/shared.yaml': template(
      'if .Values.shared',
      'print "\\n" (.Files.Get "files/crds.yaml")',
      [...sharedPolicies(), ...userRoles()],
      'end',
    ),
    'deploy/chart/templates/rbac.yaml': template(
      [...operatorPolicy(release), ...operatorAccount(release)],
      'range .Values.namespaces',
      operatorRights(release, '{{ . }}'),
      'else',
      operatorRights(release),
      'end',
    ),
    'deploy/chart/templates/operator.yaml': template(
      operatorWorkload({
        ...release,
        image: '{{ include "dagjob.image" . }}',
        replicas: value('.Values.replicas'),
        args: value('include "dagjob.args" . | fromJsonArray'),
        container: { imagePullPolicy: value('.Values.image.pullPolicy'), ...fromValues('resources') },
        pod: fromValues('imagePullSecrets', 'nodeSelector', 'tolerations', 'affinity', 'priorityClassName'),
      }),
    ),
  };
}

/** The Kustomize base and the Helm chart, by path from the repository's root. */
export function installFiles(): Record<string, string> {
  return { ...kustomizeFiles(), ...chartFiles() };
}
