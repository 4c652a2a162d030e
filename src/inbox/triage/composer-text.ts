import type { SavedReply, ComposerText } from '../../contract/triage.ts';
import type { Handlers } from '../access/dispatch.ts';
import type { Core } from '../core.ts';
import { newId } from '../core/ids.ts';
import type { Store } from '../core/store.ts';
import { taskById } from '../tasks/rows.ts';

/** Puts text back in a task's composer, before anything that has been typed there since. */
export function keepTyped({ sql }: Store, id: string, { kind, text }: ComposerText): void {
  if (text === '') return;
  sql(
    `INSERT INTO typed VALUES (:id, :kind, :text)
     ON CONFLICT DO UPDATE SET kind = :kind, text = iif(text = :text, text, :text || char(10, 10) || text)`,
  ).run({ id, kind, text });
}

/** The owner's own unsent words: what is in a composer, and saved replies. */
export function typedHandlers({
  store,
  ownerEvents,
}: Core): Handlers<`typed.${string}` | `savedReplies.${string}`> {
  const { sql } = store;

  async function changeSavedReplies(source: string, ...values: string[]): Promise<void> {
    await store.write(() => sql(source).run(...values));
    ownerEvents.changed('savedReplies');
  }

  return {
    'typed.get': ({ id }) => sql<ComposerText>('SELECT kind, text FROM typed WHERE id = ?').get(id) ?? null,
    'typed.save': ({ id, kind, text }) =>
      store.write(() => {
        if (text === '') sql('DELETE FROM typed WHERE id = ?').run(id);
        // A composer may save once more after its task was deleted.
        else if (id === 'compose' || taskById(store, id))
          sql('INSERT OR REPLACE INTO typed VALUES (?, ?, ?)').run(id, kind, text);
        return null;
      }),
    'savedReplies.list': () =>
      sql<SavedReply>('SELECT * FROM savedReplies ORDER BY name COLLATE NOCASE').all(),
    async 'savedReplies.save'({ id = newId('reply'), name, text }) {
      await changeSavedReplies('INSERT OR REPLACE INTO savedReplies VALUES (?, ?, ?)', id, name, text);
      return { id, name, text };
    },
    async 'savedReplies.delete'({ id }) {
      await changeSavedReplies('DELETE FROM savedReplies WHERE id = ?', id);
      return null;
    },
  };
}
