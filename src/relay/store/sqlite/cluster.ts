// One node, whose only peers are the operator's commands. They reach it through the data folder.
import { randomUUID } from 'node:crypto';
import { EventEmitter } from 'node:events';
import { type FSWatcher, mkdirSync, readFileSync, watch, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import type { Log } from '../../../shared/log.ts';
import { IntrayError } from '../../../shared/errors.ts';
import type { Cluster, Router } from '../router.ts';
import { openSqliteStore } from './store.ts';

/** Null if another process has the lock. The system frees it when its holder dies, however that happens. */
export function lockFolder(folder: string, waitMs: number): { close(): void } | null {
  const lock = new Database(join(folder, 'serving.lock'), { timeout: waitMs });
  try {
    return lock.exec('BEGIN EXCLUSIVE');
  } catch (error) {
    lock.close();
    if (error instanceof Database.SqliteError && error.code === 'SQLITE_BUSY') return null;
    throw error;
  }
}

function localRouter(folder: string): Router {
  const node = randomUUID();
  const nodeFile = join(folder, 'node');
  const notifyFile = join(folder, 'bell');
  const announcements = new EventEmitter().setMaxListeners(0);
  let serving: { lock: { close(): void }; watcher: FSWatcher } | undefined;

  return {
    node,
    async serve(events) {
      const lock = lockFolder(folder, 1000);
      if (!lock)
        throw new IntrayError(
          'conflict',
          `Another relay is serving ${folder}. Stop it, or choose another --data.`,
        );
      writeFileSync(nodeFile, node);
      writeFileSync(notifyFile, '');
      const watcher = watch(notifyFile, () => {
        events.review();
        for (const name of announcements.eventNames()) announcements.emit(name);
      });
      // Windows reports it if the folder is deleted.
      serving = { lock, watcher: watcher.on('error', () => {}) };
    },
    connect(_node, end) {
      queueMicrotask(() => end.close());
      return { send() {}, close() {} };
    },
    async notify(to) {
      if (serving) return false;
      const lock = lockFolder(folder, 0);
      lock?.close();
      if (lock || readFileSync(nodeFile, 'utf8') !== to) return false;
      writeFileSync(notifyFile, node);
      return true;
    },
    announce(handle) {
      if (serving) announcements.emit(`@${handle}`);
      else writeFileSync(notifyFile, node);
    },
    listen(handle, listener) {
      announcements.on(`@${handle}`, listener);
      return () => announcements.off(`@${handle}`, listener);
    },
    async close() {
      serving?.watcher.close();
      serving?.lock.close();
    },
  };
}

export function openSqliteCluster(folder: string, log: Log, reserveBytes: number): Cluster {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  return { store: openSqliteStore(folder, log, reserveBytes), router: localRouter(folder) };
}
