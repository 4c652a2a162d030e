import type { Store } from '../db/store.ts';

/** A row of `searchShards`; the migration explains the columns. */
export interface Shard {
  firstSeq: number;
  lastSeq: number;
  indexedTo: number;
  weight: number;
  earliest: number;
  latest: number;
  batches: number;
  stale: number;
}

/**
 * About 8,000 short messages. A shard's size bounds all that is done in one go: a lookup, since FTS5
 * reads every match of a prefix before it gives the first, and the rebuild that follows a deletion.
 */
export const FULL_WEIGHT = 3_000_000;

export const tableOf = ({ firstSeq }: Pick<Shard, 'firstSeq'>): string => `words${firstSeq}`;

/** The shard that an entry is in or, if it is newer than all of them, the last one. */
export function shardAt({ sql }: Store, seq: number): Shard | undefined {
  return sql<Shard>('SELECT * FROM searchShards WHERE firstSeq <= ? ORDER BY firstSeq DESC LIMIT 1').get(seq);
}

export function saveShard({ sql }: Store, shard: Shard): void {
  sql(
    `REPLACE INTO searchShards VALUES
       (:firstSeq, :lastSeq, :indexedTo, :weight, :earliest, :latest, :batches, :stale)`,
  ).run(shard);
}

function blank(firstSeq: number, lastSeq: number): Shard {
  const span = { earliest: Number.MAX_SAFE_INTEGER, latest: 0 };
  return { firstSeq, lastSeq, indexedTo: firstSeq - 1, weight: 0, batches: 0, stale: 0, ...span };
}

export function createShard({ db }: Store, firstSeq: number): Shard {
  const table = tableOf({ firstSeq });
  // Merging is left to `mergeStep`: FTS5's own would rewrite each word several times during a burst.
  db.exec(`
    CREATE VIRTUAL TABLE ${table} USING fts5 (text, content = '', columnsize = 0, tokenize = ascii);
    INSERT INTO ${table} (${table}, rank) VALUES ('automerge', 0), ('crisismerge', 128);
  `);
  return blank(firstSeq, firstSeq - 1);
}

/** Wipes a shard for rebuilding. Deleting rows from FTS5 would leave words, or their starts, in the file. */
export function wipeShard(store: Store, shard: Shard): void {
  const { firstSeq, lastSeq } = shard;
  const table = tableOf(shard);
  if (store.sql('SELECT 1 FROM entries WHERE seq BETWEEN ? AND ?').get(firstSeq, lastSeq)) {
    store.sql(`INSERT INTO ${table} (${table}) VALUES ('delete-all')`).run();
    saveShard(store, blank(firstSeq, lastSeq));
  } else {
    store.db.exec(`DROP TABLE ${table}`);
    store.sql('DELETE FROM searchShards WHERE firstSeq = ?').run(firstSeq);
  }
}

const MERGED_PAGES_A_STEP = 64;

/** Merges a little of the shard's batches into one, in which a lookup is a single seek. */
export function mergeStep(store: Store, shard: Shard): void {
  const table = tableOf(shard);
  const changes = store.sql<number>('SELECT total_changes()').pluck();
  const before = changes.get() ?? 0;
  store.sql(`INSERT INTO ${table} (${table}, rank) VALUES ('merge', ${-MERGED_PAGES_A_STEP})`).run();
  // This is how FTS5 tells that there was nothing left to merge.
  if ((changes.get() ?? 0) - before < 2) saveShard(store, { ...shard, batches: 0 });
}
