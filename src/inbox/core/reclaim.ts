import { MB } from '../../shared/limits.ts';
import { SECOND } from '../../shared/clock.ts';
import type { Lifecycle } from './lifecycle.ts';
import type { Reserve } from './reserve.ts';
import type { ScheduledJob } from './scheduled-job.ts';
import type { Checkpoints } from './checkpoints.ts';
import type { Store, Transaction } from '../../sqlite/store.ts';

const PAGES_PER_STEP = 256;
const BYTES_PER_STEP = MB;

/**
 * Erases deleted files and gives their pages back to the disk, a step at a time, then empties
 * the write-ahead log, which still holds their content. Call `runBy` on it after deleting content.
 */
export function createReclaimer(
  store: Store,
  lifecycle: Lifecycle,
  reserve: Reserve,
  checkpoints: Checkpoints,
): ScheduledJob {
  const { sql } = store;

  function eraseSome(tx: Transaction, now: number): void {
    let bytes = 0;
    for (const id of sql<number>('SELECT id FROM files WHERE eraseAt <= ? LIMIT 100').pluck().all(now)) {
      tx.sql('UPDATE files SET size = -1, eraseAt = 0 WHERE id = ?').run(id);
      const erase = tx
        .sql<number>('DELETE FROM filePieces WHERE fileId = ? RETURNING length(bytes) LIMIT 1')
        .pluck();
      for (let erased; (erased = erase.get(id)) !== undefined;)
        if ((bytes += erased) >= BYTES_PER_STEP) return;
      tx.sql('DELETE FROM files WHERE id = ?').run(id);
    }
  }

  /** Erasing writes to the log, which on a full disk must be emptied between steps. */
  async function write(work: (tx: Transaction) => unknown): Promise<void> {
    if (reserve.makeRoom()) await checkpoints.emptyLog();
    await store.write(work);
  }

  return lifecycle.schedule('reclaim', async (now) => {
    const eraseAt =
      sql<number | null>('SELECT min(eraseAt) FROM files WHERE eraseAt NOT NULL').pluck().get() ?? null;
    if (eraseAt !== null && eraseAt <= now) {
      await write((tx) => eraseSome(tx, now));
      return now;
    }
    if (store.db.pragma('freelist_count', { simple: true }) === 0)
      return (await checkpoints.emptyLog()) ? eraseAt : now + SECOND;
    await write(() => store.db.exec(`PRAGMA incremental_vacuum(${PAGES_PER_STEP})`));
    return now;
  });
}
