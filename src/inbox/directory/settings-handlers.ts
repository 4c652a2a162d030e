import { IntrayError } from '../../shared/errors.ts';
import { PAUSES, restorePauses } from '../../contract/pauses.ts';
import type { Settings } from '../../contract/settings.ts';
import type { Transaction } from '../../sqlite/store.ts';
import type { Handlers } from '../core/handlers.ts';
import { followHandle, markCardsChanged } from './agents.ts';
import type { DirectoryCore } from './directory.ts';

/** A pause that the owner sets or ends is theirs from then on, and a restore is over once it holds none. */
function afterPauseChange(before: Settings, change: Partial<Settings>): Partial<Settings> {
  if (before.restoredAt === null) return {};
  const left = restorePauses(before).filter((pause) => change[pause] === undefined);
  if (left.length === 0) return { restoredAt: null, ownPauses: [] };
  return { ownPauses: PAUSES.filter((pause) => !left.includes(pause)) };
}

export function changeSettings(
  tx: Transaction,
  { clock, settings, directory }: DirectoryCore,
  change: Partial<Settings>,
): void {
  const { handle } = settings.get();
  if (change.handle !== undefined && change.handle !== handle) {
    if (directory.hasRelay())
      throw new IntrayError(
        'conflict',
        `Your relay knows you as ${handle}. To take the handle ${change.handle}, leave the relay first.`,
        { field: 'handle', hint: '`intray disconnect` does that.' },
      );
    followHandle(tx, handle, change.handle, clock.now());
  }
  if (change.publicUrl !== undefined || change.doorClosed !== undefined) markCardsChanged(tx, clock.now());
  settings.set(tx, {
    ...(change.handle !== undefined && { handleChosen: true }),
    ...afterPauseChange(settings.get(), change),
    ...change,
  });
}

export function settingsHandlers(
  core: DirectoryCore,
): Handlers<`settings.${'get' | 'set' | 'endRestorePauses'}`> {
  const { store, settings } = core;
  async function set(change: Partial<Settings>): Promise<Settings> {
    await store.write((tx) => changeSettings(tx, core, change));
    return settings.get();
  }
  return {
    // Whoever knows the address of the pings can read them, even after their device is revoked.
    'settings.get': (_, { actor }) =>
      actor.kind === 'owner' && actor.device ? { ...settings.get(), pingUrl: null } : settings.get(),
    'settings.set': set,
    'settings.endRestorePauses': () =>
      set(Object.fromEntries(restorePauses(settings.get()).map((pause) => [pause, false]))),
  };
}
