/** Checks manifests offline with the operator's own code. */
import { API_VERSION, GROUP } from '../api/names.ts';
import type { DagJobSpec, DagTemplateSpec } from '../api/spec.ts';
import type { FieldError } from '../api/status.ts';
import { checkEnvelope } from '../manifest/envelope.ts';
import type { Manifest } from '../manifest/parse.ts';
import { type Position, formatPosition } from '../manifest/source.ts';
import { isRecord } from '../manifest/values.ts';
import { compile } from '../plan/compile.ts';
import type { Plan } from '../plan/plan.ts';
import { checkTemplate, resolveTemplate } from '../plan/template.ts';
import { oneLine } from '../client/text.ts';

export type Finding = Position & FieldError & { severity: 'error' | 'warning' };

export interface Checked {
  manifest: Manifest;
  kind: string;
  name: string;
  /** In our API group. Other objects are only checked for having a kind and a name. */
  ours: boolean;
  findings: Finding[];
  plan?: Plan;
  /** The DagTemplate that it needs, if that is not among the manifests. */
  missingTemplate?: string;
}

type Verdict = Pick<Checked, 'plan' | 'missingTemplate'> & { errors: (FieldError & { in?: Manifest })[] };

export async function checkManifests(manifests: Manifest[]): Promise<Checked[]> {
  const checked: Checked[] = [];
  for (const manifest of manifests) {
    const { apiVersion, kind } = manifest.value;
    const ours = String(apiVersion).startsWith(GROUP) || ['DagJob', 'CronDagJob', 'DagTemplate'].includes(String(kind));
    const { errors, ...rest } = ours ? await checkSpec(manifest, manifests) : { errors: [] };
    const all: Verdict['errors'] = [...checkEnvelope(manifest.value, ours ? API_VERSION : undefined), ...errors];
    const findings = [
      ...all.map(({ field, message, in: written = manifest }): Finding => ({
        ...written.locate(field),
        severity: 'error',
        field,
        message,
      })),
      ...manifest.warnings.map(({ position, message }): Finding => ({
        ...position,
        severity: 'warning',
        field: '',
        message,
      })),
    ].sort((a, b) => a.line - b.line || a.column - b.column);
    const { name, generateName } = metadataOf(manifest);
    checked.push({ manifest, kind: String(kind), name: `${name ?? generateName ?? ''}`, ours, findings, ...rest });
  }
  return checked;
}

export function hasErrors({ findings }: Checked): boolean {
  return findings.some(({ severity }) => severity === 'error');
}

export function formatFinding(finding: Finding): string {
  const { severity, field, message } = finding;
  return oneLine(`${formatPosition(finding)}: ${severity}: ${field && `${field}: `}${message}`);
}

/** Prints what is wrong to standard error, and says whether the manifests can be used. */
export function passes(checked: Checked[]): boolean {
  for (const finding of checked.flatMap(({ findings }) => findings)) console.error(formatFinding(finding));
  if (checked.some(hasErrors)) process.exitCode = 1;
  return !checked.some(hasErrors);
}

export function metadataOf({ value }: Manifest): { name?: string; generateName?: string; namespace?: string } {
  return isRecord(value.metadata) ? value.metadata : {};
}

export function templateNameOf(spec: unknown): string | undefined {
  const name = isRecord(spec) && isRecord(spec.templateRef) ? spec.templateRef.name : undefined;
  return typeof name === 'string' && name !== '' ? name : undefined;
}

/** The last one counts, as it does when all are applied. */
export function findTemplate(name: string | undefined, user: Manifest, manifests: Manifest[]): Manifest | undefined {
  const { namespace } = metadataOf(user);
  return manifests.findLast((other) => {
    const { name: its, namespace: where = namespace } = metadataOf(other);
    return other.value.kind === 'DagTemplate' && name !== undefined && its === name && where === (namespace ?? where);
  });
}

async function checkSpec(manifest: Manifest, manifests: Manifest[]): Promise<Verdict> {
  const { kind, spec } = manifest.value;
  if (kind === 'DagJob') return checkRun(spec, 'spec', manifest, manifests);
  if (kind === 'CronDagJob') return checkCron(manifest, manifests);
  if (kind !== 'DagTemplate')
    return {
      errors: [
        { field: 'kind', message: `must be DagJob, CronDagJob or DagTemplate, not ${JSON.stringify(kind ?? '')}` },
      ],
    };
  const errors = checkTemplate(spec);
  if (errors.length > 0) return { errors };
  // No parameter's value shapes the stages, so any will do for a drawing.
  const { requiredParameters = [], ...graph } = spec as DagTemplateSpec;
  const parameters = {
    ...graph.parameters,
    ...Object.fromEntries((requiredParameters ?? []).map((name) => [name, ''])),
  };
  return { errors, plan: compile({ ...graph, parameters }).plan };
}

function checkRun(spec: unknown, field: string, manifest: Manifest, manifests: Manifest[]): Verdict {
  const here = (errors: FieldError[] = []): FieldError[] =>
    errors.map((error) => ({ ...error, field: field + error.field.slice('spec'.length) }));
  const alone = compile(spec);
  const name = templateNameOf(spec);
  if (name === undefined) return { plan: alone.plan, errors: here(alone.errors) };

  const own = spec as DagJobSpec;
  const errors = alone.errors?.filter((error) => error.field !== 'spec.templateRef' || own.tasks) ?? [];
  if (errors.length > 0) return { errors: here(errors) };
  const template = findTemplate(name, manifest, manifests);
  if (!template) return { errors: [], missingTemplate: name };
  if (checkTemplate(template.value.spec).length > 0) {
    return { errors: [{ field: `${field}.templateRef`, message: `the DagTemplate ${name} has errors` }] };
  }
  const resolved = resolveTemplate(own, template.value.spec as DagTemplateSpec);
  if (resolved.errors) return { errors: here(resolved.errors) };
  const { plan, errors: merged = [] } = compile(resolved.spec);
  const isOwn = (error: FieldError): boolean => Object.hasOwn(own, error.field.split(/[.[]/)[1] ?? '');
  const inherited = merged.filter((error) => !isOwn(error)).map((error) => ({ ...error, in: template }));
  return { plan, errors: [...here(merged.filter(isOwn)), ...inherited] };
}

async function checkCron(manifest: Manifest, manifests: Manifest[]): Promise<Verdict> {
  // Only schedules pay for loading the calendar's libraries.
  const { checkSchedule } = await import('../cron/schedule.ts');
  const { spec } = manifest.value;
  if (!isRecord(spec) || !isRecord(spec.jobTemplate) || !isRecord(spec.jobTemplate.spec)) {
    return { errors: checkSchedule(spec).errors ?? [] };
  }
  // The run's spec is checked apart, since here its DagTemplate may be at hand.
  const run = checkRun(spec.jobTemplate.spec, 'spec.jobTemplate.spec', manifest, manifests);
  const frame = { ...spec, jobTemplate: { ...spec.jobTemplate, spec: { templateRef: { name: 'any' } } } };
  return { ...run, errors: [...(checkSchedule(frame).errors ?? []), ...run.errors] };
}
