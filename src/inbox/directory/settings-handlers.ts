import { IntrayError } from '../../shared/errors.ts';
import type { Settings } from '../../contract/settings.ts';
import type { Transaction } from '../../sqlite/store.ts';
import type { Handlers } from '../core/handlers.ts';
import { followHandle } from './agents.ts';
import type { DirectoryCore } from './directory.ts';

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
        `Your relay knows you as ${handle}. To take the handle ${change.handle}, leave it first, in Settings or with \`intray disconnect\`.`,
        { field: 'handle' },
      );
    followHandle(tx, handle, change.handle, clock.now());
  }
  // Agent cards show the public address and the effective policy, so these settings change every card.
  if (change.publicUrl !== undefined || change.doorClosed !== undefined)
    tx.sql('UPDATE agents SET updatedAt = ?').run(clock.now());
  settings.set(tx, change.handle === undefined ? change : { handleChosen: true, ...change });
}

export function settingsHandlers(core: DirectoryCore): Handlers<`settings.${string}`> {
  return {
    'settings.get': () => core.settings.get(),
    async 'settings.set'(change) {
      await core.store.write((tx) => changeSettings(tx, core, change));
      return core.settings.get();
    },
  };
}
