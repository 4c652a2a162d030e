// A batch of one sender's held mail: how it is read from the store, sent to the laptop, and deleted.
import { createHash } from 'node:crypto';
import { HTTP_LIMITS } from '../../a2a/http-limits.ts';
import { MINUTE } from '../../shared/clock.ts';
import { MB } from '../../shared/limits.ts';
import type { MailCall } from '../../tunnel/protocol.ts';
import type { OutgoingBody } from '../../tunnel/transport/bodies.ts';
import { packOne } from '../../tunnel/pack.ts';
import { bodyQueue, deleteChunks } from '../away/held-body.ts';
import { amountIn, bodyIdOf } from '../away/held-amounts.ts';
import type { RelayContext } from '../context.ts';
import { bodiesPrefix, mailPrefix } from '../store/store-keys.ts';
import { type Entry, type RelayStore, entriesOf } from '../store/store.ts';

const BATCH_REQUESTS = 128;
const BATCH_BYTES = MB;
/** This much of an entry's start takes in a random nonce or key, so it tells the entry from every other. */
const UNIQUE_BYTES = 64;
/** Longer than a request can take from its first chunk to its own entry. */
const ORPHAN_MS = HTTP_LIMITS.wholeRequestMs + 5 * MINUTE;

/** A request whose body is in chunks is a batch by itself. */
export async function readBatch(store: RelayStore, queue: string): Promise<Entry[]> {
  const entries: Entry[] = [];
  for (let count = 0, bytes = 0; count < BATCH_REQUESTS && bytes < BATCH_BYTES;) {
    const entry = await store.next(queue, entries.at(-1)?.seq ?? 0);
    if (!entry) break;
    if (bodyIdOf(entry) !== undefined) return entries.length > 0 ? entries : [entry];
    entries.push(entry);
    count += amountIn(entry).count;
    bytes += entry.value.length;
  }
  return entries;
}

function chunksQueueOf(ownerId: string, [first]: Entry[]): string | undefined {
  const bodyId = first && bodyIdOf(first);
  return bodyId && bodyQueue(ownerId, bodyId);
}

export function offerOf(
  store: RelayStore,
  ownerId: string,
  entries: Entry[],
): Pick<MailCall, 'batch' | 'isChunked'> & { body: OutgoingBody } {
  const digest = createHash('sha256');
  for (const { value } of entries) digest.update(value.subarray(0, UNIQUE_BYTES));
  const batch = digest.digest('hex').slice(0, 32);
  const requests = Buffer.concat(entries.map(({ value }) => value));
  const queue = chunksQueueOf(ownerId, entries);
  if (!queue) return { batch, isChunked: false, body: requests };
  return {
    batch,
    isChunked: true,
    async *body() {
      yield requests;
      for await (const { value } of entriesOf(store, queue)) yield* packOne(value);
    },
  };
}

/** Deletes the entries first, so that no request is ever left without its chunks. */
export async function deleteBatch(
  store: RelayStore,
  ownerId: string,
  queue: string,
  entries: Entry[],
): Promise<void> {
  await store.deleteThrough(queue, entries);
  const chunks = chunksQueueOf(ownerId, entries);
  if (chunks) await deleteChunks(store, chunks).catch(() => {});
}

/**
 * Deletes the chunks that a crash left without a request: those that have outlasted any upload, at a time when the
 * owner has no held mail. Returns the function that cancels it.
 */
export function sweepChunks({ store, clock }: RelayContext, ownerId: string): () => void {
  async function sweep(queues: string[]): Promise<void> {
    if ((await store.queues(mailPrefix(ownerId))).length > 0) return;
    for (const queue of queues) await deleteChunks(store, queue);
  }
  let isCanceled = false;
  let cancelTimer: (() => void) | undefined;
  store.queues(bodiesPrefix(ownerId)).then(
    (queues) => {
      if (queues.length > 0 && !isCanceled)
        cancelTimer = clock.after(ORPHAN_MS, () => void sweep(queues).catch(() => {}));
    },
    () => {},
  );
  return () => {
    isCanceled = true;
    cancelTimer?.();
  };
}
