/** What a decision asks of the cluster, other than attempts. */
import { digest } from '../../api/digest.ts';
import type { Effect } from '../../engine/decision.ts';
import { claimName } from '../../executors/job/manifests/agent.ts';
import type { Ledger } from '../../ledger/ledger.ts';
import { outlivesRun } from '../../plan/storage.ts';
import { readCacheEntry, writeCacheEntry } from './cache.ts';
import { cleanRun } from './cleanup.ts';
import type { RunContext } from './context.ts';
import { prepareStorage } from './storage.ts';

export function lookUpCache({ deps, run, tasks, report }: RunContext, key: string): void {
  tasks.start(`read cache ${key}`, async () => {
    const entry = await tasks.retryForever('read the cache', () => readCacheEntry(deps.api, run.namespace, key));
    report({ kind: 'cacheRead', key, entry: entry ?? null });
  });
}

export function perform(context: RunContext, ledger: Ledger, effect: Effect): void {
  const { deps, run, tasks, report } = context;
  switch (effect.kind) {
    case 'prepareStorage': {
      const wanted = (): boolean => ledger.source?.storage === effect.storage && ledger.run.state !== 'Finished';
      return tasks.start(`prepare store ${digest(effect.storage, 8)}`, () =>
        prepareStorage(context, effect.storage, wanted),
      );
    }
    case 'fillCache':
      return tasks.start(`fill cache ${effect.key}`, () => writeCacheEntry(deps.api, run, effect.key, effect.entry));
    case 'expire':
      return tasks.start('expire', async () => {
        const { storage } = ledger.source!;
        await cleanRun(context, ledger.run.stores ?? [], outlivesRun(storage) ? undefined : claimName(run, storage));
        report({ kind: 'expired' });
      });
  }
}
