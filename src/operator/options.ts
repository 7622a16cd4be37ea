import { type Command, InvalidArgumentError, Option } from 'commander';
import * as z from 'zod';
import packageJson from '../../package.json' with { type: 'json' };
import { type Storage, storage } from '../api/storage.ts';

export interface OperatorOptions {
  kubeconfig?: string;
  context?: string;
  agentImage: string;
  namespaces: string[];
  shard?: string;
  storage: Storage;
  leaseName?: string;
  leaseNamespace?: string;
  port: number;
  logLevel: string;
}

export const LOG_LEVELS = ['debug', 'info', 'warn', 'error'];

const LABEL = /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/;

export function label(text: string): string {
  if (!LABEL.test(text))
    throw new InvalidArgumentError(`"${text}" is not a name of lower-case letters, digits and "-".`);
  return text;
}

export function storageOption(text: string): Storage {
  try {
    return storage.parse(JSON.parse(text));
  } catch (error) {
    const cause = error instanceof z.ZodError ? z.prettifyError(error).replace(/\s+/g, ' ') : (error as Error).message;
    throw new InvalidArgumentError(`It must be a \`storage\` as JSON, such as {"s3":{"bucket":"files"}}: ${cause}`);
  }
}

function port(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > 65_535)
    throw new InvalidArgumentError('It must be a number from 0 to 65535.');
  return Number(text);
}

export function addOperatorOptions(command: Command): Command {
  return command
    .option('--kubeconfig <file>', "the kubeconfig to use (default: kubectl's, or the pod's account)")
    .option('--context <name>', 'the kubeconfig context to use')
    .addOption(
      new Option('--agent-image <image>', 'our image, for the containers added to pods')
        .env('DAGJOB_AGENT_IMAGE')
        .default(`dagjob:${packageJson.version}`),
    )
    .option(
      '--namespaces <names>',
      'only these namespaces, with commas between them',
      (text) => text.split(',').map(label),
      [],
    )
    .option(
      '--shard <name>',
      'only what has the label dagjob.dev/shard=NAME (default: only what has no such label)',
      label,
    )
    .option('--storage <json>', 'the storage of runs that name none', storageOption, {})
    .option('--lease-namespace <name>', 'where the Lease is (default: the namespace of the pod or context)', label)
    .addOption(
      new Option('--lease-name <name>', "the Lease's name (default: from the shard and namespaces)").env(
        'DAGJOB_LEASE_NAME',
      ),
    )
    .option('--port <number>', 'for /healthz, /readyz and /metrics', port, 8080)
    .addOption(new Option('--log-level <level>', 'how much to log').choices(LOG_LEVELS).default('info'));
}
