// Images for tests. Loading one disturbs nobody, so long as its name is the test's own.
import { hash } from 'node:crypto';
import { cp, mkdir, mkdtemp, rm, symlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { addPackages } from './debian.ts';
import { ctl } from './controls.ts';

export interface Image {
  /** An image to add to, such as `busybox:1.35`. Only its files are taken. Default: nothing at all. */
  from?: string;
  /** Debian packages that are installed on the host. */
  packages?: string[];
  /** Executable files by their path in the image: text, a file to copy from the host, or a symbolic link. */
  files?: Record<string, string | { copy: string } | { link: string }>;
  /** The OCI run configuration: `Entrypoint`, `Cmd`, `Env`, `User`, `WorkingDir`. */
  config?: object;
}

/** Loads an image into every node. Loading under a name that is taken moves the name, as a push does. */
export async function loadImage(name: string, image: Image): Promise<string> {
  const { from = 'scratch', packages, files = {}, config = {} } = image;
  const root = await mkdtemp(join(tmpdir(), 'dagjob-image-'));
  try {
    if (packages) await addPackages(root, packages);
    for (const [path, content] of Object.entries(files)) {
      const target = join(root, path);
      await mkdir(dirname(target), { recursive: true });
      if (typeof content === 'string') await writeFile(target, content, { mode: 0o755 });
      else if ('link' in content) await symlink(content.link, target);
      else await cp(content.copy, target, { dereference: true });
    }
    await ctl('image', 'load', name, from, root, JSON.stringify(config));
    return name;
  } finally {
    await rm(root, { recursive: true });
  }
}

export async function tagImage(name: string, newName: string): Promise<void> {
  await ctl('image', 'tag', name, newName);
}

/** An image with no shell and no libc. Its one file is the static program `/echo`. */
export function loadBareImage(): Promise<string> {
  return loadImage('bare:test', { files: { '/echo': { copy: '/bin/busybox' } } });
}

/** An image whose own entrypoint prints `entrypoint: ARGS` and makes that the task's result. Its CMD is `default`. */
export function loadEntrypointImage(): Promise<string> {
  return loadImage('entrypoint:test', {
    from: 'busybox:1.35',
    files: { '/entrypoint': '#!/bin/sh\necho "entrypoint: $*" | tee "${DAGJOB_RESULT:-/dev/null}"\n' },
    config: { Entrypoint: ['/entrypoint'], Cmd: ['default'] },
  });
}

const PATH = 'PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin';
const DEBIAN = {
  packages: ['dash', 'bash', 'coreutils', 'grep', 'sed', 'mawk'],
  files: {
    '/usr/bin/awk': { link: 'mawk' },
    '/etc/passwd': 'root:x:0:0::/root:/bin/bash\napp:x:1000:1000::/home/app:/bin/sh\n',
    '/etc/group': 'root:x:0:\nstaff:x:50:app\napp:x:1000:\n',
  },
  config: { Env: [PATH, 'LANG=C.UTF-8'], Cmd: ['bash'], WorkingDir: '/usr' },
};
const PYTHON = ['python3-minimal', 'python3.11-minimal', 'libpython3.11-minimal', 'libpython3.11-stdlib'];

const STOCK = {
  /** dash as `sh`, bash and GNU's tools. It starts in /usr, and knows the user 1000. */
  debian: DEBIAN,
  /** The same, with Debian's Python and its standard library. */
  python: { ...DEBIAN, packages: [...DEBIAN.packages, ...PYTHON] },
  /** No shell, libc, /tmp or /etc/passwd. Its one file is the static program `/awk`, which is its entrypoint. */
  'no-shell': { files: { '/awk': { copy: '/bin/busybox' } }, config: { Entrypoint: ['/awk'] } },
  /** busybox, as the user 1234. */
  'own-user': { from: 'busybox:1.35', config: { Env: [PATH], User: '1234:1234' } },
  /** busybox, with an entrypoint that runs its argument as a script. */
  'sh-entrypoint': { from: 'busybox:1.35', config: { Env: [PATH], Entrypoint: ['sh', '-ec'] } },
} satisfies Record<string, Image>;

export type StockImage = keyof typeof STOCK;

/** The name that `loadStockImages` gives it. */
export const stockImage = (image: StockImage) => `${image}:test`;

/** Builds those that the cluster does not have yet. */
export async function loadStockImages(...images: StockImage[]): Promise<void> {
  for (const image of images) {
    const built = `${image}:${hash('sha1', JSON.stringify(STOCK[image])).slice(0, 12)}`;
    const tag = () => tagImage(built, stockImage(image));
    await tag().catch(() => loadImage(built, STOCK[image]).then(tag));
  }
}
