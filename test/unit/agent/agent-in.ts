// The agent, with its container's paths under the folder given as the first argument.
import { runAgent } from '../../../src/agent/commands.ts';

const [root, ...argv] = process.argv.slice(2);
if (process.env.AGENT_USER) {
  // That user may be unable to read the sources.
  const parts = ['pods/task-pod', 'pods/shared-pod', 'fetch', 'output', 'store/volume'];
  await Promise.all(parts.map((part) => import(`../../../src/agent/${part}.ts`)));
  process.setgid!(Number(process.env.AGENT_USER));
  process.setuid!(Number(process.env.AGENT_USER));
}
await runAgent(argv, {
  work: `${root}/dagjob/work`,
  gate: `${root}/dagjob/gate`,
  podInfo: `${root}/dagjob/pod`,
  terminationLog: `${root}/termination-log`,
});
