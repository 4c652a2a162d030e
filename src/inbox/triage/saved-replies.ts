import type { SavedReply } from '../../contract/triage.ts';
import { IntrayError } from '../../shared/errors.ts';
import { fold } from '../../shared/words.ts';
import type { Reader } from '../../sqlite/store.ts';
import type { Core } from '../core/core.ts';
import type { Handlers } from '../core/handlers.ts';
import { newId } from '../core/ids.ts';

/** Finds a saved reply by its id, or by a name that only one has. */
export function findSavedReply({ sql }: Reader, idOrName: string): SavedReply {
  const byId = sql<SavedReply>('SELECT * FROM savedReplies WHERE id = ?').get(idOrName);
  if (byId) return byId;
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

/** `requireUnused` throws if something else needs the reply. */
export function savedReplyHandlers(
  { store, ownerEvents }: Core,
  requireUnused: (store: Reader, reply: SavedReply) => void,
): Handlers<`savedReplies.${string}`> {
  const announce = (): void => ownerEvents.changed('savedReplies');

  return {
    'savedReplies.list': () =>
      store.sql<SavedReply>('SELECT * FROM savedReplies ORDER BY name COLLATE NOCASE').all(),
    'savedReplies.save': ({ id = newId('reply'), name, text }) =>
      store.write((tx) => {
        tx.sql('REPLACE INTO savedReplies (id, name, text) VALUES (?, ?, ?)').run(id, name, text);
        tx.afterCommit(announce);
        return { id, name, text };
      }),
    'savedReplies.delete': ({ id }) =>
      store.write((tx) => {
        const reply = findSavedReply(tx, id);
        requireUnused(tx, reply);
        tx.sql('DELETE FROM savedReplies WHERE id = ?').run(reply.id);
        tx.afterCommit(announce);
        return null;
      }),
  };
}
