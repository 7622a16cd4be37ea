/** What is said to slot.sh, and what its refusals mean. */
import { LIMITS } from '../../api/limits.ts';
import type { Launch } from '../attempt/processes.ts';
import { type Bytes, toText } from '../tree/entry.ts';

/** What execvp searches when PATH is not set. */
const DEFAULT_PATH = '/bin:/usr/bin';

export function callOf(name: string, words: Bytes[]): Bytes {
  return `${name} ${words.map((word) => `'${word.replaceAll("'", String.raw`'\''`)}'`).join(' ')}\n`;
}

const variablesOf = ({ env }: Launch): Bytes[] => Array.from(env, ([name, value]) => `${name}=${value}`);

/**
 * Each program becomes the next, so the task has the first one's process. start-stop-daemon is the one applet that
 * runs what PATH has for a name, and not an applet of that name. With an empty pid file it does nothing else.
 */
export function runCall(launch: Launch, busybox: Bytes, output: Bytes): Bytes {
  const [program = '', ...args] = launch.argv;
  const starters = [busybox, 'setsid', busybox, 'start-stop-daemon', '-S', '-p', '/dev/null', '-x', program, '--'];
  const path = launch.env.get('PATH') ?? DEFAULT_PATH;
  return callOf('run', [output, launch.workingDir ?? '', path, program, ...variablesOf(launch), ...starters, ...args]);
}

const shown = (name: Bytes): string => JSON.stringify(toText(name).slice(0, 300));
const cannotStart = ({ argv }: Launch, cause: string): string => `cannot start ${shown(argv[0] ?? '')}: ${cause}`;

/** Why no process could be given these arguments and variables. */
export function wordProblem(launch: Launch): string | undefined {
  const words = [...launch.argv, ...variablesOf(launch), launch.workingDir ?? ''];
  if (words.some((word) => word.includes('\0'))) return cannotStart(launch, 'an argument or variable has a zero byte');
  if (words.some(({ length }) => length >= LIMITS.variableBytes))
    return cannotStart(launch, 'an argument or variable is too large');
  return undefined;
}

/** Undefined for an event that is not a refusal. */
export function startErrorOf(launch: Launch, event: string, detail: Bytes): string | undefined {
  switch (event) {
    case 'no-folder':
      return `cannot use workingDir ${shown(detail)}: the task's user cannot make or enter it`;
    case 'no-command':
      return cannotStart(launch, 'it is not in the image, or not on PATH');
    case 'not-executable':
      return cannotStart(launch, "it is not a file that the task's user may execute");
    case 'no-format':
      return cannotStart(launch, 'it is not a program, and does not start with #!');
    case 'no-interpreter':
      return cannotStart(launch, `its interpreter ${shown(detail)} is not in the image, or cannot be executed`);
    default:
      return undefined;
  }
}
