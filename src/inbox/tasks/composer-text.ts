import type { SavedReply, ComposerText } from '../../contract/triage.ts';
import type { Handlers } from '../core/handlers.ts';
import type { TaskCore } from './task-core.ts';
import { newId } from '../core/ids.ts';
import type { Transaction } from '../../sqlite/store.ts';
import { taskById } from './rows.ts';

/** Puts text back in a task's composer, before anything that has been typed there since. */
export function keepTyped(tx: Transaction, id: string, { kind, text }: ComposerText): void {
  if (text === '') return;
  tx.sql(
    `INSERT INTO typed (id, kind, text) VALUES (:id, :kind, :text)
     ON CONFLICT DO UPDATE SET kind = :kind, text = iif(text = :text, text, :text || char(10, 10) || text)`,
  ).run({ id, kind, text });
}

/** The owner's own unsent words: what is in a composer, and saved replies. */
export function typedHandlers({
  store,
  ownerEvents,
}: TaskCore): Handlers<`typed.${string}` | `savedReplies.${string}`> {
  const { sql } = store;

  async function changeSavedReplies(source: string, ...values: string[]): Promise<void> {
    await store.write((tx) => tx.sql(source).run(...values));
    ownerEvents.changed('savedReplies');
  }

  return {
    'typed.get': ({ id }) => sql<ComposerText>('SELECT kind, text FROM typed WHERE id = ?').get(id) ?? null,
    'typed.save': ({ id, kind, text }) =>
      store.write((tx) => {
        if (text === '') tx.sql('DELETE FROM typed WHERE id = ?').run(id);
        // A composer may save once more after its task was deleted.
        else if (id === 'compose' || taskById(store, id))
          tx.sql('INSERT OR REPLACE INTO typed (id, kind, text) VALUES (?, ?, ?)').run(id, kind, text);
        return null;
      }),
    'savedReplies.list': () =>
      sql<SavedReply>('SELECT * FROM savedReplies ORDER BY name COLLATE NOCASE').all(),
    async 'savedReplies.save'({ id = newId('reply'), name, text }) {
      await changeSavedReplies(
        'INSERT OR REPLACE INTO savedReplies (id, name, text) VALUES (?, ?, ?)',
        id,
        name,
        text,
      );
      return { id, name, text };
    },
    async 'savedReplies.delete'({ id }) {
      await changeSavedReplies('DELETE FROM savedReplies WHERE id = ?', id);
      return null;
    },
  };
}
