import type { Store } from '../db/store.ts';
import type { Query } from './query.ts';
import { shardAt, tableOf } from './shards.ts';

/** So few that reading the messages is quicker than another lookup. */
const READ_OUTRIGHT = 4;
const UNINDEXED_A_STEP = 1024;

export interface Lookup extends Pick<Query, 'after' | 'before'> {
  /** FTS5 queries, which must all match. */
  clauses: string[];
  /** When known, the only entries that can match, newest first. */
  entries: number[] | undefined;
}

/**
 * Runs of entries that may match, newest first, from `newest` down. Each run is one short piece of work and
 * reads the index afresh, so the caller can let other work in between. The caller checks every entry.
 */
export function* candidateRuns(store: Store, lookup: Lookup, newest: number): Generator<number[]> {
  const { sql } = store;
  const { entries } = lookup;
  // Tried rarest first, going by the last shard; to begin with, a longer word is likely to be rarer.
  const clauses = lookup.clauses.map((match) => ({ match, found: 1 / match.length }));
  let listed = 0;

  function listedBetween(oldest: number, newer: number): number[] | undefined {
    if (!entries) return undefined;
    while ((entries[listed] ?? 0) > newer) listed += 1;
    const start = listed;
    while ((entries[listed] ?? 0) >= oldest) listed += 1;
    return entries.slice(start, listed);
  }

  const allBetween = (oldest: number, newer: number): number[] =>
    sql<number>('SELECT seq FROM entries WHERE seq BETWEEN ? AND ? ORDER BY seq DESC')
      .pluck()
      .all(oldest, newer);

  function lookUp(table: string, oldest: number, newer: number): number[] {
    let seqs = listedBetween(oldest, newer);
    for (const clause of clauses.toSorted((a, b) => a.found - b.found)) {
      if (seqs && seqs.length <= READ_OUTRIGHT) break;
      const found = sql<number>(`SELECT rowid FROM ${table} (?)`).pluck().all(clause.match);
      clause.found = found.length;
      const kept = seqs && new Set(seqs);
      seqs = found.filter((seq) => kept?.has(seq) ?? seq <= newer).toReversed();
    }
    return seqs ?? allBetween(oldest, newer);
  }

  for (let top = newest; top > 0;) {
    if (entries) top = Math.min(top, entries[listed] ?? 0);
    const shard = shardAt(store, top);
    if (shard && top <= shard.indexedTo) {
      const isInPeriod = shard.latest >= lookup.after && shard.earliest < lookup.before;
      yield isInPeriod ? lookUp(tableOf(shard), shard.firstSeq, top) : [];
      top = shard.firstSeq - 1;
    } else {
      const indexedTo = shard?.indexedTo ?? 0;
      const present = sql<number | null>('SELECT max(seq) FROM entries WHERE seq <= ?').pluck().get(top) ?? 0;
      const oldest = Math.max(indexedTo, present - UNINDEXED_A_STEP) + 1;
      yield listedBetween(oldest, top) ?? allBetween(oldest, top);
      top = oldest - 1;
    }
  }
}
