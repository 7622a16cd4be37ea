/** Brings a DagJob's spec to its run: accepts it, hands on an edit, or says why neither can be done. */
import { isDeepStrictEqual } from 'node:util';
import { storedBytes } from '../../api/json.ts';
import { ANNOTATIONS } from '../../api/names.ts';
import { requestsDigest } from '../../api/requests.ts';
import type { DagJobSpec, DagTemplateSpec } from '../../api/spec.ts';
import type { FieldError, StoredLedger } from '../../api/status.ts';
import type { Ledger } from '../../ledger/ledger.ts';
import { acceptRun, resumeRun } from '../../engine/resume.ts';
import type { Run } from '../../engine/run.ts';
import { planOf, resolveSpec } from '../../engine/source.ts';
import { awaitingTemplate, type Headline, invalid } from '../../status/headline.ts';
import type { RunSnapshot } from './snapshot.ts';
import type { Dependencies } from '../dependencies.ts';

/** A stored ledger that cannot be used, and why. */
export interface Damage {
  message: string;
  stored: StoredLedger;
}

export class SpecResolver {
  run: Run | undefined;
  /** Why there is no run. */
  standing: Headline | undefined;
  /** Why the run has not taken the latest spec. */
  errors: FieldError[] | undefined;
  generation = -1;
  specBytes = 0;
  damage: Damage | undefined;
  readonly #deps: Dependencies;
  readonly #ledger: Ledger;
  readonly #templates: (name: string) => DagTemplateSpec | undefined;
  #spec: DagJobSpec = {};
  /** The template that the spec was last found wanting with. */
  #tried: DagTemplateSpec | undefined;

  constructor(
    deps: Dependencies,
    ledger: Ledger,
    damage: Damage | undefined,
    templates: (name: string) => DagTemplateSpec | undefined,
  ) {
    this.#deps = deps;
    this.#ledger = ledger;
    this.#templates = templates;
    this.damage = damage;
    const plan = planOf(ledger);
    if (plan) this.run = resumeRun(plan, ledger);
  }

  update(snapshot: RunSnapshot): void {
    const { request } = snapshot;
    const edited = snapshot.generation > this.generation && snapshot.spec !== undefined;
    if (edited) {
      this.#spec = snapshot.spec!;
      this.generation = snapshot.generation;
      this.specBytes = storedBytes(snapshot.spec);
    }
    if (this.damage) {
      const { stored, message } = this.damage;
      this.standing = { phase: 'Failed', reason: 'StateLost', message: `the run's record cannot be read: ${message}` };
      const retried =
        ANNOTATIONS.retry in request.annotations && stored.requests !== requestsDigest(request.annotations);
      if (stored.runId === this.#spec.runId && !retried) return;
      this.damage = undefined;
      this.#ledger.noteRun({ stores: stored.stores });
      return this.#resolve(snapshot);
    }
    const name = this.#spec.templateRef?.name;
    const wanting = name !== undefined && (this.standing ?? this.errors) !== undefined;
    if (edited || (wanting && (this.#templates(name) !== this.#tried || !this.#tried))) this.#resolve(snapshot);
  }

  #resolve({ request }: RunSnapshot): void {
    const spec = this.#spec;
    const { run } = this;
    this.standing = this.errors = undefined;
    if (run) run.edit = undefined;
    if (run && isDeepStrictEqual(spec, run.ledger.source!.spec)) return;

    this.#tried = spec.templateRef && this.#templates(spec.templateRef.name);
    const resolution = resolveSpec(spec, run?.ledger.source, this.#templates, this.#deps.defaultStorage);
    if ('resolved' in resolution) {
      if (run) run.edit = resolution.resolved;
      else this.run = acceptRun(resolution.resolved, this.#ledger, request, this.#deps.clock.now());
    } else if ('errors' in resolution) {
      if (run) this.errors = resolution.errors;
      else this.standing = invalid(resolution.errors);
    } else if (run)
      this.errors = [
        { field: 'spec.templateRef.name', message: `there is no DagTemplate ${resolution.missingTemplate}` },
      ];
    else
      this.standing = awaitingTemplate(
        resolution.missingTemplate,
        request.cancel || ANNOTATIONS.cancel in request.annotations,
      );
  }
}
