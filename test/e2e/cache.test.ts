import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { loadImage, rclone, useNamespace } from './harness/index.ts';
import { outcomes } from './scenes/board.ts';
import { printing } from './scenes/data.ts';

const ns = useNamespace('cache');

/** Its result names the run that really ran it. */
const cached = (name: string, fields: object = {}) =>
  printing(name, 'echo "$DAGJOB_RUN"', { cache: { key: '"v1"' }, ...fields });

const tasksOf = async (name: string, spec: object) => (await ns.run(name, spec, 'Succeeded', 240)).status.tasks;

describe('cache', { concurrency: true }, () => {
  test('each partition is reused unless its key or inputs changed, or it failed', async () => {
    const each = cached('each', {
      partitions: 4,
      tolerateFailures: 1,
      cache: { key: 'partition == 1 ? run.name : "v1"' },
      inputs: { VALUE: 'partition == 2 ? run.name : "same"' },
      script: 'echo "$DAGJOB_RUN" > "$DAGJOB_RESULT"; [ "$DAGJOB_RUN $DAGJOB_PARTITION" != "first 3" ]',
    });
    const spec = { tasks: [each], outputs: { results: 'tasks.each.results' } };
    await ns.run('first', spec, 'Succeeded');
    const { status } = await ns.run('second', spec, 'Succeeded');
    assert.deepEqual(JSON.parse(status.outputs.results), ['first', 'second', 'second', 'second']);
  });

  test('an entry older than `maxAge` is replaced', async () => {
    const aged = (maxAge: string) => ({ tasks: [cached('aged', { cache: { key: '"v1"', maxAge } })] });
    await tasksOf('old', aged('1h'));
    await sleep(1000);
    assert.equal((await tasksOf('new', aged('1s'))).aged.result, 'new');
    const { aged: hit } = await tasksOf('newer', aged('1h'));
    assert.deepEqual([hit.phase, hit.reason, hit.result], ['Succeeded', 'CacheHit', 'new']);
  });

  test('new code under the same image tag runs', async () => {
    const image = `${ns.name}:v1`;
    const spec = { tasks: [cached('built', { image, script: '/version > "$DAGJOB_RESULT"' })] };
    for (const version of ['one', 'two']) {
      await loadImage(image, { from: 'busybox:1.35', files: { '/version': `#!/bin/sh\necho ${version}` } });
      assert.equal((await tasksOf(`image-${version}`, spec)).built.result, version);
    }
  });

  test('a hit skips the pure ancestors that only it needed', async () => {
    const spec = {
      tasks: [
        printing('shared', ':', { pure: true }),
        printing('root', ':', { pure: true }),
        printing('effect', ':'),
        printing('setup', ':', { pure: true, dependsOn: ['root', 'shared'] }),
        cached('slow', { dependsOn: ['setup', 'effect'] }),
        printing('after', 'echo "$SLOW"', { dependsOn: ['slow', 'shared'], inputs: { SLOW: 'tasks.slow.result' } }),
      ],
    };
    await tasksOf('cold', spec);
    const run = await ns.run('warm', spec, 'Succeeded');
    assert.deepEqual(outcomes(run), {
      shared: 'Succeeded',
      root: 'Skipped/NotNeeded',
      effect: 'Succeeded',
      setup: 'Skipped/NotNeeded',
      slow: 'Succeeded/CacheHit',
      after: 'Succeeded',
    });
    assert.equal(run.status.tasks.after.result, 'cold');
  });

  test('a hit lets nothing past an ancestor whose `when` is false, or whose approval is not given', async () => {
    const guarded = (guard: object) => ({
      tasks: [
        printing('guard', ':', { pure: true, ...guard }),
        cached('build', { dependsOn: ['guard'] }),
        printing('deploy', ':', { dependsOn: ['build'] }),
      ],
    });
    await tasksOf('open', guarded({}));
    const [shut, unapproved] = await Promise.all([
      tasksOf('shut', guarded({ when: 'run.name == "open"' })),
      ns.run('unapproved', guarded({ approval: { timeout: '1s' } })),
    ]);
    assert.deepEqual([shut.deploy.phase, unapproved.status.tasks.deploy.phase], ['Skipped', 'Skipped']);
  });

  test('a result that its own run never read is kept whole for one that does', async () => {
    const tasks = [cached('long', { resultLimit: '64Ki', script: 'seq 2000 > "$DAGJOB_RESULT"' })];
    await tasksOf('unread', { tasks });
    const { status } = await ns.run(
      'read',
      { tasks, outputs: { count: 'size(lines(tasks.long.result))' } },
      'Succeeded',
    );
    assert.deepEqual([status.tasks.long.reason, status.outputs.count], ['CacheHit', '2000']);
  });

  test('cached files outlive their run, follow the contents of their input, and are made again if lost', async () => {
    const storage = await ns.s3Storage();
    const model = (name: string, data: string) =>
      tasksOf(name, {
        storage,
        tasks: [
          { name: 'data', files: true, inputs: { NAME: 'run.name' }, script: `echo ${data} > "$DAGJOB_OUT/f"` },
          cached('train', {
            dependsOn: ['data'],
            pure: true,
            files: true,
            script: 'echo "$(cat "$DAGJOB_IN/data/f") by $DAGJOB_RUN" > "$DAGJOB_OUT/model"',
          }),
          printing('use', 'cat "$DAGJOB_IN/train/model"', { dependsOn: ['train'] }),
        ],
      });
    await model('maker', 'apples');
    await ns.kubectl('delete', 'dagjob', 'maker');
    const [same, changed] = await Promise.all([model('same', 'apples'), model('changed', 'pears')]);
    assert.deepEqual([same.data.attempts, same.train.reason, same.use.result], [1, 'CacheHit', 'apples by maker']);
    assert.equal(changed.use.result, 'pears by changed');

    await rclone('purge', `s3:${ns.name}/runs/cache`);
    const { train, use } = await model('bereft', 'apples');
    assert.equal(use.result, 'apples by bereft');
    assert.match(train.rerun, /^FilesNeeded/);
  });

  test('cached files are refused on a claim that goes with the run', async () => {
    const run = await ns.run('doomed', { tasks: [cached('train', { files: true })] }, 'Invalid');
    assert.equal(run.status.errors[0].field, 'spec.tasks[0].cache');
    assert.match(run.status.message, /storage that outlives the run/);
  });
});
