/** The command of an attempt in a shared pod, where the kubelet has not made it. */
import { folderVariables } from '../../protocol/pod.ts';
import type { AttemptWork, SharedTaskWork } from '../../protocol/work.ts';
import { type Bytes, toBytes } from '../tree/entry.ts';
import type { Command } from './processes.ts';

/** In an attempt's folder. */
export const TMP_FOLDER = 'tmp';

/** The image or the container runtime sets these, after the kubelet has expanded references. */
const UNSEEN_BY_KUBELET = new Set(['PATH', 'HOME', 'HOSTNAME']);

/** As the kubelet does: `$$` is `$`, and a reference to a variable that is not set stays as it is. */
function expand(text: Bytes, valueOf: (name: Bytes) => Bytes | undefined): Bytes {
  return text.replaceAll(/\$\$|\$\(([^)]*)\)/g, (whole, name?: string) =>
    name === undefined ? '$' : (valueOf(name) ?? whole),
  );
}

export function commandOf(
  task: Pick<SharedTaskWork, 'argv' | 'env' | 'variables' | 'files'>,
  attempt: Pick<AttemptWork, 'partition' | 'number' | 'variables'>,
  folder: string,
  container: Command['env'],
): Command {
  const literal = {
    DAGJOB_PARTITION: `${attempt.partition}`,
    ...task.variables,
    DAGJOB_ATTEMPT: `${attempt.number}`,
    ...folderVariables(folder, task.files),
    ...attempt.variables,
  };
  const own = new Map(Object.entries(literal).map(([name, value]) => [toBytes(name), toBytes(value)]));
  const valueOf = (name: Bytes): Bytes | undefined =>
    own.get(name) ?? (UNSEEN_BY_KUBELET.has(name) ? undefined : container.get(name));
  for (const { name, value } of task.env) own.set(toBytes(name), expand(toBytes(value), valueOf));
  return {
    argv: task.argv.map((word) => expand(toBytes(word), valueOf)),
    env: new Map([...container, ['TMPDIR', toBytes(`${folder}/${TMP_FOLDER}`)], ...own]),
  };
}
