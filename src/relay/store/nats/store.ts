// A key is a name on the records stream, where only its last value counts. A queue is a name on the mail
// stream, where they all do.
import type { Log } from '../../../shared/log.ts';
import { messageOf, IntrayError } from '../../../shared/errors.ts';
import { HOUR, SECOND } from '../../../shared/clock.ts';
import {
  type Entry,
  type EntryHead,
  mapConcurrently,
  type RelayStore,
  type Stored,
  storeUnavailable,
} from '../store.ts';
import type { Connection } from './connection.ts';
import { type Shard, shardIndex } from './layout.ts';
import type { ValueLocation, ChunkedKv } from './chunked-kv.ts';

/** Anyone can ask for `/healthz`, and each check writes to every stream. */
const CHECK_FRESH_MS = SECOND;
const LOG_GAP_MS = 5 * SECOND;
/** Far longer than any write takes, or than clocks differ. */
const ORPHAN_AGE_MS = 6 * HOUR;

export class NatsStore implements RelayStore {
  readonly #connection: Connection;
  readonly #shards: Shard[];
  readonly #log: Log;
  readonly #release: () => Promise<void>;
  readonly #running = new Set<Promise<unknown>>();
  readonly #sweeper: NodeJS.Timeout;
  #check: Promise<void> | undefined;
  #loggedAt = -Infinity;
  #isClosed = false;

  constructor(connection: Connection, shards: Shard[], log: Log, release: () => Promise<void>) {
    this.#connection = connection;
    this.#shards = shards;
    this.#log = log;
    this.#release = release;
    const sweep = (): void => void this.sweep(Date.now() - ORPHAN_AGE_MS).catch(() => {});
    this.#sweeper = setInterval(sweep, ORPHAN_AGE_MS).unref();
  }

  get(key: string): Promise<(Stored & ValueLocation) | null> {
    return this.#on(key, async ({ records }) => {
      const found = await records.read(() => records.last(key));
      return found && { ...found, revision: found.seq };
    });
  }

  compareAndSet(
    key: string,
    previous: (Stored & ValueLocation) | null,
    value: Buffer | null,
  ): Promise<boolean> {
    return this.#on(key, async ({ records }) => {
      if (!value) return previous ? records.removeAll(key, previous.seq) : (await records.last(key)) === null;
      const isSet = await records.add(key, previous?.seq ?? 0, '', value);
      // A value that this fails to delete goes when its key does.
      if (isSet && previous) await records.remove(previous).catch(() => {});
      return isSet;
    });
  }

  keys(prefix: string): Promise<string[]> {
    return this.#names('records', prefix);
  }

  append(queue: string, lastSeq: number, label: string, value: Buffer): Promise<boolean> {
    return this.#on(queue, ({ mail }) => mail.add(queue, lastSeq, label, value));
  }

  firstAndLast(queue: string): Promise<{ first: EntryHead; last: EntryHead } | null> {
    return this.#on(queue, async ({ mail }) => {
      for (;;) {
        const last = await mail.last(queue);
        const first = last && (await mail.next(queue, 0));
        if (!last || !first) return null;
        // Otherwise the queue was emptied and filled again between the two reads.
        if (first.seq <= last.seq) return { first, last };
      }
    });
  }

  next(queue: string, seq: number): Promise<Entry | null> {
    return this.#on(queue, ({ mail }) => mail.read(() => mail.next(queue, seq)));
  }

  /**
   * One at a time, since NATS may reorder requests. A gap would let old mail be delivered after new, and NATS 2.10.27
   * cannot find a subject's last message once a later one has been deleted.
   */
  deleteThrough(queue: string, entries: ValueLocation[]): Promise<void> {
    return this.#on(queue, async ({ mail }) => {
      for (const entry of entries)
        await (entry === entries.at(-1) ? mail.removeLatest(queue, entry) : mail.remove(entry));
    });
  }

  queues(prefix: string): Promise<string[]> {
    return this.#names('mail', prefix);
  }

  async clear(prefix: string): Promise<void> {
    async function empty(kv: ChunkedKv, name: string): Promise<void> {
      for (let head; (head = await kv.next(name, 0));) await kv.removeLatest(name, head);
    }
    for (const kind of ['records', 'mail'] as const)
      await mapConcurrently(await this.#names(kind, prefix), (name) =>
        this.#on(name, (shard) => empty(shard[kind], name)),
      );
  }

  async check(): Promise<void> {
    if (this.#isClosed) throw storeUnavailable();
    await (this.#check ??= this.#probe().finally(() =>
      setTimeout(() => (this.#check = undefined), CHECK_FRESH_MS).unref(),
    ));
  }

  /** Deletes the parts of values that were begun before this time and never finished. */
  async sweep(before: number): Promise<void> {
    for (const { records, mail } of this.#shards)
      for (const kv of [records, mail]) await this.#attempt(() => kv.sweep(before));
  }

  async close(): Promise<void> {
    if (this.#isClosed) return;
    this.#isClosed = true;
    clearInterval(this.#sweeper);
    // A write that is cut off after taking its ticket would hold up its name.
    await Promise.allSettled(this.#running);
    await this.#release();
  }

  async #probe(): Promise<void> {
    const probeAll = (shard: Shard): Promise<unknown> =>
      Promise.all([shard.records.probe(), shard.mail.probe(), shard.tickets.probe()]);
    await this.#attempt(() => mapConcurrently(this.#shards, probeAll)).catch(() => {
      const problem = this.#connection.isUp ? 'NATS has no quorum, or no room' : 'NATS cannot be reached';
      throw new IntrayError(
        'unavailable',
        `${problem}, so the relay takes no mail.`,
        storeUnavailable().details,
      );
    });
  }

  #shardsOf(name: string): Shard[] {
    const index = shardIndex(name, this.#shards.length);
    return index === null ? this.#shards : this.#shards.slice(index, index + 1);
  }

  #names(kind: 'records' | 'mail', prefix: string): Promise<string[]> {
    return this.#attempt(async () =>
      (await mapConcurrently(this.#shardsOf(prefix), (shard) => shard[kind].names(prefix))).flat(),
    );
  }

  #on<Result>(name: string, work: (shard: Shard) => Promise<Result>): Promise<Result> {
    return this.#attempt(() => work(this.#shardsOf(name)[0] as Shard));
  }

  async #attempt<Result>(work: () => Promise<Result>): Promise<Result> {
    if (this.#isClosed || !this.#connection.isUp) throw storeUnavailable();
    const running = work();
    this.#running.add(running);
    try {
      return await running;
    } catch (error) {
      if (performance.now() - this.#loggedAt > LOG_GAP_MS) {
        this.#loggedAt = performance.now();
        this.#log.error({ cause: messageOf(error) }, 'the store failed');
      }
      throw storeUnavailable();
    } finally {
      this.#running.delete(running);
    }
  }
}
