// The shell that stands before a script in a bare pod, as process 1, in each shell that an image may have.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { describe, test, type TestContext } from 'node:test';
import { PATHS } from '../../../src/protocol/pod.ts';
import { container, PATH, until } from '../agent/pod.ts';
import { make, scratch } from '../agent/trees.ts';
import { podOf } from './pods.ts';

function bare(t: TestContext, shell: string, body: string, env = {}) {
  const root = make(scratch(t), 'ln -s /bin/busybox sh');
  const script = `#!${shell === 'busybox' ? `${root}/sh` : `/bin/${shell}`}\n${body}\n`;
  writeFileSync(`${root}/t.script`, script, { mode: 0o755 });
  const { command, lifecycle } = podOf({ script }).spec.containers[0]!;
  const argv = command!.map((word) => word.replaceAll('$$', '$').replace(PATHS.payload, root));
  return Object.assign(container(t, argv, { PATH, ...env }, root), { preStop: lifecycle!.preStop!.exec!.command! });
}

for (const shell of ['busybox', 'dash', 'bash']) {
  describe(`the relay in ${shell}`, { concurrency: true, timeout: 60_000 }, () => {
    test('leaves INT and QUIT as they were', async (t) => {
      const task = bare(t, shell, 'for s in INT QUIT; do /usr/bin/timeout -s $s 0.2 /bin/sleep 600; echo $?; done');
      assert.deepEqual([await task.code, task.log], [0, '124\n124\n']);
    });

    test("passes on the script's errors and exit code, and adds no words", async (t) => {
      const task = bare(t, shell, 'echo oops >&2; [ -e /proc/self/fd/3 ] || kill -KILL $$');
      assert.deepEqual([await task.code, task.errors], [137, 'oops\n']);
    });

    test("gives the script's child one TERM, and time to save", async (t) => {
      const child = `trap "echo TERM; t=1" TERM; echo up; until [ "$t" ]; do sleep 0.05; done; sleep 1; echo saved`;
      const task = bare(t, shell, `sh -c '${child}'; echo not reached`);
      await until(t, () => task.log.includes('up'));
      task.exec(task.preStop);
      task.signal('SIGTERM');
      assert.deepEqual([await task.code, task.log], [143, 'up\nTERM\nsaved\n']);
    });
  });
}

test('a bash script reads $BASH_ENV once', async (t) => {
  const BASH_ENV = `${make(scratch(t), 'echo "echo read" > rc')}/rc`;
  const task = bare(t, 'bash', 'echo ran', { BASH_ENV });
  assert.deepEqual([await task.code, task.log], [0, 'read\nran\n']);
});

test('a bash script keeps a variable that dash would drop', async (t) => {
  const task = bare(t, 'bash', 'printenv app.mode', { 'app.mode': 'x' });
  assert.deepEqual([await task.code, task.log], [0, 'x\n']);
});
