// Finds what a search forgives in a query. Its user sees the results and tries again, but a rule acts unseen.
import { LIMITS } from '../../shared/limits.ts';
import { fold, wordsOf } from '../../shared/words.ts';
import { CLAUSE, MOST_TERMS, UNFINISHED_OPERATOR } from './query.ts';

const OPERATORS = 'from:, agent:, label:, priority:, is:, has:, before: and after:';
const BOOLEAN_WORD = /^(?:[Oo][Rr]|AND|NOT|\|\|?|&&)$/;
/** These are also plain words, as in `terms and conditions`, but not before an operator. */
const JOINING_WORD = /^(?:and|not|but|except)$/i;

function doubtAboutClause([clause, operator, quoted, closingQuote, bare]: RegExpExecArray):
  | string
  | undefined {
  if (quoted !== undefined && closingQuote === undefined) return `The quote in ${clause} is not closed.`;
  if (operator && quoted?.trim() === '') return `Nothing follows ${operator}: in the query.`;
  if (operator === 'from' && wordsOf(quoted ?? bare ?? '').length === 0)
    return 'After from: comes a word of the sender’s name or address.';
  if (operator || bare === undefined) return undefined;
  if (/^[\p{Pd}−!]+\p{L}/u.test(bare))
    return `A query cannot leave anything out, so ${bare} would look for that word. Put it in quotes if you mean that.`;
  const [unknown] = /^\(?[a-z]+:(?!\/\/)/.exec(bare) ?? [];
  return (
    unknown &&
    `${unknown} is not an operator. Those are ${OPERATORS}. To look for the text, put it in quotes.`
  );
}

/** Why the query may find other tasks than its writer meant. */
export function doubtAbout(rawInput: string): string | undefined {
  if (rawInput.trim().length > LIMITS.queryCharacters)
    return `A query has at most ${LIMITS.queryCharacters} characters.`;
  const folded = fold(rawInput.trim());
  const [unfinished] = UNFINISHED_OPERATOR.exec(folded) ?? [];
  if (unfinished) return `Nothing follows ${unfinished} in the query.`;
  const word = [...rawInput.matchAll(new RegExp(CLAUSE, 'gi'))].find(
    ([clause], at, all) => BOOLEAN_WORD.test(clause) || (JOINING_WORD.test(clause) && all[at + 1]?.[1]),
  )?.[0];
  if (word)
    return `A query has no ${word}, and a task must match all its parts. Make a rule for each case, or put ${word} in quotes to look for it.`;
  const clauses = [...folded.matchAll(CLAUSE)];
  if (clauses.length > MOST_TERMS)
    return `A query has at most ${MOST_TERMS} parts. A phrase in quotes is one.`;
  return clauses.map(doubtAboutClause).find(Boolean);
}
