import type Database from 'better-sqlite3';
import type { Clock } from '../../shared/clock.ts';
import type { Log } from '../../shared/log.ts';
import { createStore, type Store } from '../../sqlite/store.ts';
import { type Checkpoints, startCheckpoints } from './checkpoints.ts';
import { createGate, type Gate } from './gate.ts';
import { createSteadyClock, type SteadyClock } from './steady-clock.ts';
import { type Identity, loadIdentity } from './identity.ts';
import { createLifecycle, type Lifecycle } from './lifecycle.ts';
import type { ScheduledJob } from './scheduled-job.ts';
import { createOwnerEvents, type OwnerEvents } from './owner-events.ts';
import { createReclaimer } from './reclaim.ts';
import { createReserve, type Reserve } from './reserve.ts';
import { expireSnapshots } from './upgrade-snapshots.ts';
import { createSettings, type SettingsStore } from './settings.ts';
import { explainStorageFault } from './storage-faults.ts';
import { createUndo, type Undo } from './undo.ts';
import { noticeCopy } from './copied-folder.ts';
import { createQuietHours, type QuietHours } from './quiet-hours.ts';

/** What every part of the inbox is built on. `DirectoryCore` and then `TaskCore` add to it. */
export interface Core {
  /** The data folder. */
  home: string;
  clock: Clock;
  steadyClock: SteadyClock;
  gate: Gate;
  log: Log;
  store: Store;
  lifecycle: Lifecycle;
  ownerEvents: OwnerEvents;
  settings: SettingsStore;
  quietHours: QuietHours;
  identity: Identity;
  undo: Undo;
  reserve: Reserve;
  /** Erases what has been deleted from the disk. */
  reclaimer: ScheduledJob;
  checkpoints: Checkpoints;
}

export async function createCore(db: Database.Database, home: string, clock: Clock, log: Log): Promise<Core> {
  const store = createStore(db, log, explainStorageFault);
  const identity = await loadIdentity(store);
  await noticeCopy(store);
  const lifecycle = createLifecycle(clock, log);
  const ownerEvents = createOwnerEvents(clock);
  const steadyClock = createSteadyClock(store, clock, lifecycle);
  const checkpoints = startCheckpoints(store, lifecycle, log);
  const reserve = createReserve(home, lifecycle);
  const settings = createSettings(store, ownerEvents);
  expireSnapshots(home, lifecycle, steadyClock);
  return {
    home,
    clock,
    steadyClock,
    gate: createGate(steadyClock, lifecycle),
    log,
    store,
    lifecycle,
    ownerEvents,
    settings,
    quietHours: createQuietHours(clock, lifecycle, settings),
    identity,
    undo: createUndo(clock),
    reserve,
    reclaimer: createReclaimer(store, lifecycle, reserve, checkpoints),
    checkpoints,
  };
}
