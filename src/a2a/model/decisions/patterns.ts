// Matches a stranger's patterns with RE2, whose time is linear, and within a budget.
import { DECISION_LIMITS } from './model.ts';

/** Steps for one check of a decision: each instruction of a pattern, on each character, and to compile it. */
const BUDGET = 1_000_000;
const COMPILE_STEPS = 30;
/** Parsing may fail, and so is paid for first. A Unicode class is a table of many ranges. */
const PARSE_STEPS = { character: 100, unicodeClass: 5000 };
/** To ignore case, RE2 visits every character of each range. */
const IGNORES_CASE = /\(\?[msU]*i/;

/** False only for text that is known not to match. A pattern that cannot be checked is left to its author. */
export type MayMatch = (pattern: string, text: string) => boolean;

/** RE2 is large, so it is loaded only when needed. Each call of the result gives a matcher with a fresh budget. */
export async function loadPatterns(): Promise<() => MayMatch> {
  const { RE2JS } = await import('re2js');
  return () => {
    let left = BUDGET;
    return (pattern, text) => {
      if (left <= 0 || pattern.length > DECISION_LIMITS.patternCharacters) return true;
      const classes = pattern.match(/\\p/gi)?.length ?? 0;
      left -= pattern.length * PARSE_STEPS.character + classes * PARSE_STEPS.unicodeClass;
      if (left < 0 || IGNORES_CASE.test(pattern)) return true;
      try {
        const compiled = RE2JS.compile(RE2JS.translateRegExp(pattern));
        left -= compiled.programSize() * (text.length + COMPILE_STEPS);
        return left < 0 || compiled.matcher(text).find();
      } catch {
        // RE2 has no look-around and no back-references.
        return true;
      }
    };
  };
}
