// Tests one task against a query, with no index. It agrees with `findMatches`, and is quick enough for intake.
import type { Part } from '../../a2a/model/a2a-types.ts';
import { findTerm, fold, type Term } from '../../shared/words.ts';
import type { Reader } from '../../sqlite/store.ts';
import type { TaskRow } from '../tasks/rows.ts';
import { documentOfParts } from './document.ts';
import { resolveNames } from './matches.ts';
import { parseQuery } from './query.ts';
import { agentIdsOf, createNameFinder, meets } from './scope.ts';

/** A message that is ready to be tested against many queries. */
export interface Searchable {
  at: number;
  folded: string;
  /** A Bloom filter of its runs of three characters, which rules most terms out without a scan. */
  trigrams: number[];
}

export interface Candidate {
  task: TaskRow;
  labelKeys: readonly string[];
  /** One of them must have all the query's words. */
  messages: readonly Searchable[];
}

export type Matcher = (candidate: Candidate, now: number) => boolean;

const FILTER_BITS = 2048;
const EMPTY_FILTER = Array.from({ length: FILTER_BITS / 16 }, () => 0);

const trigramAt = (text: string, at: number): number =>
  (text.charCodeAt(at) * 961 + text.charCodeAt(at + 1) * 31 + text.charCodeAt(at + 2)) & (FILTER_BITS - 1);

export function searchable(parts: readonly Part[], subject: string, at: number): Searchable {
  const folded = fold(documentOfParts(parts, subject).text);
  const trigrams = EMPTY_FILTER.slice();
  for (let start = 0; start + 2 < folded.length; start++) {
    const bit = trigramAt(folded, start);
    trigrams[bit >> 4]! |= 1 << (bit & 15);
  }
  return { at, folded, trigrams };
}

function finderOf(term: Term): (message: Searchable) => boolean {
  const bits = term.words.flatMap((word) =>
    Array.from({ length: word.length - 2 }, (_, at) => trigramAt(word, at)),
  );
  return ({ folded, trigrams }) => {
    for (const bit of bits) if ((trigrams[bit >> 4]! & (1 << (bit & 15))) === 0) return false;
    return findTerm(folded, term) !== undefined;
  };
}

/** Returns the function that compiles a query. What it makes is good until a contact or an agent changes. */
export function createMatcherCompiler(store: Reader): (rawQuery: string, now: number) => Matcher {
  const named = createNameFinder(store);

  return (rawQuery, compiledAt) => {
    const query = parseQuery(rawQuery, compiledAt);
    const { senders, wanted } = resolveNames(named, query);
    const tests: ((candidate: Candidate) => boolean)[] = [];
    if (senders) {
      const ids = new Set(senders);
      tests.push(({ task }) => ids.has(task.contactId));
    }
    if (query.agents.length > 0) {
      const ids = new Set(agentIdsOf(store, { kind: 'owner' }, query.agents));
      tests.push(({ task }) => ids.has(task.agentId));
    }
    for (const condition of query.conditions) tests.push(({ task }) => meets(task, condition));
    for (const key of query.labels) tests.push(({ labelKeys }) => labelKeys.includes(key));
    const terms = wanted.map(({ term, contactIds }) => ({ contactIds, isIn: finderOf(term) }));
    const hasDates = query.after !== 0 || query.before !== Infinity;

    function hasTerms(message: Searchable, contactId: string): boolean {
      for (const { contactIds, isIn } of terms)
        if (!isIn(message) && !contactIds.includes(contactId)) return false;
      return true;
    }

    /** The query is read again, since a date such as `today` moves. */
    function isInPeriod({ at }: Searchable, now: number): boolean {
      const { after, before } = parseQuery(rawQuery, now);
      return at >= after && at < before;
    }

    return (candidate, now) => {
      for (const test of tests) if (!test(candidate)) return false;
      for (const message of candidate.messages)
        if (hasTerms(message, candidate.task.contactId) && (!hasDates || isInPeriod(message, now)))
          return true;
      return false;
    };
  };
}
