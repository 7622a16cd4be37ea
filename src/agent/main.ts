import { PATHS } from '../protocol/work.ts';
import { runAgent } from './commands.ts';

await runAgent(process.argv.slice(2), { ...PATHS, terminationLog: '/dev/termination-log', cgroup: '/sys/fs/cgroup' });
