/** Two leaders with the same run, both of whose writes reach the API server. */
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { LedgerStore, SupersededError } from '../../../src/operator/runs/ledger-store.ts';
import { ApiServer } from '../../simulation/api-server.ts';
import { Timeline } from '../../simulation/timeline.ts';

const save = (store: LedgerStore) => store.save({}, { requests: '' });

function record(store: LedgerStore, task: string): LedgerStore {
  store.ledger.setTask(task, { round: 0, count: 1 });
  return store;
}

const known = ({ ledger }: LedgerStore) => [...ledger.keys()].filter((key) => key.startsWith('task/'));

/** A leader that has saved `task/saved`, and committed `task/committed` to its journal. */
async function leading() {
  const server = new ApiServer(new Timeline(1));
  const call =
    (method: 'get' | 'create' | 'patch' | 'delete') =>
    ({ plural }: any, _namespace: string, target: any, body: any) =>
      Promise.resolve().then(() => server[method](plural, target, body));
  const api = { get: call('get'), create: call('create'), patch: call('patch'), delete: call('delete') };
  let now = 0;
  const deps: any = { api: { ...api, list: () => Promise.resolve([]) }, clock: { now: () => ++now } };
  const { metadata } = server.create('dagjobs', { metadata: { name: 'run' } });
  const load = () => LedgerStore.load(deps, metadata, server.get('dagjobs', 'run').status);
  const old = record(await load(), 'saved');
  assert.equal(await old.commit(), false);
  await save(old);
  assert.equal(await record(old, 'committed').commit(), true);
  return { server, old, load };
}

test('a new leader finds what was committed, and the old one can commit nothing from then on', async () => {
  const { old, load } = await leading();
  assert.deepEqual(known(await load()), ['task/saved', 'task/committed']);
  assert.equal(await record(old, 'late').commit(), false);
  assert.equal(await old.commit(), false);
  assert.deepEqual(known(await load()), ['task/saved', 'task/committed']);
});

test('a new leader commits only after a save, which gives it a greater term and ends the old one', async () => {
  const { old, load } = await leading();
  const next = record(await load(), 'next');
  assert.deepEqual([next.term, await next.commit()], [undefined, false]);
  await save(next);
  assert.ok(next.term! > old.term!);
  assert.equal(await record(next, 'more').commit(), true);

  assert.equal(await record(old, 'late').commit(), false);
  await assert.rejects(save(old), SupersededError);
  assert.equal(await old.commit(), false);
  assert.deepEqual(known(await load()), ['task/saved', 'task/committed', 'task/next', 'task/more']);
});

test('if the old leader saves first, it is the new one that must load again', async () => {
  const { old, load } = await leading();
  const next = await load();
  await save(record(old, 'late'));
  await assert.rejects(save(next), SupersededError);
  assert.deepEqual(known(await load()), ['task/saved', 'task/committed', 'task/late']);
});

test('the journal goes when the run has finished', async () => {
  const { server, old } = await leading();
  assert.equal(server.list('configmaps').length, 1);
  const outcome = { phase: 'Succeeded', reason: 'Succeeded', message: '' } as const;
  old.ledger.moveRun({ state: 'Finished', finishedAt: 1, verdict: outcome, outcome });
  await save(old);
  assert.deepEqual(server.list('configmaps'), []);
});
