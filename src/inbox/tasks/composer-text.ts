// What the owner has written in a composer and not yet sent. Its table and its procedures are named `typed`.
import type { ComposerText } from '../../contract/triage.ts';
import type { Transaction } from '../../sqlite/store.ts';
import type { Core } from '../core/core.ts';
import type { Handlers } from '../core/handlers.ts';
import { taskById } from './rows.ts';

/** Puts text back in a task's composer, before anything that has been written there since. */
export function restoreComposerText(tx: Transaction, id: string, { kind, text }: ComposerText): void {
  if (text === '') return;
  tx.sql(
    `INSERT INTO typed (id, kind, text) VALUES (:id, :kind, :text)
     ON CONFLICT DO UPDATE SET kind = :kind, text = iif(text = :text, text, :text || char(10, 10) || text)`,
  ).run({ id, kind, text });
}

export function composerTextHandlers({ store }: Core): Handlers<`composer.${string}`> {
  return {
    'composer.get': ({ id }) =>
      store.sql<ComposerText>('SELECT kind, text FROM typed WHERE id = ?').get(id) ?? null,
    'composer.save': ({ id, kind, text }) =>
      store.write((tx) => {
        if (text === '') tx.sql('DELETE FROM typed WHERE id = ?').run(id);
        // A composer may save once more after its task was deleted.
        else if (id === 'compose' || taskById(store, id))
          tx.sql('INSERT OR REPLACE INTO typed (id, kind, text) VALUES (?, ?, ?)').run(id, kind, text);
        return null;
      }),
  };
}
