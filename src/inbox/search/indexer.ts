import { SECOND } from '../../contract/time.ts';
import type { Core } from '../core.ts';
import { documentOf, tagOf } from './document.ts';
import {
  createShard,
  FULL_WEIGHT,
  mergeStep,
  saveShard,
  type Shard,
  shardAt,
  tableOf,
  wipeShard,
} from './shards.ts';
import { tokensOf } from './words.ts';

/** A search reads what is not indexed yet, so the index can wait for a batch, which costs far less a message. */
const BATCH_WAIT_MS = 2 * SECOND;
const BATCH_ENTRIES = 512;
const BATCH_WEIGHT = 200_000;
const ENTRY_WEIGHT = 50;
const UNMERGED_BATCHES = 32;
/** Lets a run of deletions share one rebuild. */
const WIPE_WAIT_MS = SECOND;
const NO_END = Number.MAX_SAFE_INTEGER;

type Unindexed = [
  seq: number,
  at: number,
  message: string | null,
  subject: string,
  contactId: string,
  agentId: string,
];

/** Keeps the word index up with the entries, in short steps that share the commits of intake. */
export function startIndexing({ store, clock, changes, lifecycle, reclaimer }: Core): void {
  const { sql } = store;
  const shardWhere = (where: string): Shard | undefined =>
    sql<Shard>(`SELECT * FROM searchShards WHERE ${where}`).get();
  let arrivals = 0;
  let indexAt = 0;
  let wipeAt = 0;

  /** Adds one batch of the entries up to `lastSeq`, and tells whether that was all of them. */
  function indexBatch(shard: Shard, lastSeq: number): boolean {
    const entries = sql<Unindexed>(
      `SELECT entries.seq, at, message, subject, contactId, agentId FROM entries CROSS JOIN tasks ON tasks.seq = taskSeq
       WHERE entries.seq > ? AND entries.seq <= ? ORDER BY entries.seq`,
    ).raw();
    const rows: [number, string][] = [];
    let weight = 0;
    let isAll = true;
    for (const [seq, at, message, subject, contactId, agentId] of entries.iterate(shard.indexedTo, lastSeq)) {
      shard.indexedTo = seq;
      if (message === null) continue;
      const tokens = tokensOf(documentOf(message, subject).text);
      rows.push([seq, `${tokens} ${tagOf(contactId)} ${tagOf(agentId)}`]);
      shard.earliest = Math.min(shard.earliest, at);
      shard.latest = Math.max(shard.latest, at);
      weight += ENTRY_WEIGHT + Math.max(tokens.length, message.length / 8);
      isAll = weight < BATCH_WEIGHT;
      if (!isAll) break;
    }
    const insert = sql(`INSERT INTO ${tableOf(shard)} (rowid, text) VALUES (?, ?)`);
    for (const [seq, text] of rows) insert.run(seq, text);
    shard.lastSeq = Math.max(shard.lastSeq, shard.indexedTo);
    if (isAll) shard.indexedTo = shard.lastSeq;
    saveShard(store, { ...shard, weight: shard.weight + Math.round(weight), batches: shard.batches + 1 });
    return isAll;
  }

  const firstUnindexed = (): number | null =>
    sql<number | null>(
      'SELECT min(seq) FROM entries WHERE seq > coalesce((SELECT lastSeq FROM searchShards ORDER BY firstSeq DESC), 0)',
    )
      .pluck()
      .get() ?? null;

  function indexArrivals(): void {
    const first = firstUnindexed();
    const last = shardAt(store, NO_END);
    arrivals = 0;
    indexAt = Infinity;
    if (first === null) return;
    const shard = last && last.weight < FULL_WEIGHT ? last : createShard(store, first);
    if (!indexBatch(shard, NO_END)) indexAt = 0;
  }

  function wipe(shard: Shard): void {
    wipeShard(store, shard);
    store.afterCommit(() => reclaimer.ringBy(0));
  }

  /** The next piece of upkeep. A wiped shard is slow to search, so it is rebuilt before another is wiped. */
  function upkeep(now: number): (() => void) | undefined {
    const wiped = shardWhere('indexedTo < lastSeq ORDER BY firstSeq DESC');
    if (wiped) return () => indexBatch(wiped, wiped.lastSeq);
    const scattered = shardWhere(
      `batches >= ${UNMERGED_BATCHES} OR (batches > 1 AND firstSeq < (SELECT max(firstSeq) FROM searchShards))`,
    );
    if (scattered) return () => mergeStep(store, scattered);
    const stale = now >= wipeAt ? shardWhere('stale') : undefined;
    return stale && (() => wipe(stale));
  }

  const alarm = lifecycle.alarm('search index', async (now) => {
    // A clock that was set back must not put these off.
    if (indexAt !== Infinity) indexAt = Math.min(indexAt, now + BATCH_WAIT_MS);
    wipeAt = Math.min(wipeAt, now + WIPE_WAIT_MS);
    const isDue = now >= indexAt && firstUnindexed() !== null;
    if (now >= indexAt && !isDue) indexAt = Infinity;
    if (!isDue && !upkeep(now)) {
      const next = Math.min(indexAt, shardWhere('stale') ? wipeAt : Infinity);
      return next === Infinity ? null : next;
    }
    if (isDue)
      await store.write(indexArrivals).catch((error: unknown) => {
        indexAt = 0;
        throw error;
      });
    // Chosen again inside the write, where the shards cannot change under it.
    if (upkeep(now)) await store.write(() => upkeep(now)?.());
    return now;
  });

  changes.after(({ entry }) => {
    if (!entry) return;
    arrivals += 1;
    if (arrivals >= BATCH_ENTRIES) indexAt = 0;
    else if (indexAt === Infinity) indexAt = clock.now() + BATCH_WAIT_MS;
    alarm.ringBy(indexAt);
  });

  changes.beforeRemoval((task) => {
    const marked = sql(
      `UPDATE searchShards SET stale = 1 WHERE NOT stale AND firstSeq IN (
         SELECT (SELECT iif(seq <= indexedTo, firstSeq) FROM searchShards WHERE firstSeq <= seq ORDER BY firstSeq DESC)
         FROM entries WHERE taskSeq = ?)`,
    ).run(task.seq);
    if (marked.changes === 0) return;
    // Shards that are already waiting keep their turn, however long the deletions go on.
    const waiting = sql<number>('SELECT count(*) FROM searchShards WHERE stale').pluck().get();
    if (waiting === marked.changes) wipeAt = clock.now() + WIPE_WAIT_MS;
    store.afterCommit(() => alarm.ringBy(wipeAt));
  });

  // Quitting right after a deletion leaves nothing behind. The next start rebuilds what is wiped here.
  lifecycle.onStop(async () => {
    while (shardWhere('stale'))
      await store.write(() => {
        const stale = shardWhere('stale');
        if (stale) wipeShard(store, stale);
      });
  });
}
