/** From a DagJob's spec to something that can run: its template, its storage, its plan. */
import { isDeepStrictEqual } from 'node:util';
import type { DagJobSpec, DagTemplateSpec } from '../api/spec.ts';
import type { FieldError } from '../api/status.ts';
import type { Storage } from '../api/storage.ts';
import type { Ledger } from '../ledger/ledger.ts';
import type { AcceptedSpec } from '../ledger/records.ts';
import { compile, type CompileOptions } from '../plan/compile.ts';
import type { Compiled, Plan } from '../plan/plan.ts';
import { checkStorage } from '../plan/storage.ts';
import { resolveTemplate } from '../plan/template.ts';
import type { ResolvedSpec } from './run.ts';

export type Resolution = { resolved: ResolvedSpec } | { errors: FieldError[] } | { missingTemplate: string };

function compileSource(
  { spec, template }: Pick<AcceptedSpec, 'spec' | 'template'>,
  options?: CompileOptions,
): Compiled {
  const resolved = template ? resolveTemplate(spec, template) : { spec };
  return 'errors' in resolved && resolved.errors ? { errors: resolved.errors } : compile(resolved.spec, options);
}

/** The plan of the spec that a run was last accepted with. */
export function planOf({ source, run }: Ledger): Plan | undefined {
  return source && compileSource(source, { accepted: true, unfused: run.fusionRefused !== undefined }).plan;
}

/** `accepted` is what the run has so far. It keeps that template and default storage until it starts over. */
export function resolveSpec(
  spec: DagJobSpec,
  accepted: AcceptedSpec | undefined,
  templates: (name: string) => DagTemplateSpec | undefined,
  defaultStorage: Storage,
): Resolution {
  const kept =
    accepted && accepted.spec.runId === spec.runId && isDeepStrictEqual(accepted.spec.parameters, spec.parameters)
      ? accepted
      : undefined;
  const name = spec.templateRef?.name;
  const template =
    name === undefined ? undefined : kept?.spec.templateRef?.name === name ? kept.template : templates(name);
  if (name !== undefined && !template) return { missingTemplate: name };

  const { plan, errors } = compileSource({ spec, template });
  if (!plan) {
    // A field that the run does not have is the template's.
    const inTemplate = (field: string): boolean =>
      !/^spec\.(parameters|templateRef)/.test(field) && !(field.split(/[.[]/)[1]! in spec);
    return {
      errors: errors.map(({ field, message }) => ({
        field: template && inTemplate(field) ? `DagTemplate ${name}: ${field}` : field,
        message,
      })),
    };
  }
  const keptDefault = kept && !(kept.spec.storage ?? kept.template?.storage) ? kept.storage : undefined;
  const storage = plan.spec.storage ?? keptDefault ?? defaultStorage;
  const ownClaim = !storage.s3 && storage.volume?.claimName === undefined;
  const storageErrors = checkStorage(
    plan,
    storage,
    ownClaim && storage.volume?.template?.accessMode !== 'ReadWriteMany',
  );
  return storageErrors.length > 0
    ? { errors: storageErrors }
    : { resolved: { plan, source: { spec, template, storage } } };
}
