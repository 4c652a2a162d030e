import { z } from 'zod';
import { LIMITS } from '../shared/limits.ts';
import { displayName } from './names.ts';
import { byId, id, nothing, procedure } from './procedure.ts';

export interface MatchCount {
  count: number;
  /** There are more than `count`. */
  isCapped: boolean;
}

export interface SavedSearch {
  id: string;
  name: string;
  query: string;
}

const query = z
  .string()
  .trim()
  .max(LIMITS.queryCharacters, `a query is limited to ${LIMITS.queryCharacters} characters`);

export const savedSearchProcedures = {
  'searches.list': procedure('owner', nothing).returns<SavedSearch[]>(),
  /** By each saved search's id. */
  'searches.counts': procedure('owner', nothing).returns<Record<string, MatchCount>>(),
  /** With an `id`, it changes that saved search. */
  'searches.save': procedure(
    'owner',
    z.object({ id: id.optional(), name: displayName, query }),
  ).returns<SavedSearch>(),
  /** `id` may be the name. */
  'searches.delete': procedure('owner', byId).returns<SavedSearch>(),
};
