// One node, whose only peers are the operator's commands. They reach it through the data folder.
import { randomUUID } from 'node:crypto';
import { EventEmitter } from 'node:events';
import { type FSWatcher, mkdirSync, readFileSync, watch, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Log } from '../../../shared/log.ts';
import { IntrayError } from '../../../shared/errors.ts';
import { tryLock } from '../../../sqlite/file-lock.ts';
import type { Cluster, Router } from '../router.ts';
import { openSqliteStore } from './store.ts';

/** Returns the function that releases the lock, or null if a relay is serving the folder. */
export function lockFolder(folder: string, waitMs: number): (() => void) | null {
  return tryLock(join(folder, 'serving.lock'), waitMs);
}

function localRouter(folder: string): Router {
  const node = randomUUID();
  const nodeFile = join(folder, 'node');
  // The operator's commands write to this file, and the serving relay watches it.
  const notifyFile = join(folder, 'bell');
  const announcements = new EventEmitter().setMaxListeners(0);
  let serving: { unlock(): void; watcher: FSWatcher } | undefined;

  return {
    node,
    async serve(events) {
      const unlock = lockFolder(folder, 1000);
      if (!unlock)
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
      serving = { unlock, watcher: watcher.on('error', () => {}) };
    },
    connect(_node, end) {
      queueMicrotask(() => end.close());
      return { send() {}, close() {} };
    },
    async notify(to) {
      if (serving) return false;
      const unlock = lockFolder(folder, 0);
      unlock?.();
      if (unlock || readFileSync(nodeFile, 'utf8') !== to) return false;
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
      serving?.unlock();
    },
  };
}

export function openSqliteCluster(folder: string, log: Log, reserveBytes: number): Cluster {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  return { store: openSqliteStore(folder, log, reserveBytes), router: localRouter(folder) };
}
