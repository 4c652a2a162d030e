import { type CommandId, isCommandId } from './commands.ts';
import { Atom } from './atom.ts';
import { Typing } from './typing.ts';

/** The handlers of the commands that can run now. Components register theirs while they are mounted. */
export class CommandRegistry {
  readonly handlers = new Atom<ReadonlyMap<CommandId, (key?: string) => void>>(new Map());
  readonly typing = new Typing();
  /** True while a dialog is open, when shortcuts and menu items do nothing. */
  readonly isSuspended: () => boolean;

  constructor(isSuspended: () => boolean) {
    this.isSuspended = isSuspended;
  }

  /** Returns the function that unregisters the handlers. */
  register(ids: CommandId[], run: (id: CommandId, key?: string) => void): () => void {
    this.handlers.set(
      new Map([...this.handlers.get(), ...ids.map((id) => [id, (key?: string) => run(id, key)] as const)]),
    );
    return () => this.handlers.set(new Map([...this.handlers.get()].filter(([id]) => !ids.includes(id))));
  }

  has(id: CommandId): boolean {
    return this.handlers.get().has(id);
  }

  /** `key` is the one that was pressed, for a command that has several. */
  run(id: CommandId, key?: string): void {
    this.typing.stop();
    this.handlers.get().get(id)?.(key);
  }

  /** Returns whether the command had a handler, since a native menu offers every command. */
  runFromMenu(id: string): boolean {
    if (!isCommandId(id) || this.isSuspended() || !this.has(id)) return false;
    this.run(id);
    return true;
  }
}
