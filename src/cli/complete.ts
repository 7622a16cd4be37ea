/** The candidates for the last of the words on a command line, from the commands' own declarations. */
import { Command, type Option } from 'commander';
import type { Metadata } from '../api/objects.ts';
import { COMMANDS } from './commands.ts';
import { type ClusterOptions, addClusterOptions } from './options.ts';

const PATIENCE_MS = 3000;

export async function complete(words: string[]): Promise<void> {
  setTimeout(() => process.exit(), PATIENCE_MS).unref();
  // bash hands over `--flag=value` as three words.
  const before = words.slice(0, -1).filter((word) => word !== '=');
  const word = words.at(-1) ?? '';
  const found = await candidates(before, word).catch(() => []);
  for (const candidate of found) if (candidate.startsWith(word)) console.log(candidate);
}

async function candidates(before: string[], word: string): Promise<readonly string[]> {
  const entries = Object.values(COMMANDS).flat();
  let command = new Command();
  addClusterOptions(command);
  let chosen: string | undefined;
  let pending: Option | undefined;
  const values: Record<string, string> = {};
  const operands: string[] = [];
  for (const token of before) {
    if (pending) {
      values[pending.attributeName()] = token;
      pending = undefined;
    } else if (token.startsWith('-')) {
      pending = command.options.find((option) => option.required && [option.short, option.long].includes(token));
    } else if (chosen === undefined) {
      const entry = entries.find(({ name }) => name === token);
      if (!entry) return [];
      chosen = token;
      command = new Command();
      (await entry.load())(command);
      if (!entry.offline) addClusterOptions(command);
    } else if (command.commands.some((inner) => inner.name() === token)) {
      command = command.commands.find((inner) => inner.name() === token)!;
    } else operands.push(token);
  }

  if (pending?.long === '--from' && chosen === 'retry') return names('task', values, operands[0]);
  if (pending?.long === '--from' && chosen === 'submit') return names('template', values);
  if (pending) return pending.argChoices ?? [];
  if (word.startsWith('-')) return [...command.options.flatMap((option) => option.long ?? []), '--help'];
  if (chosen === undefined) return entries.map(({ name }) => name);
  if (command.commands.length > 0) return command.commands.map((inner) => inner.name());
  const all = command.registeredArguments;
  const argument = all[operands.length] ?? all.find(({ variadic }) => variadic);
  if (argument?.name() === 'name') return names(chosen === 'backfill' ? 'schedule' : 'run', values);
  if (argument?.name() === 'task') return names('task', values, operands[0]);
  return argument?.argChoices ?? [];
}

async function names(
  kind: 'run' | 'schedule' | 'template' | 'task',
  options: ClusterOptions,
  run = '',
): Promise<string[]> {
  const { withCluster } = await import('./cluster.ts');
  const { CRON_DAG_JOBS, DAG_JOBS, DAG_TEMPLATES } = await import('../kube/resources.ts');
  return withCluster(options, async ({ kube, namespace }) => {
    if (kind === 'task') {
      const { loadRun } = await import('../client/load.ts');
      return Object.keys((await loadRun(kube, namespace, run)).status.tasks ?? {});
    }
    const resource = { run: DAG_JOBS, schedule: CRON_DAG_JOBS, template: DAG_TEMPLATES }[kind];
    const objects = await kube.list<{ metadata: Metadata }>(resource, namespace, { metadataOnly: true });
    return objects.map(({ metadata }) => metadata.name);
  });
}
