import type { Command } from 'commander';
import { importArgo } from '../../argo/import.ts';
import type { Remark } from '../../argo/refusal.ts';
import type { Manifest } from '../../manifest/read.ts';
import { formatPosition } from '../../manifest/source.ts';
import { type InputOptions, readInputs } from '../inputs.ts';
import { addFileInputs, collect, outputOption } from '../options.ts';
import { printObject, toYaml } from '../output.ts';
import { oneLine } from '../../client/text.ts';

interface Options extends InputOptions {
  parameter?: string[];
  entrypoint?: string;
  output?: 'json' | 'yaml';
}

export function declare(command: Command): void {
  addFileInputs(
    command
      .command('argo')
      .description("Turn Argo's Workflows, WorkflowTemplates and CronWorkflows into DagJob's kinds"),
  )
    .option('-p, --parameter <name=value>', "set a workflow's parameter", collect)
    .option('--entrypoint <template>', 'start from this template')
    .addOption(outputOption('yaml', 'json'))
    .action(async (files: string[], options: Options) => {
      const parameters = new Map(options.parameter?.map(assignment));
      const manifests = await readInputs(files, options);
      const { objects, refusals, notes } = importArgo(
        manifests.map(({ value }) => value),
        { parameters, entrypoint: options.entrypoint },
      );
      for (const refusal of refusals) console.error(describe(refusal, 'error', manifests));
      if (refusals.length > 0) process.exitCode = 1;
      else if (objects.length === 0) throw new Error('found no Workflow, WorkflowTemplate or CronWorkflow');
      else {
        for (const note of notes) console.error(describe(note, 'note', manifests));
        if (options.output !== 'json') process.stdout.write(objects.map(toYaml).join('---\n'));
        else printObject(objects.length > 1 ? { apiVersion: 'v1', kind: 'List', items: objects } : objects[0], 'json');
      }
    });
}

function assignment(text: string): [string, string] {
  const [, name, value] = /^([\w-]+)=(.*)$/s.exec(text) ?? [];
  if (name === undefined) throw new Error(`-p ${text}: write it as name=value`);
  return [name, value!];
}

function describe({ at: [index, ...path], message }: Remark, severity: string, manifests: Manifest[]): string {
  const field = path
    .map((key) => (typeof key === 'number' ? `[${key}]` : `.${key}`))
    .join('')
    .slice(1);
  return oneLine(`${formatPosition(manifests[Number(index)]!.locate(path))}: ${severity}: ${field}: ${message}`);
}
