import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import type { Log } from '../../contract/log.ts';
import type { Lifecycle } from '../lifecycle.ts';
import type { Store } from './store.ts';

const PAGES_A_CHECKPOINT = 4000;

/** Copies the write-ahead log into the database on another thread, where SQLite would do it inside a commit. */
export function startCheckpoints(store: Store, lifecycle: Lifecycle, log: Log): void {
  let worker: Worker | undefined;
  let running: Promise<void> | undefined;
  let triedAt = 0;

  async function checkpoint(): Promise<void> {
    try {
      worker ??= new Worker(new URL('./checkpoints.worker.ts', import.meta.url), {
        workerData: store.db.name,
      });
      worker.postMessage(null);
      await once(worker, 'message');
      // The log starts over only once all of it is copied, so the little that came meanwhile is done here.
      store.db.pragma('wal_checkpoint(PASSIVE)');
    } catch (error) {
      log.warn({ err: error }, 'a checkpoint failed');
      await worker?.terminate();
      worker = undefined;
    }
  }

  store.db.pragma('wal_autocheckpoint = 0');
  const stopWatching = store.onCommit(() => {
    if (running) return;
    const pages = store.sql<{ log: number }>('PRAGMA wal_checkpoint(NOOP)').get()?.log ?? 0;
    // While a backup reads, the log cannot start over, and trying at every commit would not help.
    if (pages < triedAt) triedAt = 0;
    if (pages < triedAt + PAGES_A_CHECKPOINT) return;
    triedAt = pages;
    running = checkpoint().finally(() => (running = undefined));
  });

  lifecycle.onStop(async () => {
    stopWatching();
    await running;
    await worker?.terminate();
  });
}
