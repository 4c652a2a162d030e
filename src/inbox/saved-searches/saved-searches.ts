import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import type { MatchCount, SavedSearch } from '../../contract/saved-searches.ts';
import { IntrayError } from '../../shared/errors.ts';
import { nameKey } from '../../shared/name-key.ts';
import { LIMITS } from '../../shared/limits.ts';
import type { Core } from '../core/core.ts';
import type { Handlers } from '../core/handlers.ts';
import { newId } from '../core/ids.ts';
import type { FollowRename } from '../core/renames.ts';
import { asksForNothing, parseQuery } from '../search/query.ts';
import { createQueryRewriter } from '../search/renames.ts';
import type { CountMatches } from '../search/search.ts';

export function createSavedSearches(
  { store, clock, ownerEvents }: Core,
  countMatches: CountMatches,
): { handlers: Handlers<`searches.${string}`>; followRename: FollowRename } {
  const list = (): SavedSearch[] =>
    store.sql<SavedSearch>('SELECT * FROM savedSearches ORDER BY name COLLATE NOCASE').all();
  const named = (name: string): SavedSearch | undefined =>
    list().find((saved) => nameKey(saved.name) === nameKey(name));
  const announce = (): void => ownerEvents.changed('savedSearches');

  function checkQuery(text: string): void {
    const query = parseQuery(text, clock.now());
    const problem = query.problem ?? (asksForNothing(query) && 'Give some words or a filter to search for.');
    if (problem) throw new IntrayError('invalid_params', problem, { field: 'query' });
  }

  function checkSave(id: string | undefined, name: string): void {
    const other = named(name);
    if (other && other.id !== id)
      throw new IntrayError('conflict', `There is already a saved search named “${other.name}”.`, {
        field: 'name',
      });
    if (id !== undefined && !list().some((saved) => saved.id === id))
      throw new IntrayError('not_found', 'That saved search has been deleted.');
    if (id === undefined && list().length >= LIMITS.savedSearches)
      throw new IntrayError(
        'conflict',
        `An inbox can have ${LIMITS.savedSearches} saved searches. Delete one first.`,
      );
  }

  return {
    followRename(tx, rename) {
      const rewrite = createQueryRewriter(tx, rename);
      for (const { id, query } of list())
        tx.sql('UPDATE savedSearches SET query = ? WHERE id = ?').run(rewrite(query), id);
      tx.afterCommit(announce);
    },
    handlers: {
      'searches.list': list,

      async 'searches.counts'(_, context) {
        const counts: Record<string, MatchCount> = {};
        for (const { id, query } of list()) {
          counts[id] = await countMatches(query, context);
          await yieldToEventLoop();
        }
        return counts;
      },

      'searches.save': ({ id, name, query }) =>
        store.write((tx) => {
          checkQuery(query);
          // Saving the same thing twice is no error.
          const same = named(name);
          if (id === undefined && same?.query === query) return same;
          checkSave(id, name);
          const saved = { id: id ?? newId('search'), name, query };
          tx.sql('REPLACE INTO savedSearches (id, name, query) VALUES (:id, :name, :query)').run(saved);
          tx.afterCommit(announce);
          return saved;
        }),

      'searches.delete': ({ id }) =>
        store.write((tx) => {
          const saved = list().find((each) => each.id === id) ?? named(id);
          if (!saved)
            throw new IntrayError('not_found', `There is no saved search “${id}”.`, {
              hint: '`intray searches list` names them.',
            });
          tx.sql('DELETE FROM savedSearches WHERE id = ?').run(saved.id);
          tx.afterCommit(announce);
          return saved;
        }),
    },
  };
}
