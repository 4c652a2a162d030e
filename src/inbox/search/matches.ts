// Checks the index's candidates against the messages themselves.
import type { Actor } from '../../contract/api.ts';
import type { Reader } from '../../sqlite/store.ts';
import { candidateRuns } from './candidates.ts';
import { documentOf, tagOf } from './document.ts';
import type { Query } from './query.ts';
import { createNameFinder, type NameFinder, type Scope, readScope } from './scope.ts';
import type { WordIndex } from './word-index.ts';
import { findTerm, fold, phraseOf, type Term } from '../../shared/words.ts';

export const FIRST_PAGE = Number.MAX_SAFE_INTEGER;

const FILTERED_A_STEP = 128;
/** Past this, looking up each contact's tag costs more than it saves. */
const MOST_TAGS = 32;

/** A search term, and the contacts whose name matches it. All their messages count as matches. */
interface Wanted {
  term: Term;
  contactIds: string[];
}

export interface Match {
  seq: number;
  taskSeq: number;
  /** The text that matched: the message's, or else its task's subject. */
  text: string;
}

const anyOf = (ids: readonly string[]): string[] => ids.map((id) => `"${tagOf(id)}"`);

function clausesOf(wanted: readonly Wanted[], { tagged }: Scope): string[] {
  return [
    ...wanted.map(({ term, contactIds }) => [phraseOf(term), ...anyOf(contactIds)]),
    ...tagged.filter((ids) => ids.length > 0 && ids.length <= MOST_TAGS).map(anyOf),
  ].map((alternatives) => alternatives.join(' OR '));
}

/** `from:bo` is Bo if there is one, and only otherwise the start of Bob. */
function sendersNamed(named: NameFinder, term: Term): string[] {
  const whole = named({ ...term, isPrefix: false }, true);
  return whole.length > 0 ? whole : named(term, true);
}

export function wantedBy(named: NameFinder, { terms }: Query): Wanted[] {
  return terms.map((term) => {
    const contactIds = named({ ...term, isPrefix: false }, false);
    return { term, contactIds: contactIds.length <= MOST_TAGS ? contactIds : [] };
  });
}

/** Yields each task's newest matching message, from entry `newest` down. A null marks a point where the caller may pause. */
export function* findMatches(
  store: Reader,
  index: WordIndex,
  actor: Actor,
  query: Query,
  newest: number,
): Generator<Match | null, undefined> {
  const { sql } = store;
  const named = createNameFinder(store);
  const wanted = wantedBy(named, query);
  const senders =
    query.senders.length > 0 ? query.senders.flatMap((term) => sendersNamed(named, term)) : null;
  const scope = readScope(store, actor, query, senders);
  const period = { after: query.after, before: query.before };
  const inScope = sql<[seq: number, taskSeq: number]>(
    `SELECT entries.seq, taskSeq FROM json_each(:seqs) AS run CROSS JOIN entries ON entries.seq = run.value
     WHERE at >= :after AND at < :before
       AND EXISTS (SELECT 1 FROM tasks NOT INDEXED WHERE tasks.seq = taskSeq AND ${scope.where})
     ORDER BY entries.seq DESC`,
  ).raw();

  const hasAnyTerm = (folded: string): boolean => wanted.some(({ term }) => findTerm(folded, term));

  function textIfMatching(seq: number): string | undefined {
    const row = sql<[message: string, subject: string, contactId: string]>(
      `SELECT message, subject, contactId FROM entries CROSS JOIN tasks ON tasks.seq = taskSeq
       WHERE entries.seq = ? AND message NOT NULL`,
    )
      .raw()
      .get(seq);
    if (!row) return undefined;
    const { text, ownLength } = documentOf(row[0], row[1]);
    const folded = fold(text);
    const hasAll = wanted.every(
      ({ term, contactIds }) => contactIds.includes(row[2]) || findTerm(folded, term),
    );
    if (!hasAll) return undefined;
    if (ownLength === text.length) return text;
    const own = text.slice(0, ownLength);
    return hasAnyTerm(fold(row[1])) && !hasAnyTerm(fold(own)) ? row[1] : own;
  }

  function* wasOnEarlierPage(taskSeq: number): Generator<null, boolean> {
    if (newest === FIRST_PAGE) return false;
    const later = sql<number>('SELECT seq FROM entries WHERE taskSeq = ? AND seq > ? AND at >= ? AND at < ?');
    for (const seq of later.pluck().all(taskSeq, newest, query.after, query.before)) {
      if (textIfMatching(seq) !== undefined) return true;
      yield null;
    }
    return false;
  }

  const lookup = { ...period, clauses: clausesOf(wanted, scope), marks: scope.marks, entries: scope.entries };
  const seen = new Set<number>();
  for (const run of candidateRuns(store, index, lookup, newest)) {
    yield null;
    for (let at = 0; at < run.length; at += FILTERED_A_STEP) {
      const seqs = JSON.stringify(run.slice(at, at + FILTERED_A_STEP));
      for (const [seq, taskSeq] of inScope.all({ ...scope.values, ...period, seqs })) {
        const text = seen.has(taskSeq) ? undefined : textIfMatching(seq);
        if (text !== undefined) seen.add(taskSeq);
        yield text === undefined || (yield* wasOnEarlierPage(taskSeq)) ? null : { seq, taskSeq, text };
      }
      yield null;
    }
  }
}
