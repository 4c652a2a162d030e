import { SECOND } from '../../contract/time.ts';
import type { Alarm, Lifecycle } from '../lifecycle.ts';
import type { Checkpoints } from './checkpoints.ts';
import type { Store } from './store.ts';

const PAGES_A_STEP = 256;

/**
 * Gives deleted pages back to the disk a step at a time, then empties the write-ahead log,
 * which still holds what they said. Ring it after deleting content.
 */
export function createReclaimer(store: Store, lifecycle: Lifecycle, checkpoints: Checkpoints): Alarm {
  return lifecycle.alarm('reclaim', async (now) => {
    if (store.db.pragma('freelist_count', { simple: true }) === 0)
      return (await checkpoints.emptyLog()) ? null : now + SECOND;
    await store.write(() => store.db.exec(`PRAGMA incremental_vacuum(${PAGES_A_STEP})`));
    return now;
  });
}
