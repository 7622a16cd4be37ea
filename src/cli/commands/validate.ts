import type { Command } from 'commander';
import { type Manifest, listFiles, readFile } from '../../manifest/read.ts';
import { ManifestError } from '../../manifest/source.ts';
import { type Checked, type Finding, checkManifests, formatFinding, hasErrors } from '../check.ts';
import { type InputOptions, inputPaths } from '../inputs.ts';
import { addFileInputs, outputOption } from '../options.ts';
import { printLines, printObject } from '../output.ts';
import { counted } from '../style.ts';
import { oneLine } from '../../client/text.ts';

export function declare(command: Command): void {
  addFileInputs(command)
    .addOption(outputOption('json', 'yaml'))
    .action(async (files: string[], options: InputOptions & { output?: 'json' | 'yaml' }) => {
      const manifests: Manifest[][] = [];
      const unreadable: Finding[] = [];
      for (const file of await listFiles(inputPaths(files, options), options)) {
        try {
          manifests.push(await readFile(file));
        } catch (error) {
          if (!(error instanceof ManifestError)) throw error;
          unreadable.push({ ...error.position, severity: 'error', field: '', message: error.reason });
        }
      }
      const checked = await checkManifests(manifests.flat());
      const findings = [...unreadable, ...checked.flatMap((object) => object.findings)];
      const valid = findings.every(({ severity }) => severity !== 'error');
      if (valid && !checked.some(({ ours }) => ours)) throw new Error('found no DagJob, CronDagJob or DagTemplate');
      if (!valid) process.exitCode = 1;
      if (options.output) return printObject({ valid, findings }, options.output);
      for (const finding of findings) console.error(formatFinding(finding));
      printLines(checked.filter((object) => object.ours && !hasErrors(object)).map(summary));
    });
}

function summary({ manifest, kind, name, plan, missingTemplate }: Checked): string {
  const outcome = plan
    ? `is valid: ${counted(plan.tasks.length, 'task')} in ${counted(plan.stages.length, 'stage')}`
    : `is valid as far as can be told without the DagTemplate ${missingTemplate}`;
  return oneLine(`${manifest.file}: ${kind} ${name} ${outcome}`);
}
