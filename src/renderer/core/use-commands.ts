import { useEffectEvent, useLayoutEffect, useSyncExternalStore } from 'react';
import { type CommandId, isCommandId } from './commands.ts';
import { mayRun } from './device.ts';
import { useUi } from './ui-controller.ts';

/** A command that does not apply now has `false` or `undefined` in place of its handler. */
export type Handlers = Partial<Record<CommandId, ((key?: string) => void) | false | undefined>>;

export function useCommands(handlers: Handlers): void {
  const { commands } = useUi();
  const run = useEffectEvent((id: CommandId, key?: string) => {
    const handler = handlers[id];
    if (handler) handler(key);
  });
  const offered = Object.entries(handlers)
    .flatMap(([id, handler]) => (handler ? [id] : []))
    .join(' ');
  useLayoutEffect(
    () => commands.register(offered.split(' ').filter(isCommandId).filter(mayRun), (id, key) => run(id, key)),
    [commands, offered],
  );
}

export function useIsAvailable(id: CommandId): boolean {
  const { commands } = useUi();
  return useSyncExternalStore(commands.handlers.subscribe, () => commands.has(id));
}
