/** The settings of the task that a container or script template becomes. */
import type { TaskSettings } from '../api/task.ts';
import { incomingOf } from './artifacts.ts';
import type { Frame, Pass } from './call.ts';
import { podOf } from './pod.ts';
import { retriesOf, timeoutOf } from './policies.ts';
import { asScript, type Program, programOf } from './program.ts';
import { refuse } from './refusal.ts';
import type { Container } from './schema.ts';
import { constants, constantText, present, type Scope, substitute, within } from './scope.ts';
import { fillArgument, type Variables } from './variables.ts';
import { isNeeded, resultKeys, SOURCE_FILE, SOURCE_FOLDER, wrapper, type Wrapping } from './wrapper.ts';

export type Demands = Pick<Wrapping, 'stdout' | 'survives'>;

const COPIED = [
  'image',
  'imagePullPolicy',
  'workingDir',
  'envFrom',
  'resources',
  'securityContext',
  'volumeMounts',
] as const;
const STAGING = 'argo-staging';

function withPaths({ callee: { template, at }, scope }: Frame): Scope {
  const paths = new Map<string, string | undefined>([
    ...(template.inputs?.artifacts ?? []).map(({ name, path }) => [`inputs.artifacts.${name}.path`, path] as const),
    ...(template.outputs?.artifacts ?? []).map(({ name, path }) => [`outputs.artifacts.${name}.path`, path] as const),
    ...(template.outputs?.parameters ?? []).map(
      ({ name, valueFrom }) => [`outputs.parameters.${name}.path`, valueFrom?.path] as const,
    ),
  ]);
  return within(scope, {
    value: (name) => (paths.get(name) ? present(substitute(paths.get(name)!, scope, at)) : undefined),
  });
}

function outgoing({ callee: { template, at }, scope }: Frame): Pick<Wrapping, 'parameters' | 'artifacts'> {
  const { parameters = [], artifacts = [] } = template.outputs ?? {};
  const path = (given: string | undefined, ...field: (string | number)[]): string => {
    const place = [...at, 'outputs', ...field];
    const text = constantText(given ?? refuse(place, "a container's output needs a `path`"), scope, place);
    return text.startsWith('-') ? `./${text}` : text;
  };
  return {
    parameters: parameters.flatMap(({ name, value, valueFrom }, index) =>
      value !== undefined && !valueFrom
        ? []
        : [
            {
              name,
              path: path(valueFrom?.path, 'parameters', index),
              default: constants(valueFrom?.default, scope, [...at, 'outputs', 'parameters', index]),
            },
          ],
    ),
    artifacts: artifacts.map(({ name, path: given, optional = false }, index) => ({
      name,
      path: path(given, 'artifacts', index),
      optional,
    })),
  };
}

const listed = (words: string[]): string[] | undefined => (words.length > 0 ? words : undefined);

function wrapped({ command, args, source }: Program, wrapping: Wrapping, settings: TaskSettings): TaskSettings {
  const task = {
    script: wrapper(wrapping),
    args: [...command, ...args],
    files: wrapping.artifacts.length > 0 || undefined,
    resultLimit: resultKeys(wrapping).length > 0 ? '1Mi' : undefined,
  };
  if (source === undefined) return task;
  return {
    ...task,
    args: [...task.args, SOURCE_FILE],
    volumeMounts: [...(settings.volumeMounts ?? []), { name: STAGING, mountPath: SOURCE_FOLDER }],
    pod: { ...settings.pod, volumes: [...(settings.pod?.volumes ?? []), { name: STAGING, emptyDir: {} }] },
  };
}

export function settingsOf(
  pass: Pass,
  frame: Frame,
  demands: Demands,
): { settings: TaskSettings; producers: string[] } {
  const { template } = frame.callee;
  const container: Container = template.script ?? template.container!;
  const at = [...frame.callee.at, template.script ? 'script' : 'container'];
  const scope = withPaths(frame);
  const variables: Variables = { inputs: new Map(), taken: JSON.stringify(container), decisions: pass.decisions };

  const copied: TaskSettings = Object.fromEntries(
    COPIED.map((field) => [field, constants(container[field], scope, [...at, field])]),
  );
  const mounted = (copied.volumeMounts ?? []).map(({ name }) => String(name));
  const settings: TaskSettings = {
    ...copied,
    env: container.env?.map(({ value, ...rest }, index) => {
      const place = [...at, 'env', index];
      return {
        ...constants(rest, scope, place),
        value: value && fillArgument(substitute(value, scope, place), variables, place),
      };
    }),
    timeout: timeoutOf(frame),
    ...retriesOf(pass, frame),
    pod: podOf(pass, frame, mounted, [...at, 'volumeMounts']),
  };
  if (demands.survives && settings.retries) {
    refuse(
      frame.place.at,
      'a later step reads its outputs even after a failure, which cannot be combined with retries',
    );
  }

  const program = programOf(container, scope, variables, at);
  const { incoming, producers } = incomingOf(pass.graph, frame, settings, variables);
  const wrapping: Wrapping = { ...demands, ...outgoing(frame), incoming, source: program.source };
  const wraps = isNeeded(wrapping) && frame.place.runs !== false;
  const script = program.source === undefined ? undefined : asScript(program);
  let runs: TaskSettings;
  if (!wraps && program.source === undefined) runs = { command: listed(program.command), args: listed(program.args) };
  else if (!wraps && script !== undefined) runs = { script };
  else {
    if (program.command.length === 0)
      refuse(
        at,
        "needs a `command`: the import cannot see the image's entrypoint, and must wrap it to pass a script, outputs or artifacts",
      );
    pass.notes.push({
      at,
      message: 'the command is wrapped in a script, so the image needs /bin/sh and the usual file tools',
    });
    runs = wrapped(program, wrapping, settings);
  }
  const inputs =
    variables.inputs.size > 0 ? Object.fromEntries([...variables.inputs].map(([cel, name]) => [name, cel])) : undefined;
  return { settings: { image: settings.image, inputs, ...settings, ...runs }, producers };
}
