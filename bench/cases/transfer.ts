/** A tree up to the S3 server and down again, by the agent and by rclone, both as processes on this machine. */
import { randomBytes } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { build } from 'esbuild';
import type { StoreAddress } from '../../src/protocol/files.ts';
import { output, ROOT } from '../../test/e2e/harness/commands.ts';
import { rclone, rcloneEnv, s3Server } from '../../test/e2e/harness/s3.ts';
import type { Move } from '../agent-on-host.ts';
import type { Case, Sample, Trial } from '../case.ts';
import { range } from '../graphs.ts';
import { scratchFolder } from '../scratch.ts';

const BUCKET = 'dagjob-bench-transfer';
const IN = 'in';
const OUT = 'out';
const COPY = `${IN}/parent`;

type Fill = (folder: string, size: Trial['size']) => Promise<void> | void;
/** Moves `OUT` in the folder to the bucket, and from there to `COPY`. */
type Mover = (work: string) => Promise<Sample>;

const oneLargeFile: Fill = (folder, size) =>
  writeFile(
    join(folder, 'data'),
    range(size(1024))
      .values()
      .map(() => randomBytes(2 ** 20)),
  );

const manySmallFiles: Fill = (folder, size) => {
  for (const at of range(size(20_000))) {
    mkdirSync(join(folder, `${at % 100}`), { recursive: true });
    writeFileSync(join(folder, `${at % 100}/${at}`), randomBytes(4096));
  }
};

async function upAndDown(up: () => Promise<unknown>, down: () => Promise<unknown>): Promise<Sample> {
  const start = performance.now();
  await up();
  const upSeconds = (performance.now() - start) / 1000;
  await down();
  return { seconds: (performance.now() - start) / 1000, upSeconds };
}

const withAgent: Mover = async (work) => {
  await build({
    entryPoints: { agent: join(import.meta.dirname, '../agent-on-host.ts') },
    outdir: join(work, 'program'),
    bundle: true,
    splitting: true,
    platform: 'node',
    target: 'node20',
    format: 'esm',
    mainFields: ['module', 'main'],
    banner: { js: "import{createRequire as requireAt}from'node:module';const require=requireAt(import.meta.url);" },
  });
  const { hostEndpoint, region, accessKeyId, secretAccessKey } = s3Server();
  const env = { AWS_ACCESS_KEY_ID: accessKeyId, AWS_SECRET_ACCESS_KEY: secretAccessKey };
  const store: StoreAddress = { kind: 's3', bucket: BUCKET, endpoint: hostEndpoint, region };
  let agentMib = 0;
  const agent = async (move: Move): Promise<void> => {
    const said = await output(process.execPath, [join(work, 'program/agent.js'), JSON.stringify(move)], { env });
    agentMib = Math.max(agentMib, Number(/VmHWM:\s*(\d+)/.exec(said)![1]) / 1024);
  };
  const outputs = [{ key: 'tree', partitions: '0' }];
  const times = await upAndDown(
    () => agent({ store, folder: join(work, OUT), commit: { key: 'tree' } }),
    () => agent({ store, folder: join(work, IN), inputs: [{ parent: 'parent', layout: 'one', outputs }] }),
  );
  return { ...times, agentMib };
};

function slowRclone(...args: string[]): Promise<string> {
  return output(join(ROOT, '.local/bin/rclone'), args, { env: rcloneEnv(), seconds: 600 });
}

const withRclone: Mover = (work) => {
  // The agent asks nothing about each file either.
  const tuning = ['--transfers=16', '--no-check-dest', '--s3-no-check-bucket', '--s3-no-head', '--use-server-modtime'];
  return upAndDown(
    () => slowRclone('copy', ...tuning, join(work, OUT), `s3:${BUCKET}/tree`),
    () => slowRclone('copy', ...tuning, `s3:${BUCKET}/tree`, join(work, COPY)),
  );
};

function transfer(name: string, fill: Fill, move: Mover, once = false): Case {
  return {
    name: `transfer/${name}`,
    once,
    async measure({ size }) {
      await using work = await scratchFolder();
      for (const folder of [IN, OUT]) mkdirSync(join(work.path, folder));
      await fill(join(work.path, OUT), size);
      await rclone('mkdir', `s3:${BUCKET}`);
      try {
        const sample = await move(work.path);
        await output('diff', ['-rq', join(work.path, OUT), join(work.path, COPY)]);
        return sample;
      } finally {
        await slowRclone('purge', '--checkers=32', `s3:${BUCKET}`);
      }
    },
  };
}

export const TRANSFER_CASES: Case[] = [
  transfer('large', oneLargeFile, withAgent),
  transfer('large-rclone', oneLargeFile, withRclone),
  transfer('small', manySmallFiles, withAgent),
  transfer('small-rclone', manySmallFiles, withRclone, true),
];
