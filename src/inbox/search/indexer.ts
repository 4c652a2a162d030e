import { SECOND } from '../../shared/clock.ts';
import type { TaskCore } from '../tasks/task-core.ts';
import { createWordIndex, type WordIndex } from './word-index.ts';
import type { TaskListener } from '../tasks/changes.ts';

/** Searches scan unindexed entries, so indexing can wait for a batch, which is much cheaper for each message. */
const BATCH_WAIT_MS = 2 * SECOND;
export const BATCH_ENTRIES = 1024;
/** Lets a run of deletions share one rebuild. */
const PURGE_WAIT_MS = SECOND;
const PURGE_BATCH = 10_000;
const REBUILDS_BEFORE_QUITTING = 8;

/** Starts the jobs that add new entries to the index and purge deleted ones. The table `unforgotten` lists those to purge. */
export function startIndexing(core: TaskCore): { index: WordIndex; taskListener: TaskListener } {
  const { store, clock, lifecycle } = core;
  const { sql } = store;
  const index = createWordIndex(core, () => adding.runBy(0));
  let arrivals = 0;
  /** How far the present pass over the deleted entries has come. */
  let purgedTo = 0;

  /** Clears one shard of its deleted entries. False when the pass is over. */
  async function purgeNextShard(): Promise<boolean> {
    // Read the list before the rebuild: an entry deleted during it may still be in the shard, and must stay listed.
    const seqs = sql<number>('SELECT entrySeq FROM unforgotten WHERE entrySeq > ? ORDER BY entrySeq LIMIT ?')
      .pluck()
      .all(purgedTo, PURGE_BATCH);
    if (seqs[0] === undefined) {
      purgedTo = 0;
      return false;
    }
    const clearedTo = await index.send<number>({ do: 'purge', seq: seqs[0] });
    const cleared = seqs.filter((seq) => seq <= clearedTo);
    await store.write((tx) =>
      tx
        .sql('DELETE FROM unforgotten WHERE entrySeq IN (SELECT value FROM json_each(?))')
        .run(JSON.stringify(cleared)),
    );
    purgedTo = cleared.at(-1) ?? 0;
    return true;
  }

  // Stop hooks run in reverse order, so these run after the two jobs below have stopped.
  lifecycle.onStop(index.close);
  lifecycle.onStop(async () => {
    purgedTo = 0;
    for (let step = 0; step < REBUILDS_BEFORE_QUITTING; step++) if (!(await purgeNextShard())) break;
  });

  const adding = lifecycle.schedule('search index', async (now) => {
    arrivals = 0;
    const indexedTo = index.read((reader) => reader.shardAt(Number.MAX_SAFE_INTEGER))?.lastSeq ?? 0;
    if (!sql('SELECT 1 FROM entries WHERE seq > ? AND message NOT NULL').get(indexedTo)) return null;
    return (await index.send<boolean>({ do: 'add' })) ? now : null;
  });

  const purging = lifecycle.schedule('search deletions', async (now) => {
    if (await purgeNextShard()) return now;
    return sql('SELECT 1 FROM unforgotten').get() ? now + PURGE_WAIT_MS : null;
  });

  const taskListener: TaskListener = {
    afterCommit({ entry }) {
      if (!entry) return;
      arrivals += 1;
      if (arrivals === 1) adding.runBy(clock.now() + BATCH_WAIT_MS);
      else if (arrivals === BATCH_ENTRIES) adding.runBy(0);
    },
    beforeRemoval(tx, task) {
      tx.sql('INSERT INTO unforgotten (entrySeq) SELECT seq FROM entries WHERE taskSeq = ?').run(task.seq);
      tx.afterCommit(() => purging.runBy(clock.now() + PURGE_WAIT_MS));
    },
  };

  return { index, taskListener };
}
