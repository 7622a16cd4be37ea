import type { StoreAddress } from '../../protocol/files.ts';
import { Failed } from '../failure.ts';
import type { Patience, Store } from './store.ts';

const PATIENCE: Patience = { retryMs: 20_000, stallMs: 15_000 };

/** Each store's code is loaded only when it is used, since every pod pays for what the agent loads. */
export async function openStore(address: StoreAddress | undefined, patience = PATIENCE): Promise<Store> {
  if (!address) throw new Failed('StorageFailed', 'the order has files to move, and no store');
  if (address.kind === 'volume') return new (await import('./volume.ts')).VolumeStore(address.root, patience);
  return new (await import('./s3.ts')).S3Store(address, patience);
}
