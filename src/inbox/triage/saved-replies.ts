import type { SavedReply } from '../../contract/triage.ts';
import type { Core } from '../core/core.ts';
import type { Handlers } from '../core/handlers.ts';
import { newId } from '../core/ids.ts';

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
    'savedReplies.delete': ({ id }) => write('DELETE FROM savedReplies WHERE id = ?', id),
  };
}
