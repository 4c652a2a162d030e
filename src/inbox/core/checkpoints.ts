import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import type { Log } from '../../shared/log.ts';
import type { Lifecycle } from './lifecycle.ts';
import type { Store } from '../../sqlite/store.ts';

const PAGES_PER_CHECKPOINT = 4000;
const MAX_PAGES_ON_MAIN_THREAD = 500;
/** Asking for the log's size costs a tenth of a small commit, so a run of commits shares one check. */
const SIZE_CHECK_INTERVAL_MS = 10;
/** This is the only writer, but a reader that meets a commit half done takes the write lock for a moment. */
const LOCK_WAIT_MS = 2000;

export interface Checkpoints {
  /** Empties the write-ahead log. False if a reader, such as a backup, still needs it. */
  emptyLog(): Promise<boolean>;
  /** Settles once the checkpoint that is under way, if any, has ended. */
  finished(): Promise<unknown>;
}

/** Copies the write-ahead log into the database on a worker thread. By default SQLite would do it inside a commit. */
export function startCheckpoints(store: Store, lifecycle: Lifecycle, log: Log): Checkpoints {
  const { db } = store;
  let worker: Worker | undefined;
  let running: Promise<boolean> | undefined;
  let pagesAtLastTry = 0;
  let sizeCheckedAt = -Infinity;

  const logSize = db.prepare<[], { log: number }>('PRAGMA wal_checkpoint(NOOP)');
  const loggedPages = (): number => logSize.get()?.log ?? 0;

  async function checkpointInWorker(): Promise<void> {
    try {
      worker ??= new Worker(new URL('./checkpoints.worker.ts', import.meta.url), { workerData: db.name });
      worker.postMessage(null);
      await once(worker, 'message');
    } catch (error) {
      log.warn({ err: error }, 'a background checkpoint failed');
      worker = undefined;
    }
  }

  /** Does not wait for a reader, such as a backup, since that would stall the process. */
  function checkpointAtOnce(mode: 'PASSIVE' | 'TRUNCATE'): boolean {
    db.pragma('busy_timeout = 0');
    try {
      return db.pragma(`wal_checkpoint(${mode})`, { simple: true }) === 0;
    } finally {
      db.pragma(`busy_timeout = ${LOCK_WAIT_MS}`);
    }
  }

  /** The log restarts only once all of it is copied, so this thread copies what was written while the worker ran. */
  async function checkpoint(mode: 'PASSIVE' | 'TRUNCATE'): Promise<boolean> {
    if (loggedPages() > MAX_PAGES_ON_MAIN_THREAD) await checkpointInWorker();
    try {
      return checkpointAtOnce(mode);
    } catch (error) {
      log.warn({ err: error }, 'a checkpoint failed');
      return false;
    }
  }

  function begin(mode: 'PASSIVE' | 'TRUNCATE'): Promise<boolean> {
    return (running = checkpoint(mode).finally(() => (running = undefined)));
  }

  db.exec(`PRAGMA wal_autocheckpoint = 0; PRAGMA busy_timeout = ${LOCK_WAIT_MS}`);
  const stopWatching = store.onCommit(() => {
    if (running || performance.now() < sizeCheckedAt + SIZE_CHECK_INTERVAL_MS) return;
    sizeCheckedAt = performance.now();
    const pages = loggedPages();
    // While a backup reads, the log cannot start over, and trying at every commit would not help.
    if (pages < pagesAtLastTry) pagesAtLastTry = 0;
    if (pages < pagesAtLastTry + PAGES_PER_CHECKPOINT) return;
    pagesAtLastTry = pages;
    void begin('PASSIVE');
  });

  lifecycle.onStop(async () => {
    stopWatching();
    await running;
    await worker?.terminate();
  });

  return {
    finished: async () => running,
    async emptyLog() {
      while (running) await running;
      return begin('TRUNCATE');
    },
  };
}
