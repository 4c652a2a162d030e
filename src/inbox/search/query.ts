import { PRIORITIES, type Priority } from '../../contract/priorities.ts';
import { SEARCH_STATES } from '../../contract/search.ts';
import { DAY, HOUR } from '../../shared/clock.ts';
import { nameKey } from '../../shared/name-key.ts';
import { LIMITS } from '../../shared/limits.ts';
import { parseNumericDate } from '../../shared/numeric-date.ts';
import { fold, type Term, wordsOf } from '../../shared/words.ts';

export type Condition = (typeof SEARCH_STATES)[number] | 'file' | Priority;

/** What follows `from:`. */
export interface SenderTerm extends Term {
  text: string;
}

export interface Query {
  terms: Term[];
  /** A task must match one value in each of these two lists. */
  senders: SenderTerm[];
  agents: string[];
  /** A task must meet all of these. */
  conditions: Condition[];
  /** A task must have all of these, each of which is a `nameKey`. */
  labels: string[];
  /** The message's time is at or after `after`, and earlier than `before`. */
  after: number;
  before: number;
  /** Why nothing can match. */
  problem?: string;
}

export const MOST_TERMS = 24;

/** An optional operator, then a quoted or bare value. Quotes may be curly, and the closing one may be missing. */
export const CLAUSE =
  /(?:(from|agent|label|priority|is|has|before|after):\s*)?(?:["“”„«「]([^"“”»」]*)(["“”»」])?|([^\s"“”„«「]+))|\S/g;
export const UNFINISHED_OPERATOR = /(?<!\S)(?:from|agent|label|priority|is|has|before|after):\s*$/;

const OTHER_NAMES: Record<string, Condition> = {
  inbox: 'open',
  drafts: 'draft',
  requests: 'request',
  quarantined: 'request',
  rejected: 'declined',
  cancelled: 'canceled',
  'input-required': 'asked',
};
const STATE_NAMES = [...SEARCH_STATES, ...Object.keys(OTHER_NAMES)];
const UNIT_MS: Record<string, number> = { h: HOUR, d: DAY, w: 7 * DAY, m: 30 * DAY, y: 365 * DAY };

/** The start of a day, month or year in local time, or a time ago. An ambiguous date gives no result. */
function timeOf(value: string, now: number): number | undefined {
  if (value === 'today' || value === 'yesterday') {
    const date = new Date(now);
    if (value === 'yesterday') date.setDate(date.getDate() - 1);
    return date.setHours(0, 0, 0, 0);
  }
  const [, count, unit] = /^(\d{1,4})([hdwmy])$/.exec(value) ?? [];
  return unit ? now - Number(count) * (UNIT_MS[unit] ?? 0) : parseNumericDate(value);
}

function termOf(value: string, isClosed: boolean): Term[] {
  const words = wordsOf(value);
  // Punctuation ends a word: `c++` does not ask for everything that starts with c.
  return words.length > 0 ? [{ words, isPrefix: !isClosed && value.endsWith(words.at(-1) ?? '') }] : [];
}

/** Any text is a query: what is not an operator is words. */
export function parseQuery(rawInput: string, now: number): Query {
  const query: Query = {
    terms: [],
    senders: [],
    agents: [],
    conditions: [],
    labels: [],
    after: 0,
    before: Infinity,
  };
  const folded = fold(rawInput.trim().slice(0, LIMITS.queryCharacters)).replace(UNFINISHED_OPERATOR, '');

  for (const [clause, operator, quoted, closingQuote, bare] of folded.matchAll(CLAUSE)) {
    const value = quoted ?? bare ?? '';
    if (value === '') continue;
    const terms = termOf(value, closingQuote !== undefined);
    const stateName = operator === 'is' ? STATE_NAMES.find((name) => name.startsWith(value)) : undefined;
    const priority = operator === 'priority' ? PRIORITIES.find((name) => name.startsWith(value)) : undefined;
    const time = operator === 'before' || operator === 'after' ? timeOf(value, now) : undefined;

    if (operator === 'from') query.senders.push(...terms.map((term) => ({ ...term, text: value })));
    else if (operator === 'agent') query.agents.push(value);
    else if (operator === 'label') query.labels.push(nameKey(value));
    else if (priority) query.conditions.push(priority);
    else if (stateName) query.conditions.push(OTHER_NAMES[stateName] ?? (stateName as Condition));
    else if (operator === 'has' && ['files', 'attachments'].some((name) => name.startsWith(value)))
      query.conditions.push('file');
    else if (operator === 'has' && 'drafts'.startsWith(value)) query.conditions.push('draft');
    else if (time !== undefined && operator === 'after') query.after = Math.max(query.after, time);
    else if (time !== undefined) query.before = Math.min(query.before, time);
    // With a space after the colon it is prose, such as a pasted "the error is: timeout".
    else if (operator && /^\w+:\s/.test(clause)) query.terms.push(...termOf(operator, true), ...terms);
    else if (operator === 'is') query.problem = `After is: comes one of ${SEARCH_STATES.join(', ')}.`;
    else if (operator === 'priority') query.problem = 'After priority: comes high, normal or low.';
    else if (operator === 'has') query.problem = 'After has: comes file or draft.';
    else if (operator)
      query.problem = `Write the date after ${operator}: year first, such as 2027-01-31, or as today, yesterday or 7d.`;
    else query.terms.push(...terms);
  }
  query.terms = query.terms.slice(0, MOST_TERMS);
  return query;
}

export function asksForNothing({
  terms,
  senders,
  agents,
  conditions,
  labels,
  after,
  before,
}: Query): boolean {
  return (
    [terms, senders, agents, conditions, labels].flat().length === 0 && after === 0 && before === Infinity
  );
}
