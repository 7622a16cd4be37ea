/**
 * The ledger's stored form: JSON lines of `[key, record]`, gzipped, a later line replacing an earlier one.
 * The newest lines are in status. Older ones are in immutable ConfigMaps, the pages, which are written before the
 * status that names them, so that one status write commits everything.
 */
import { gunzipSync, gzipSync } from 'node:zlib';
import type { StoredLedger } from '../api/status.ts';
import { migrateFormat1 } from './format-1.ts';
import { type Entry, Ledger } from './ledger.ts';

export const LEDGER_FORMAT = 2;
/** The key in a page's `binaryData`. */
export const PAGE_KEY = 'records';

const INLINE_BYTES = 48 * 1024;
const PAGE_BYTES = 768 * 1024;
const MOST_PAGES = 96;
const MOST_DECODED_BYTES = 400 * 1024 * 1024;

function lines(entries: Entry[]): string {
  return entries.map((entry) => `${JSON.stringify(entry)}\n`).join('');
}

function parse(text: string): Entry[] {
  return text.split('\n').flatMap((line) => (line ? [JSON.parse(line) as Entry] : []));
}

function unpack(parts: string[]): Entry[] {
  if (parts.length === 0) return [];
  const bytes = Buffer.concat(parts.map((part) => Buffer.from(part, 'base64')));
  return parse(gunzipSync(bytes, { maxOutputLength: MOST_DECODED_BYTES }).toString());
}

export interface DecodedLedger {
  /** What status lacks is in its `changed`. */
  ledger: Ledger;
  /** The keys that status holds and no page does. Undefined after a migration, when the pages are of no more use. */
  unpaged?: Set<string>;
}

/** `pages` are the base64 contents of `stored.pages`, and `journal` the text of the newest that is ahead of status. */
export function decodeLedger(stored: StoredLedger, pages: string[], journal = ''): DecodedLedger {
  if (stored.format > LEDGER_FORMAT) throw new NewerFormatError(stored.format);
  const ledger = new Ledger();
  const apply = (entries: Entry[]): void => {
    ledger.changed = new Set();
    for (const entry of entries) ledger.set(...entry);
  };
  if (stored.format === 1) {
    apply(migrateFormat1(new Map([...unpack(pages), ...unpack([stored.records]), ...parse(journal)])));
    return { ledger };
  }
  apply(unpack(pages));
  apply(unpack([stored.records]));
  const unpaged = ledger.changed;
  apply(parse(journal));
  return { ledger, unpaged };
}

export class NewerFormatError extends Error {
  constructor(format: number) {
    super(`its status is in format ${format}, which needs a newer DagJob`);
  }
}

export interface Encoded {
  records: string;
  /** Base64 contents of pages to add. If there are any, they hold all of `unpaged`. */
  newPages: string[];
  /** The new pages hold everything, and replace the old. */
  compacted: boolean;
}

/** `unpaged` are the keys that have changed since the last page was written. */
export function encodeLedger(ledger: Ledger, unpaged: Iterable<string>, pageCount: number): Encoded {
  const entriesOf = (keys: Iterable<string>): Entry[] => Array.from(keys, (key) => ledger.entry(key));
  const pack = (text: string): Buffer => gzipSync(text, { level: 3 });
  const recent = lines(entriesOf(unpaged).filter(([, value]) => pageCount > 0 || value !== null));
  if (recent.length <= INLINE_BYTES)
    return { records: pack(recent).toString('base64'), newPages: [], compacted: false };

  const compacted = pageCount >= MOST_PAGES;
  const bytes = pack(compacted ? lines(entriesOf(ledger.keys())) : recent);
  const newPages: string[] = [];
  for (let at = 0; at < bytes.length; at += PAGE_BYTES) newPages.push(bytes.toString('base64', at, at + PAGE_BYTES));
  return { records: pack('').toString('base64'), newPages, compacted };
}

/** The records that status lacks. Left on a Job or in a ConfigMap, they let work start without waiting for a status write. */
export interface Journal {
  revision: number;
  text: string;
}

export function encodeJournal(ledger: Ledger, keys: Iterable<string>): string {
  return lines(Array.from(keys, (key) => ledger.entry(key)));
}
