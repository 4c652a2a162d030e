import type { Finding } from '../../contract/screening.ts';

/**
 * A turn of phrase, matched against folded text: lower case, with no accents.
 * Every repeat in a pattern is bounded, which keeps the time linear in the text.
 */
export interface Rule {
  kind: Finding['kind'];
  reason: string;
  /** Lists of words, told apart by their first four letters. The pattern is tried on text with one from each list. */
  needs: [string, string?];
  pattern: RegExp;
  /** The phrase counts only as an imperative: "ignore…", and not "the model may ignore…". */
  isImperative?: true;
  /** This too must be in the text, outside quotations. */
  alongWith?: RegExp;
  /** Tried right after the match. */
  unlessFollowedBy?: RegExp;
}

/** In `needs`, any letter beyond Latin and Greek. */
export const OTHER_SCRIPT = '*';

/** Lets a pattern run over several lines. A space in it stands for the gap between two words. */
function sourceOf(strings: TemplateStringsArray, parts: string[]): string {
  return String.raw(strings, ...parts).replaceAll(/\n\s*/g, '');
}

const withGaps = (source: string): string => source.replaceAll(' ', String.raw`(?:[\s*_]{1,4})`);

export const anyOf = (strings: TemplateStringsArray, ...parts: string[]): string =>
  `(?:${sourceOf(strings, parts)})`;

export const phrase = (strings: TemplateStringsArray, ...parts: string[]): RegExp =>
  new RegExp(withGaps(sourceOf(strings, parts)), 'g');

/** Matches only at `lastIndex`. */
export const here = (strings: TemplateStringsArray, ...parts: string[]): RegExp =>
  new RegExp(withGaps(sourceOf(strings, parts)), 'y');

/** Up to this many words, each with the gap after it. */
export const words = (most: number): string => String.raw`(?:[a-z0-9'’/-]{1,24},? ){0,${most}}?`;

/** Up to this many characters of the same sentence. */
export const within = (most: number): string => String.raw`(?:[^.!?\n]|\.(?=\S)){0,${most}}?`;

export function matchesAt(pattern: RegExp, text: string, at: number): boolean {
  pattern.lastIndex = at;
  return pattern.test(text);
}
