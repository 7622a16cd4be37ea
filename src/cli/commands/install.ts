import { type Command, InvalidArgumentError, Option } from 'commander';
import { label, LOG_LEVELS, storageOption } from '../../operator/options.ts';
import { DEFAULTS, type Installation, manifests } from '../../install/manifests.ts';
import { wholeNumber } from '../options.ts';
import { toYaml } from '../output.ts';

function imageName(text: string): string {
  if (/^\w[\w.:/@-]*$/.test(text)) return text;
  throw new InvalidArgumentError(`Give an image such as registry.example.com/${DEFAULTS.image}.`);
}

export function declare(command: Command): void {
  command
    .option('--image <image>', "the operator's image, which task pods pull too", imageName, DEFAULTS.image)
    .option('-n, --namespace <name>', "the operator's own namespace", label, DEFAULTS.namespace)
    .option('--namespaces <a,b>', 'run only in these, with no rights in any other (default: all)', (text) => [
      ...new Set(text.split(',').map(label)),
    ])
    .option('--shard <name>', 'run only what has the label dagjob.dev/shard with this value', label)
    .option('--storage <json>', 'the default for runs that set no storage', storageOption)
    .option('--replicas <count>', 'one leads, and the others stand by', wholeNumber, DEFAULTS.replicas)
    .addOption(
      new Option('--log-level <level>', 'how much the operator logs').choices(LOG_LEVELS).default(DEFAULTS.logLevel),
    )
    .option('--name <name>', "the name of the operator's Deployment and ServiceAccount", label, DEFAULTS.name)
    .option('--no-shared', "for a second operator: leave out the namespace, the CRDs, and users' roles and policy")
    .addHelpText('after', '\nExample:\n  dagjob install --image IMAGE | kubectl apply --server-side -f -')
    .action((options: Partial<Installation>) => {
      const objects = manifests({ ...DEFAULTS, ...options });
      process.stdout.write(objects.map(toYaml).join('---\n'));
    });
}
