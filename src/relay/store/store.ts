// All that the relay asks of storage. Keys and queue names are dotted words of letters, digits, `-` and `_`,
// and a prefix ends in a dot. A write resolves once it is durable. A store that cannot be sure of that
// rejects with an `unavailable` error, and the write may or may not have happened.
import { IntrayError } from '../../shared/errors.ts';

export interface Stored {
  value: Buffer;
  /** Never used again for the same key. */
  revision: number;
}

export interface EntryHead {
  /** Rises along a queue, with gaps. */
  seq: number;
  /** A few ASCII characters that can be read without the value. */
  label: string;
}

export interface Entry extends EntryHead {
  value: Buffer;
}

export interface RelayStore {
  get(key: string): Promise<Stored | null>;
  /** Compare and set; a null value deletes. False if the key no longer holds `previous`, as `get` gave it. */
  compareAndSet(key: string, previous: Stored | null, value: Buffer | null): Promise<boolean>;
  keys(prefix: string): Promise<string[]>;

  /** False if the queue's last entry is no longer `lastSeq`, which is 0 for an empty queue. */
  append(queue: string, lastSeq: number, label: string, value: Buffer): Promise<boolean>;
  firstAndLast(queue: string): Promise<{ first: EntryHead; last: EntryHead } | null>;
  /** The first entry after `seq`. */
  next(queue: string, seq: number): Promise<Entry | null>;
  /**
   * Deletes every entry up to the last of these. If it rejects, it may have deleted some, but always the oldest
   * first.
   */
  deleteThrough(queue: string, entries: Entry[]): Promise<void>;
  /** The queues that are not empty. */
  queues(prefix: string): Promise<string[]>;

  /** Deletes every key and queue under the prefix. */
  clear(prefix: string): Promise<void>;
  /** Rejects unless the store could take mail now. It decides `/healthz`. */
  check(): Promise<void>;
  close(): Promise<void>;
}

/** A write that fails with this may have happened all the same. */
export class StoreUnavailableError extends IntrayError {}

export function storeUnavailable(): IntrayError {
  return new StoreUnavailableError(
    'unavailable',
    'The relay cannot use its storage just now. Try again shortly.',
    {
      retryAfterSeconds: 5,
    },
  );
}

export function parsed<Value>(stored: Stored): Value;
export function parsed<Value>(stored: Stored | null): Value | null;
export function parsed<Value>(stored: Stored | null): Value | null {
  return stored && (JSON.parse(stored.value.toString()) as Value);
}

/**
 * Reads, changes and writes a key, and retries if another writer got there first. `change` returns undefined to
 * leave it alone.
 */
export async function modify(
  store: RelayStore,
  key: string,
  change: (stored: Stored | null) => Promise<Buffer | null | undefined> | Buffer | null | undefined,
): Promise<void> {
  for (;;) {
    const stored = await store.get(key);
    const value = await change(stored);
    if (value === undefined || (await store.compareAndSet(key, stored, value))) return;
  }
}

export async function* entriesOf(store: RelayStore, queue: string): AsyncGenerator<Entry> {
  for (let entry = await store.next(queue, 0); entry; entry = await store.next(queue, entry.seq)) yield entry;
}

const AT_ONCE = 32;

/** Like `Promise.all` over a map, without sending the store thousands of requests at once. */
export async function mapConcurrently<Item, Result>(
  items: Item[],
  work: (item: Item) => Promise<Result>,
  atOnce = AT_ONCE,
): Promise<Result[]> {
  const results: Result[] = [];
  for (let at = 0; at < items.length; at += atOnce)
    results.push(...(await Promise.all(items.slice(at, at + atOnce).map(work))));
  return results;
}
