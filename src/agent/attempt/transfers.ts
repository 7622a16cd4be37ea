import pLimit from 'p-limit';
import type { Commit, StoreAddress, StoredInput } from '../../protocol/files.ts';
import { openStore } from '../store/open.ts';
import type { Store } from '../store/store.ts';
import type { Folder } from '../tree/folder.ts';
import type { Output } from '../tree/output.ts';

/** Each transfer has buffers of its own, so this bounds the agent's memory. */
const TRANSFERS_AT_ONCE = 2;

/** Moves attempts' files to and from stores. The code for that is loaded only in a pod that needs it. */
export class Transfers {
  readonly #limit = pLimit(TRANSFERS_AT_ONCE);
  readonly #stores = new Map<string, Promise<Store>>();

  /** Loads what a commit needs, so that the task's end does not wait for it. A failure comes again at the commit. */
  prepare(address: StoreAddress | undefined): void {
    Promise.all([this.#open(address), import('../output.ts')]).catch(() => undefined);
  }

  async fetch(address: StoreAddress | undefined, wanted: StoredInput[], partition: number, to: Folder): Promise<void> {
    const [store, { fetchInputs }] = await Promise.all([this.#open(address), import('../fetch.ts')]);
    await this.#limit(() => fetchInputs(store, wanted, partition, to));
  }

  async commit(
    address: StoreAddress | undefined,
    commit: Commit & { digest?: boolean },
    partition: number,
    output: Output | undefined,
  ): Promise<string | undefined> {
    const [store, { commitOutput }] = await Promise.all([this.#open(address), import('../output.ts')]);
    return this.#limit(() => commitOutput(store, commit, partition, output));
  }

  #open(address: StoreAddress | undefined): Promise<Store> {
    const key = JSON.stringify(address ?? null);
    const store = this.#stores.get(key) ?? openStore(address);
    this.#stores.set(key, store);
    return store;
  }
}
