import { setMaxListeners } from 'node:events';
import { readFileSync } from 'node:fs';
import type { Places } from './places.ts';

const USAGE = 'usage: agent run FILE | serve|clean|export ORDER | idle SECONDS';

/** Aborts at TERM, which no longer ends the process. */
function stopSignal(): AbortSignal {
  const stop = new AbortController();
  setMaxListeners(0, stop.signal);
  process.on('SIGTERM', () => stop.abort());
  return stop.signal;
}

/** Runs one command and returns its exit code. Each loads only its own code. */
async function dispatch([command, argument = '']: string[], places: Places): Promise<number> {
  // Other users must be able to use what the agent makes.
  process.umask(0);
  const stop = stopSignal();
  if (command !== 'run' && command !== 'serve') stop.addEventListener('abort', () => process.exit(143));
  switch (command) {
    case 'run': {
      const { runTaskPod } = await import('./pods/task-pod.ts');
      const partition = Number(process.env.DAGJOB_PARTITION ?? 0);
      return runTaskPod(JSON.parse(readFileSync(argument, 'utf8')), partition, places, stop);
    }
    case 'serve':
      return (await import('./pods/shared-pod.ts')).serveSharedPod(JSON.parse(argument), places, stop);
    case 'clean':
      return (await import('./clean.ts')).clean(JSON.parse(argument), places);
    case 'export':
      await (await import('./export.ts')).exportFiles(JSON.parse(argument), process.stdout);
      await new Promise((resolve) => process.stdout.write('', resolve));
      return 0;
    case 'idle':
      await new Promise((resolve) => setTimeout(resolve, Number(argument) * 1000));
      return 0;
    default:
      throw new Error(USAGE);
  }
}

export async function runAgent(argv: string[], places: Places): Promise<void> {
  process.exitCode = await dispatch(argv, places).catch((error: Error) => {
    console.error(`dagjob agent: ${error.message}`);
    return 1;
  });
  // Stalled requests must not hold the pod. But `process.exit` can deadlock with V8's compiler threads while they
  // are busy, so it comes only after a quiet moment, and only if Node has not ended by itself.
  setTimeout(() => process.exit(), 250).unref();
}
