import type Database from 'better-sqlite3';
import type { Log } from '../contract/log.ts';
import type { Clock } from '../contract/time.ts';
import { createDirectory, type DirectorySource } from './agents/directory.ts';
import { startCheckpoints } from './db/checkpoints.ts';
import { createReclaimer } from './db/reclaim.ts';
import { createStore, type Store } from './db/store.ts';
import { type Alarm, createLifecycle, type Lifecycle } from './lifecycle.ts';
import { createNotices, type Notices } from './notices.ts';
import { type Identity, loadIdentity } from './settings/identity.ts';
import { createSettings, type SettingsStore } from './settings/settings.ts';
import { type Changes, createChanges } from './tasks/changes.ts';
import { createStreams, type Streams } from './tasks/streams.ts';
import { createPendingAnswers, type PendingAnswers } from './triage/pending.ts';

/** What every feature of the inbox is built on. */
export interface Core {
  home: string;
  clock: Clock;
  log: Log;
  store: Store;
  lifecycle: Lifecycle;
  notices: Notices;
  settings: SettingsStore;
  identity: Identity;
  directory: DirectorySource;
  changes: Changes;
  streams: Streams;
  pending: PendingAnswers;
  reclaimer: Alarm;
}

export function createCore(db: Database.Database, home: string, clock: Clock, log: Log): Core {
  const store = createStore(db, log);
  const identity = loadIdentity(store);
  const lifecycle = createLifecycle(clock, log);
  const checkpoints = startCheckpoints(store, lifecycle, log);
  const notices = createNotices(clock);
  const settings = createSettings(store, notices);
  const changes = createChanges(store, clock);
  return {
    home,
    clock,
    log,
    store,
    lifecycle,
    notices,
    settings,
    identity,
    changes,
    directory: createDirectory(store, settings, identity, notices),
    streams: createStreams(store, clock, changes),
    pending: createPendingAnswers(store, clock, lifecycle, changes),
    reclaimer: createReclaimer(store, lifecycle, checkpoints),
  };
}
