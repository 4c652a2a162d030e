import { type CommandId, isCommandId } from './commands.ts';
import { Atom } from './atom.ts';

/** Which commands can run now, and what each does. Views lend their handlers while they are on screen. */
export class CommandRegistry {
  readonly handlers = new Atom<ReadonlyMap<CommandId, () => void>>(new Map());
  /** A dialog is open, and has the keyboard to itself. */
  readonly isSuspended: () => boolean;

  constructor(isSuspended: () => boolean) {
    this.isSuspended = isSuspended;
  }

  /** Returns the function that takes the handlers back. */
  lend(ids: CommandId[], run: (id: CommandId) => void): () => void {
    this.handlers.set(new Map([...this.handlers.get(), ...ids.map((id) => [id, () => run(id)] as const)]));
    return () => this.handlers.set(new Map([...this.handlers.get()].filter(([id]) => !ids.includes(id))));
  }

  has(id: CommandId): boolean {
    return this.handlers.get().has(id);
  }

  run(id: CommandId): void {
    this.handlers.get().get(id)?.();
  }

  /** A native menu lists every command, so this says whether it applied. */
  runFromMenu(id: string): boolean {
    if (!isCommandId(id) || this.isSuspended() || !this.has(id)) return false;
    this.run(id);
    return true;
  }
}
