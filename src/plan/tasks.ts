/** Makes a PlanTask of each task in the manifest, with what it inherits, but as yet no edges or expressions. */
import { isMap } from '../api/json.ts';
import { LIMITS } from '../api/limits.ts';
import type { DagJobSpec } from '../api/spec.ts';
import type { Fusion, Task, TaskSettings } from '../api/task.ts';
import { parseDuration, parseQuantity } from '../api/units.ts';
import type { Draft } from './draft.ts';
import { checkLayer } from './field-checks.ts';
import { inherit, type Layer, origin } from './inherit.ts';
import { createSizer, memoized } from './memo.ts';
import type { PlanTask, Stage } from './plan.ts';
import { fieldPath, quoted } from './problems.ts';

const DEFAULTS = { disruptionRetries: 4, startTimeoutMs: 300_000, initialMs: 1000, factor: 2, maxMs: 300_000 };

export function sharedLayers(spec: DagJobSpec): { defaults: Layer[]; presets: Map<string, Layer> } {
  const presets = Object.entries(spec.presets ?? {}).map(([name, settings]): [string, Layer] => [
    name,
    { field: fieldPath('spec.presets', name), settings },
  ]);
  return {
    defaults: spec.defaults ? [{ field: 'spec.defaults', settings: spec.defaults }] : [],
    presets: new Map(presets),
  };
}

/** False if the tasks inherit too much to go on. */
export function addTasks(draft: Draft): boolean {
  const { spec, problems } = draft;
  const { defaults, presets } = sharedLayers(spec);
  for (const layer of [...defaults, ...presets.values()]) checkLayer(layer, problems);

  const sizeOf = createSizer();
  const baseOf = memoized((preset: Layer | undefined) => {
    const settings = inherit(inherit({}, spec.defaults ?? {}), preset?.settings ?? {});
    const { script: _script, config: _config, forEach: _forEach, ...merging } = settings;
    const bytes = sizeOf(merging) + mergedBytes(preset?.settings ?? {}, spec.defaults ?? {}, sizeOf);
    return { settings, layers: preset ? [preset, ...defaults] : defaults, bytes };
  });

  let inherited = 0;
  for (const section of ['tasks', 'finally'] as const) {
    const written = spec[section] ?? [];
    for (let at = 0; at < written.length; at++) {
      const own = written[at]!;
      const layer = { field: `spec.${section}[${at}]`, settings: own };
      checkLayer(layer, problems);
      const preset = own.preset === undefined ? undefined : presets.get(own.preset);
      const lostPreset = own.preset !== undefined && !preset;
      if (lostPreset) problems.add(`${layer.field}.preset`, problems.unknown('preset', own.preset!, presets.keys()));

      const base = baseOf(preset);
      inherited += base.bytes + mergedBytes(own, base.settings, sizeOf);
      if (inherited > LIMITS.inheritedBytes) {
        problems.add('spec', `its tasks inherit over ${LIMITS.inheritedBytes} bytes from defaults and presets, in all`);
        return false;
      }

      const task = newTask(inherit(base.settings, own), draft.tasks.length, section === 'finally', spec.fusion);
      const layers = [layer, ...base.layers];
      draft.tasks.push(task);
      draft.layers.push(layers);
      const twin = draft.byName.get(task.name);
      if (!twin) draft.byName.set(task.name, task);
      else
        problems.add(
          `${layer.field}.name`,
          `${quoted(task.name)} is the name of ${draft.layers[twin.index]![0]!.field} too`,
        );
      if (lostPreset || draft.dropped.has('preset')) draft.shapeless.add(task);
      else checkMerged(task.spec, layers, draft, sizeOf);
    }
  }
  return true;
}

/** An inherited config is shared, and costs nothing, unless something is laid over it. */
function mergedBytes(own: TaskSettings, base: TaskSettings, sizeOf: (value: unknown) => number): number {
  return isMap(own.config) && isMap(base.config) ? sizeOf(base.config) : 0;
}

function checkMerged(
  task: Task,
  layers: Layer[],
  { problems, dropped }: Draft,
  sizeOf: (value: unknown) => number,
): void {
  if (task.image === undefined && !dropped.has('image'))
    problems.add(`${layers[0]!.field}.image`, 'is required, here or in `defaults` or a preset');

  const [script, config] = [sizeOf(task.script), sizeOf(task.config)];
  if (script + config > LIMITS.taskBytes)
    problems.add(
      origin(layers, script > config ? 'script' : 'config'),
      `a task's script and config have at most ${LIMITS.taskBytes} bytes together`,
      `; those of ${quoted(task.name)} have ${script + config}`,
    );

  if (task.volumeMounts && !dropped.has('pod')) {
    const volumes = new Set(
      task.pod?.volumes?.map(({ name }) => name as string).filter((name) => typeof name === 'string'),
    );
    task.volumeMounts.forEach(({ name }, at) => {
      if (typeof name === 'string' && !volumes.has(name) && !name.startsWith('dagjob-'))
        problems.add(
          `${origin(layers, 'volumeMounts')}[${at}].name`,
          problems.unknown('entry in `pod.volumes` named', name, volumes),
        );
    });
  }

  const { requests, limits } = task.resources ?? {};
  if (requests && limits)
    for (const [name, request] of Object.entries(requests))
      if (Object.hasOwn(limits, name) && parseQuantity(request) > parseQuantity(limits[name]!) * (1 + 1e-12))
        problems.add(origin(layers, 'resources', 'requests', name), `is more than the limit of ${limits[name]}`);
}

export function milliseconds(duration: string | undefined): number | undefined {
  return duration === undefined ? undefined : parseDuration(duration);
}

function newTask(spec: Task, index: number, isFinally: boolean, fusion: Fusion | undefined): PlanTask {
  const initialMs = milliseconds(spec.backoff?.initial) ?? DEFAULTS.initialMs;
  const tolerated = spec.tolerateFailures ?? 0;
  return {
    index,
    name: spec.name,
    spec: spec as PlanTask['spec'],
    finally: isFinally,
    target: isFinally,
    fusion: spec.fusion ?? fusion ?? 'pod',
    pure: spec.pure ?? false,
    sharing: 'none',
    stage: undefined as unknown as Stage,
    parents: [],
    children: [],
    shape: { kind: 'single' },
    commitsFiles: false,
    comparesFiles: false,
    resultRead: spec.cache !== undefined,
    resultLimit:
      spec.resultLimit === undefined ? LIMITS.defaultResultBytes : Math.floor(parseQuantity(spec.resultLimit)),
    reads: [],
    readsAligned: [],
    readsWhole: [],
    trigger: spec.trigger ?? 'allSucceeded',
    inputs: new Map(),
    approval: spec.approval && { message: spec.approval.message, timeoutMs: milliseconds(spec.approval.timeout) },
    tolerate:
      typeof tolerated === 'string' && tolerated.endsWith('%')
        ? { percent: Number.parseFloat(tolerated) }
        : { count: Number(tolerated) },
    retries: spec.retries ?? 0,
    disruptionRetries: spec.disruptionRetries ?? DEFAULTS.disruptionRetries,
    backoff: {
      initialMs,
      factor: spec.backoff?.factor ?? DEFAULTS.factor,
      maxMs: milliseconds(spec.backoff?.max) ?? Math.max(DEFAULTS.maxMs, initialMs),
    },
    timeoutMs: milliseconds(spec.timeout),
    startTimeoutMs: milliseconds(spec.startTimeout) ?? DEFAULTS.startTimeoutMs,
  };
}
