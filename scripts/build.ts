// Bundles the programs into dist/.
import { mkdir, readdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { build } from 'esbuild';
import type { BuildOptions, OutputFile, Plugin } from 'esbuild';

const ROOT = dirname(import.meta.dirname);
const DIST = join(ROOT, 'dist');
const LAUNCHER = join(ROOT, 'src/agent/launcher');
const CLI = join(DIST, 'dagjob.js');

// Chunks lie beside their entry, so a path relative to `import.meta.url` means the same in all of them.
const NODE: BuildOptions = {
  platform: 'node',
  target: 'node20',
  // A library's ES modules can be pruned; its CommonJS cannot.
  mainFields: ['module', 'main'],
  splitting: true,
  chunkNames: 'chunk-[hash]',
  // Names stay, for the sake of stack traces.
  minifySyntax: true,
  minifyWhitespace: true,
  lineLimit: 200,
  // Bundled CommonJS libraries still call `require` for Node's own modules.
  banner: { js: "import{createRequire as requireAt}from'node:module';const require=requireAt(import.meta.url);" },
};

const BUNDLES: BuildOptions[] = [
  { ...NODE, entryPoints: { dagjob: 'src/cli/main.ts' }, outdir: DIST },
  { ...NODE, entryPoints: { operator: 'src/operator/main.ts' }, outdir: DIST },
  { ...NODE, entryPoints: { agent: 'src/agent/main.ts' }, outdir: join(DIST, 'agent') },
  { platform: 'browser', minify: true, entryPoints: { main: 'src/ui/web/main.tsx' }, outdir: join(DIST, 'web') },
];

// KubeConfig imports these for the generated API classes. We send requests through node:https, and need not load them.
const WITHOUT_GENERATED_CLIENT: Plugin = {
  name: 'without-generated-client',
  setup(bundler) {
    bundler.onResolve({ filter: /^(undici|\.\/gen\/index\.js)$/ }, ({ path, importer }) =>
      importer.endsWith(join('client-node', 'dist', 'config.js')) ? { path, namespace: 'absent' } : undefined,
    );
    bundler.onLoad({ filter: /./, namespace: 'absent' }, () => ({
      contents: `export function Agent() { throw new Error('scripts/build.ts leaves the generated client out'); }
        export { Agent as ProxyAgent, Agent as createConfiguration, Agent as ServerConfiguration };`,
    }));
  },
};

async function bundle(options: BuildOptions): Promise<OutputFile[]> {
  const result = await build({
    absWorkingDir: ROOT,
    bundle: true,
    format: 'esm',
    write: false,
    plugins: [WITHOUT_GENERATED_CLIENT],
    ...options,
  });
  return result.outputFiles ?? [];
}

// Each file is swapped in whole, so a CLI that starts during a build never reads half of one.
async function publish(files: Map<string, string>): Promise<void> {
  for (const [path, text] of files) {
    const draft = `${path}.${process.pid}.draft`;
    await mkdir(dirname(path), { recursive: true });
    await writeFile(draft, text, { mode: path === CLI ? 0o755 : 0o644 });
    await rename(draft, path);
  }
  for (const entry of await readdir(DIST, { recursive: true, withFileTypes: true })) {
    const path = join(entry.parentPath, entry.name);
    if (entry.isFile() && !files.has(path) && !path.endsWith('.draft')) await rm(path, { force: true });
  }
}

async function main(): Promise<void> {
  const outputs = (await Promise.all(BUNDLES.map(bundle))).flat();
  const files = new Map(outputs.map(({ path, text }) => [path, text]));
  files.set(CLI, files.get(CLI)!.replace(/^(#!.*\n)?/, '#!/usr/bin/env node\n'));
  // These folders are copied away from the package, and Node would have to guess what kind of module they hold.
  for (const folder of [DIST, join(DIST, 'agent')]) files.set(join(folder, 'package.json'), '{"type": "module"}\n');
  for (const name of await readdir(LAUNCHER))
    if (name.endsWith('.sh')) files.set(join(DIST, 'agent', name), await readFile(join(LAUNCHER, name), 'utf8'));
  await publish(files);
}

await main().catch((error: Error) => {
  // esbuild has printed its own errors already.
  if (!('errors' in error)) throw error;
  process.exitCode = 1;
});
