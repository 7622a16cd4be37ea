import { Command } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { COMMANDS, overview } from './commands.ts';
import { addClusterOptions } from './options.ts';

export async function main(args: string[]): Promise<void> {
  process.stdout.on('error', (error) => void fail(error));
  process.on('uncaughtException', (error) => void fail(error));
  try {
    if (args[0] === '__complete') {
      const { complete } = await import('./complete.ts');
      await complete(args.slice(1));
    } else {
      const words = args[0] === 'help' ? [...args.slice(1), '--help'] : args;
      await program().parseAsync(words, { from: 'user' });
    }
  } catch (error) {
    await fail(error);
  }
}

function program(): Command {
  const root = new Command('dagjob').version(manifest.version).enablePositionalOptions().helpCommand(false);
  addClusterOptions(root);
  for (const entry of Object.values(COMMANDS).flat()) {
    const command = root.command(entry.name).description(entry.summary);
    root.hook('preSubcommand', async (_root, chosen) => {
      if (chosen !== command) return;
      (await entry.load())(command);
      if (!entry.offline) addClusterOptions(command);
      // kubectl takes its options before the command too.
      for (const [key, value] of Object.entries(root.opts())) command.setOptionValue(key, value);
    });
  }
  root.helpInformation = () => `${overview()}\n`;
  return root;
}

async function fail(error: unknown): Promise<void> {
  // As in `dagjob logs NAME | head`, a closed pipe only means that the reader has all that it wants.
  if ((error as NodeJS.ErrnoException | undefined)?.code !== 'EPIPE') {
    const { explain } = await import('../client/errors.ts');
    const text = process.env.DAGJOB_DEBUG && error instanceof Error ? error.stack : explain(error);
    process.exitCode = 1;
    await new Promise((resolve) => process.stderr.write(`error: ${text}\n`, resolve));
    if (process.stdout.writableLength > 0) await new Promise((resolve) => process.stdout.write('', resolve));
  }
  // Exiting right after busy work can deadlock Node with its compiler threads, so this is only for what lingers.
  setTimeout(() => process.exit(), 250).unref();
}
