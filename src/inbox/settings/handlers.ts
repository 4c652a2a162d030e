import { IntrayError } from '../../shared/errors.ts';
import type { Settings } from '../../contract/settings.ts';
import type { Handlers } from '../access/dispatch.ts';
import { followHandle } from '../directory/agents.ts';
import type { Core } from '../core.ts';

/** From inside `store.write`. */
export function changeSettings({ store, clock, settings, directory }: Core, change: Partial<Settings>): void {
  const { handle } = settings.get();
  if (change.handle !== undefined && change.handle !== handle) {
    if (directory.hasRelay())
      throw new IntrayError(
        'conflict',
        `Your relay knows you as ${handle}. To take the handle ${change.handle}, leave it first, in Settings or with \`intray disconnect\`.`,
        { field: 'handle' },
      );
    followHandle(store, handle, change.handle, clock.now());
  }
  // Cards name the public address and tell of the policy in force.
  if (change.publicUrl !== undefined || change.doorClosed !== undefined)
    store.sql('UPDATE agents SET updatedAt = ?').run(clock.now());
  settings.set(change.handle === undefined ? change : { handleChosen: true, ...change });
}

export function settingsHandlers(core: Core): Handlers<`settings.${string}`> {
  return {
    'settings.get': () => core.settings.get(),
    async 'settings.set'(change) {
      await core.store.write(() => changeSettings(core, change));
      return core.settings.get();
    },
  };
}
