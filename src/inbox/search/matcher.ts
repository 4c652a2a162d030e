// Tests one task against a query, with no index. It agrees with `findMatches` on all but senders, and is quick enough for intake.
import type { Part } from '../../a2a/model/a2a-types.ts';
import { findTerm, fold } from '../../shared/words.ts';
import type { Reader } from '../../sqlite/store.ts';
import type { TaskRow } from '../tasks/rows.ts';
import { documentOfParts } from './document.ts';
import { wantedBy } from './matches.ts';
import { parseQuery, type SenderTerm } from './query.ts';
import { agentIdsOf, createNameFinder, meets } from './scope.ts';

/** A message that is ready to be tested against many queries. */
export interface Searchable {
  at: number;
  folded: string;
}

export interface Candidate {
  task: TaskRow;
  labelKeys: readonly string[];
  /** One of them must have all the query's words. */
  messages: readonly Searchable[];
}

export interface Matcher {
  matches(candidate: Candidate, now: number): boolean;
  /** Every task that matches has these in its text, and is from this contact. */
  neededWords: string[];
  onlySender: string | undefined;
}

export function searchable(parts: readonly Part[], subject: string, at: number): Searchable {
  return { at, folded: fold(documentOfParts(parts, subject).text) };
}

/** Returns the function that compiles a query. What it makes is good until a contact or an agent changes. */
export function createMatcherCompiler(
  store: Reader,
  sendersCalled: (sender: SenderTerm) => string[],
): (rawQuery: string, now: number) => Matcher {
  const named = createNameFinder(store);

  return (rawQuery, compiledAt) => {
    const query = parseQuery(rawQuery, compiledAt);
    const wanted = wantedBy(named, query);
    const senders = query.senders.length > 0 ? query.senders.flatMap(sendersCalled) : null;
    const senderIds = senders && new Set(senders);
    const agentIds = query.agents.length > 0 ? agentIdsOf(store, { kind: 'owner' }, query.agents) : null;
    const hasDates = query.after !== 0 || query.before !== Infinity;

    const hasTerms = ({ folded }: Searchable, contactId: string): boolean =>
      wanted.every(({ term, contactIds }) => contactIds.includes(contactId) || findTerm(folded, term));

    /** The query is read again, since a date such as `today` moves. */
    function isInPeriod({ at }: Searchable, now: number): boolean {
      if (!hasDates) return true;
      const { after, before } = parseQuery(rawQuery, now);
      return at >= after && at < before;
    }

    return {
      matches: ({ task, labelKeys, messages }, now) =>
        (senderIds?.has(task.contactId) ?? true) &&
        (agentIds?.includes(task.agentId) ?? true) &&
        query.conditions.every((condition) => meets(task, condition)) &&
        query.labels.every((key) => labelKeys.includes(key)) &&
        messages.some((message) => hasTerms(message, task.contactId) && isInPeriod(message, now)),
      neededWords: wanted.flatMap(({ term, contactIds }) => (contactIds.length === 0 ? term.words : [])),
      onlySender: senders?.length === 1 ? senders[0] : undefined,
    };
  };
}
