import { PATHS } from '../protocol/pod.ts';
import { runAgent } from './commands.ts';

void runAgent(process.argv.slice(2), { ...PATHS, terminationLog: '/dev/termination-log' });
