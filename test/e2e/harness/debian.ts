// There is no registry, so a Debian-like image is made of the packages that the host has installed.
import { existsSync, lstatSync, realpathSync } from 'node:fs';
import { chmod, cp, mkdir, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { attempt, output } from './commands.ts';

/** Links into /usr, in the image as on the host. */
const MERGED = ['bin', 'sbin', 'lib', 'lib64'];
const PYTHON = '/usr/bin/python3';
const COMMON_MODULES = 'encodings collections ctypes enum.py functools.py operator.py reprlib.py signal.py types.py';

/** Copies the packages' files, less their manuals, and the libraries that they load. */
export async function addPackages(root: string, packages: string[]): Promise<void> {
  for (const folder of MERGED) {
    await mkdir(join(root, 'usr', folder), { recursive: true });
    await symlink(`usr/${folder}`, join(root, folder));
  }
  await mkdir(join(root, 'tmp'));
  await chmod(join(root, 'tmp'), 0o1777);

  const files = (await output('dpkg', ['--listfiles', ...packages]))
    .split('\n')
    .filter((path) => /^\/(usr\/)?(s?bin|lib)\//.test(path) && existsSync(path) && !lstatSync(path).isDirectory());
  for (const path of files) await cp(path, join(root, path), { verbatimSymlinks: true });

  // ldd fails for the scripts among them, and still lists the libraries of the rest.
  const { stdout } = await attempt(
    'ldd',
    files.filter((path) => /bin\/|\.so$/.test(path)),
  );
  for (const path of new Set(stdout.match(/\/\S+(?= \(0x)/g))) await cp(realpathSync(path), join(root, path));

  if (files.includes(PYTHON)) await compileCommonModules(root);
}

/** Or each start of Python would compile them. A layer keeps no file times, so these must not be checked. */
async function compileCommonModules(root: string): Promise<void> {
  const library = (await output(PYTHON, ['-Ic', 'import os; print(os.path.dirname(os.__file__))'])).trim();
  const modules = COMMON_MODULES.split(' ').map((name) => join(root, library, name));
  await output(PYTHON, ['-Im', 'compileall', '-q', '-s', root, '--invalidation-mode=unchecked-hash', ...modules]);
}
