/** Cache entries: a ConfigMap each, which no run owns. */
import { LABELS } from '../../api/names.ts';
import { CONFIG_MAPS } from '../../kube/resources.ts';
import type { CacheEntry } from '../../engine/run.ts';
import { cacheEntryName, labelValue, type RunIdentity } from '../../api/object-names.ts';
import type { Api } from '../../kube/client.ts';
import { ignoreExisting } from '../../kube/errors.ts';

/** The result is the only data, since it alone may be as large as a ConfigMap holds. */
const ENTRY_ANNOTATION = `${LABELS.cache}-entry`;

interface StoredEntry {
  metadata: { annotations?: Record<string, string> };
  data?: { result?: string };
}

/** Undefined for an entry that is missing or cannot be read: either is a miss. */
export async function readCacheEntry(api: Api, namespace: string, key: string): Promise<CacheEntry | undefined> {
  const stored = await api.get<StoredEntry>(CONFIG_MAPS, namespace, cacheEntryName(key));
  try {
    const { createdAt, output } = JSON.parse(stored?.metadata.annotations?.[ENTRY_ANNOTATION] ?? '') as CacheEntry;
    return Number.isFinite(new Date(createdAt).getTime())
      ? { createdAt, output, result: stored!.data?.result }
      : undefined;
  } catch {
    return undefined;
  }
}

export async function writeCacheEntry(
  api: Api,
  run: RunIdentity,
  key: string,
  { result, ...rest }: CacheEntry,
): Promise<void> {
  const name = cacheEntryName(key);
  const metadata = {
    name,
    labels: { [LABELS.cache]: 'true', [LABELS.run]: labelValue(run.name) },
    annotations: { [ENTRY_ANNOTATION]: JSON.stringify(rest) },
  };
  try {
    await api.create(CONFIG_MAPS, run.namespace, { metadata, data: { result } }, { metadataOnly: true });
  } catch (error) {
    ignoreExisting(error);
    await api.patch(
      CONFIG_MAPS,
      run.namespace,
      name,
      { metadata, data: { result: result ?? null } },
      { type: 'merge', metadataOnly: true },
    );
  }
}
