// A cheap first pass that picks the rules worth trying on a text.
import { OTHER_SCRIPT, type Rule } from './rule.ts';

const STEM_LETTERS = 4;
const [A, Z, CYRILLIC] = [0x61, 0x7a, 0x400];

const extended = (stem: number, letter: number): number => stem * 32 + letter - A + 1;

/** A word's first letters as one number. */
function stemOf(word: string): number {
  if (word === OTHER_SCRIPT) return 0;
  return Buffer.from(word.slice(0, STEM_LETTERS)).reduce(extended, 0);
}

/**
 * Returns the function that gives the rules whose `needs` a folded text meets. It reads the text once,
 * so ordinary mail pays for no pattern, and a pattern is not even compiled until some message needs it.
 */
export function createShortlist(rules: readonly Rule[]): (folded: string) => Rule[] {
  if (rules.length > 31) throw new Error('Each rule takes one bit of an integer.');
  const meets = new Map<number, [first: number, second: number]>();
  for (const [index, { needs }] of rules.entries())
    for (const side of [0, 1] as const)
      for (const stem of (needs[side] ?? needs[0]).split(/\s+/).map(stemOf)) {
        const bits = meets.get(stem) ?? [0, 0];
        bits[side] |= 1 << index;
        meets.set(stem, bits);
      }

  return (folded) => {
    let [first, second, stem, letters] = [0, 0, 0, 0];
    for (let at = 0; at <= folded.length; at++) {
      const code = at < folded.length ? folded.charCodeAt(at) : 0;
      if (code >= A && code <= Z) {
        if (letters++ < STEM_LETTERS) stem = extended(stem, code);
        continue;
      }
      const isOtherScript = code >= CYRILLIC && code >> 12 !== 2 && code < 0xd800;
      const bits = letters > 0 || isOtherScript ? meets.get(stem) : undefined;
      stem = letters = 0;
      if (!bits) continue;
      first |= bits[0];
      second |= bits[1];
    }
    const met = first & second;
    return met === 0 ? [] : rules.filter((_, index) => met & (1 << index));
  };
}
