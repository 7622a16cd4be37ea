import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { lstatSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, readlinkSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { TestContext } from 'node:test';

export function scratch(t: TestContext) {
  const folder = mkdtempSync(join(tmpdir(), 'dagjob-agent-'));
  t.after(() => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
  return folder;
}

/** Makes a folder and runs a script in it. */
export function make(folder: string, script = '') {
  mkdirSync(folder, { recursive: true });
  execFileSync('sh', ['-ec', script], { cwd: folder });
  return folder;
}

export const AWKWARD_TREE = `
  mkdir -p empty a/b/c
  echo text > a/b/c/file; : > nothing; seq 200000 > numbers
  printf '#!/bin/sh\\n' > tool; chmod 700 tool; echo secret > private; chmod 600 private; chmod 700 a/b
  ln numbers a/same-numbers; ln -s ../nowhere dangling; ln -s /etc outside; ln -s a/b relative
  echo 1 > 'żółć 日本語'; echo 2 > "$(printf 'not\\377utf8')"; echo 3 > "$(printf 'new\\nline=')"; echo 4 > '-back\\slash '
  ln -s "$(printf 'to\\376')" raw-target; ln "$(printf 'not\\377utf8')" z-raw-link
  long=$(printf '%0250d' 0); mkdir -p $long/$long; echo deep > $long/$long/$long; ln -s $long/$long/$long far`;

/** Everything about a tree that must be passed on, by path. */
export function snapshot(root: string, prefix = '', inodes = new Map<number, string>()) {
  const found: Record<string, string> = {};
  const at = (path: string) => Buffer.from(`${root}/${path}`, 'latin1');
  for (const name of readdirSync(at(prefix), 'latin1').sort()) {
    const path = prefix + name;
    const stats = lstatSync(at(path));
    const mode = (stats.mode & 0o777).toString(8);
    if (stats.isSymbolicLink()) found[path] = `-> ${readlinkSync(at(path), 'latin1')}`;
    else if (stats.isDirectory())
      Object.assign(found, { [path]: `folder ${mode}` }, snapshot(root, `${path}/`, inodes));
    else {
      const digest = createHash('md5')
        .update(readFileSync(at(path)))
        .digest('hex');
      found[path] = inodes.get(stats.ino) ?? `${mode} ${Math.floor(stats.mtimeMs / 1000)} ${digest}`;
      inodes.set(stats.ino, `same as ${path}`);
    }
  }
  return found;
}
