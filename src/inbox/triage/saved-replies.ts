import type { SavedReply } from '../../contract/triage.ts';
import { IntrayError } from '../../shared/errors.ts';
import { fold } from '../../shared/words.ts';
import type { Reader } from '../../sqlite/store.ts';
import type { Core } from '../core/core.ts';
import type { Handlers } from '../core/handlers.ts';
import { newId } from '../core/ids.ts';

export function savedReplyById({ sql }: Reader, id: string): SavedReply | undefined {
  return sql<SavedReply>('SELECT * FROM savedReplies WHERE id = ?').get(id);
}

/** Finds a saved reply by its id, or by a name that only one has. */
export function findSavedReply({ sql }: Reader, idOrName: string): SavedReply {
  const wanted = fold(idOrName);
  const found = sql<SavedReply>('SELECT * FROM savedReplies')
    .all()
    .filter(({ id, name }) => id === wanted || fold(name) === wanted);
  if (found.length > 1)
    throw new IntrayError(
      'conflict',
      `Several saved replies are called “${idOrName}”. Use one of these ids: ${found.map(({ id }) => id).join(', ')}.`,
    );
  if (!found[0])
    throw new IntrayError('not_found', `There is no saved reply called “${idOrName}”.`, {
      hint: '`intray replies list` shows them, and `intray replies add` saves one.',
    });
  return found[0];
}

export function savedReplyHandlers({ store, ownerEvents }: Core): Handlers<`savedReplies.${string}`> {
  async function write(source: string, ...values: string[]): Promise<null> {
    await store.write((tx) => tx.sql(source).run(...values));
    ownerEvents.changed('savedReplies');
    return null;
  }

  return {
    'savedReplies.list': () =>
      store.sql<SavedReply>('SELECT * FROM savedReplies ORDER BY name COLLATE NOCASE').all(),
    async 'savedReplies.save'({ id = newId('reply'), name, text }) {
      await write('INSERT OR REPLACE INTO savedReplies (id, name, text) VALUES (?, ?, ?)', id, name, text);
      return { id, name, text };
    },
    'savedReplies.delete': ({ id }) =>
      write('DELETE FROM savedReplies WHERE id = ?', findSavedReply(store, id).id),
  };
}
