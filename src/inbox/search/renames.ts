// Rewrites a stored query so that it finds the same tasks after a label or a contact is renamed.
import { nameKey } from '../../shared/name-key.ts';
import { findTerm, fold, wordsOf } from '../../shared/words.ts';
import type { Reader } from '../../sqlite/store.ts';
import type { Rename } from '../core/renames.ts';
import { CLAUSE, parseQuery } from './query.ts';
import { createNameFinder } from './scope.ts';

/** `CLAUSE` reads folded text, in which a full-width colon or quote has become a plain one. */
const withPlainPunctuation = (text: string): string => text.replaceAll('：', ':').replaceAll('＂', '"');

function labelRewriter({ from, to }: Rename): (clause: string) => string {
  const renamed = `label:${nameKey(to).includes(' ') ? `"${to}"` : to}`;
  return (clause) => (parseQuery(clause, 0).labels[0] === nameKey(from) ? renamed : clause);
}

function contactRewriter(store: Reader, { from, to }: Rename, contactId: string): (clause: string) => string {
  const named = createNameFinder(store);
  const calledSo = store.sql<string>('SELECT id FROM contacts WHERE name = ?').pluck().all(to);
  const found = named({ words: wordsOf(fold(to)), isPrefix: false }, true);
  // The new name must bring in nobody else, and nothing in it may end the quote.
  const isExact = found.length === calledSo.length && !/["“”»」]/.test(fold(to));
  const renamed = isExact ? `from:"${to}"` : `from:${contactId}`;

  return (clause) => {
    const [sender] = parseQuery(clause, 0).senders;
    if (!sender) return clause;
    const whole = { ...sender, isPrefix: false };
    const meant = findTerm(fold(from), whole) || named(whole, true).length > 0 ? whole : sender;
    const stillNamed = named(meant, true);
    if (!findTerm(fold(from), meant) || stillNamed.includes(contactId)) return clause;
    return stillNamed.length > 0 ? `${clause} ${renamed}` : renamed;
  };
}

export function rewriteClauses(query: string, rewrite: (clause: string) => string): string {
  const plain = withPlainPunctuation(query);
  const rewritten = plain.replaceAll(new RegExp(CLAUSE, 'gi'), rewrite);
  return rewritten === plain ? query : rewritten;
}

export function createQueryRewriter(store: Reader, rename: Rename): (query: string) => string {
  const rewrite = rename.contactId ? contactRewriter(store, rename, rename.contactId) : labelRewriter(rename);
  return (query) => rewriteClauses(query, rewrite);
}
