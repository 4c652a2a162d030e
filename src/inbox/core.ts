import type Database from 'better-sqlite3';
import type { Log } from '../shared/log.ts';
import type { Clock } from '../shared/clock.ts';
import { createDirectory, type DirectorySource } from './directory/directory.ts';
import { startCheckpoints } from './core/checkpoints.ts';
import { createReclaimer } from './core/reclaim.ts';
import { createStore, type Store } from './core/store.ts';
import { type ScheduledJob, createLifecycle, type Lifecycle } from './core/lifecycle.ts';
import { createOwnerEvents, type OwnerEvents } from './core/owner-events.ts';
import { type Identity, loadIdentity } from './settings/identity.ts';
import { createSettings, type SettingsStore } from './settings/settings.ts';
import { type Changes, createChanges } from './tasks/changes.ts';
import { createStreams, type Streams } from './tasks/streams.ts';
import { createPendingAnswers, type PendingAnswers } from './tasks/pending-answers.ts';

/** What every feature of the inbox is built on. */
export interface Core {
  home: string;
  clock: Clock;
  log: Log;
  store: Store;
  lifecycle: Lifecycle;
  ownerEvents: OwnerEvents;
  settings: SettingsStore;
  identity: Identity;
  directory: DirectorySource;
  changes: Changes;
  streams: Streams;
  pending: PendingAnswers;
  reclaimer: ScheduledJob;
}

export function createCore(db: Database.Database, home: string, clock: Clock, log: Log): Core {
  const store = createStore(db, log);
  const identity = loadIdentity(store);
  const lifecycle = createLifecycle(clock, log);
  const checkpoints = startCheckpoints(store, lifecycle, log);
  const ownerEvents = createOwnerEvents(clock);
  const settings = createSettings(store, ownerEvents);
  const changes = createChanges(store, clock);
  return {
    home,
    clock,
    log,
    store,
    lifecycle,
    ownerEvents,
    settings,
    identity,
    changes,
    directory: createDirectory(store, settings, identity, ownerEvents),
    streams: createStreams(store, clock, changes),
    pending: createPendingAnswers(store, clock, lifecycle, changes),
    reclaimer: createReclaimer(store, lifecycle, checkpoints),
  };
}
