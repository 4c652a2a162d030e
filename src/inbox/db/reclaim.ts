import type { Alarm, Lifecycle } from '../lifecycle.ts';
import type { Store } from './store.ts';

const PAGES_A_STEP = 256;

/**
 * Gives deleted pages back to the disk a step at a time, then empties the write-ahead log,
 * which still holds what they said. Ring it after deleting content.
 */
export function createReclaimer(store: Store, lifecycle: Lifecycle): Alarm {
  return lifecycle.alarm('reclaim', async (now) => {
    if (store.db.pragma('freelist_count', { simple: true }) !== 0) {
      await store.write(() => store.db.exec(`PRAGMA incremental_vacuum(${PAGES_A_STEP})`));
      return now;
    }
    // A backup that is reading keeps the log in use, and waiting for it here would stall the process.
    store.db.pragma('busy_timeout = 0');
    const busy = store.db.pragma('wal_checkpoint(TRUNCATE)', { simple: true });
    return busy === 0 ? null : now + 5000;
  });
}
