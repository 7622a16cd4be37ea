/** The agent with its volume in the folder given as the first argument. It prints its peak memory as it exits. */
import { readFileSync } from 'node:fs';
import { runAgent } from '../src/agent/commands.ts';
import { PATHS } from '../src/protocol/work.ts';

const [work, ...argv] = process.argv.slice(2);
// Not `maxRSS`, which starts from that of the parent process.
process.on('exit', () => console.log(/VmHWM.*/.exec(readFileSync('/proc/self/status', 'utf8'))![0]));
await runAgent(argv, { ...PATHS, work: work!, terminationLog: '/dev/null', cgroup: '/sys/fs/cgroup' });
