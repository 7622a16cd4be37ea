import { cpSync, readFileSync } from 'node:fs';
import type { CleanOrder } from '../protocol/work.ts';
import type { Places } from './places.ts';

const USAGE = 'usage: agent fetch|publish|serve|run FILE | clean|export ORDER | install | idle SECONDS';

/** Runs one command and returns its exit code. Each loads only its own code. */
async function dispatch([command, argument = '', busybox]: string[], places: Places): Promise<number> {
  const order = <Order>(): Order => JSON.parse(readFileSync(argument, 'utf8'));
  const partition = Number(process.env.DAGJOB_PARTITION ?? 0);
  // Other users must be able to use what the agent makes. The runner keeps its umask, which tasks inherit.
  if (command !== 'run') process.umask(0);
  // As PID 1, a process gets only the signals that it handles.
  if (command !== 'run' && command !== 'serve') process.on('SIGTERM', () => process.exit(143));
  switch (command) {
    case 'fetch':
    case 'publish': {
      const { fetchStep, publishStep, reportStep } = await import('./steps.ts');
      return reportStep(() => (command === 'fetch' ? fetchStep : publishStep)(order(), partition, places), places);
    }
    case 'clean': {
      const [{ reportStep }, { openStore }] = await Promise.all([import('./steps.ts'), import('./store/open.ts')]);
      return reportStep(async () => {
        const { store, prefix }: CleanOrder = JSON.parse(argument);
        await (await openStore(store)).removeAll(prefix);
        return {};
      }, places);
    }
    case 'export':
      await (await import('./export.ts')).exportFiles(JSON.parse(argument), partition, process.stdout);
      return 0;
    case 'idle':
      await new Promise((resolve) => setTimeout(resolve, Number(argument) * 1000));
      return 0;
    case 'install':
      cpSync(places.runtime, places.runtimeCopy, { recursive: true, verbatimSymlinks: true });
      return 0;
    case 'serve':
      return (await import('./runner/serve.ts')).serve(order(), places);
    case 'run':
      return (await import('./runner/run.ts')).run(order(), places, busybox);
    default:
      throw new Error(USAGE);
  }
}

export async function runAgent(argv: string[], places: Places): Promise<void> {
  const code = await dispatch(argv, places).catch((error: Error) => {
    console.error(`dagjob agent: ${error.message}`);
    return 1;
  });
  for (const stream of [process.stdout, process.stderr]) await new Promise((resolve) => stream.write('', resolve));
  process.exitCode = code;
  // Stalled requests must not hold the pod. But `process.exit` can deadlock with V8's compiler threads while they
  // are busy, so it comes only after a quiet moment, and only if Node has not ended by itself.
  setTimeout(() => process.exit(), 250).unref();
}
