import type { Reader } from '../../sqlite/store.ts';
import type { Shard } from './index-file.ts';
import type { Query } from './query.ts';
import type { Scope } from './scope.ts';
import type { IndexReader, WordIndex } from './word-index.ts';

/** Reading one message costs about as much as this many rows of an index lookup. */
const READING_COST = 150;
const UNINDEXED_BATCH = 1024;

export interface Lookup extends Pick<Query, 'after' | 'before'>, Pick<Scope, 'marks'> {
  /** FTS5 queries, which must all match. */
  clauses: string[];
  /** When known, the only entries that can match, newest first. */
  entries: number[] | undefined;
}

/** One way to narrow a shard's entries. */
interface Filter {
  /** Oldest first, or undefined if it narrows too little. */
  lookUp(reader: IndexReader, shard: Shard): number[] | undefined;
  /** How many it found last time. */
  found: number;
}

interface Run {
  seqs: number[];
  /** The batch covers the entries down to this one. */
  oldest: number;
}

/**
 * Yields batches of entries that may match, newest first, from `newest` down. Each batch is one short piece of work and
 * reads the index afresh, so the caller can let other work in between. The caller checks every entry.
 */
export function* candidateRuns(
  { sql }: Reader,
  index: WordIndex,
  lookup: Lookup,
  newest: number,
): Generator<number[]> {
  // Filters run rarest first, by their count in the previous shard. At the start, a longer word is assumed to be rarer.
  const filters = [
    ...lookup.clauses.map((match): Filter => ({
      lookUp: (reader, shard) => reader.lookUp(shard, match),
      found: 1 / match.length,
    })),
    ...lookup.marks.map((find): Filter => ({ lookUp: (_, shard) => find(shard), found: 1 })),
  ];
  let { entries: listed } = lookup;

  const listedFrom = (oldest: number): number[] | undefined => listed?.filter((seq) => seq >= oldest);
  const allBetween = (oldest: number, top: number): number[] =>
    sql<number>('SELECT seq FROM entries WHERE seq BETWEEN ? AND ? ORDER BY seq DESC')
      .pluck()
      .all(oldest, top);

  function inShard(reader: IndexReader, shard: Shard, top: number): number[] {
    if (shard.latest < lookup.after || shard.earliest >= lookup.before) return [];
    let seqs = listedFrom(shard.firstSeq);
    for (const filter of filters.toSorted((a, b) => a.found - b.found)) {
      if (seqs && seqs.length * READING_COST <= filter.found) break;
      const found = filter.lookUp(reader, shard);
      filter.found = found?.length ?? shard.lastSeq - shard.firstSeq;
      if (!found) continue;
      const kept = seqs && new Set(seqs);
      seqs = found.filter((seq) => kept?.has(seq) ?? seq <= top).toReversed();
    }
    return seqs ?? allBetween(shard.firstSeq, top);
  }

  function runFrom(reader: IndexReader, top: number): Run {
    const shard = reader.shardAt(top);
    if (shard && top <= shard.lastSeq) return { seqs: inShard(reader, shard, top), oldest: shard.firstSeq };
    const present = sql<number | null>('SELECT max(seq) FROM entries WHERE seq <= ?').pluck().get(top) ?? 0;
    const oldest = Math.max(shard?.lastSeq ?? 0, present - UNINDEXED_BATCH) + 1;
    return { seqs: listedFrom(oldest) ?? allBetween(oldest, top), oldest };
  }

  for (let top = newest; ;) {
    listed = listed?.filter((seq) => seq <= top);
    if (listed) top = listed[0] ?? 0;
    if (top <= 0) return;
    const { seqs, oldest } = index.read((reader) => runFrom(reader, top));
    yield seqs;
    top = oldest - 1;
  }
}
