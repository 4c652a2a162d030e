// Splits and normalises text into words. The search index, queries and highlights all use this, so that they agree.

const LETTER = String.raw`[\p{L}\p{N}\p{M}]`;
/** Scripts in which a word can start anywhere, and emoji. */
const UNSPACED = String.raw`[[[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]&&${LETTER}]\p{Extended_Pictographic}]`;
const SPACED = `[${LETTER}--${UNSPACED}]`;
const SEPARATOR = `[^${SPACED}${UNSPACED}]`;
/** What normalising can join to the character before it. */
const TRAILER = String.raw`[\p{M}\p{Default_Ignorable_Code_Point}\u1160-\u11FF\u3131-\u318E\uFF9E\uFF9F]`;

const NOT_ASCII = /[^\0-\x7F]/;
/** Anything but ASCII and the dashes, quotes and bullets that keyboards put in by themselves. */
const NOT_PLAIN = /[^\0-\x7F\u2012-\u2015\u2018-\u2022]/;
const INVISIBLE = /\p{Default_Ignorable_Code_Point}/gu;
// Normalising a long run of combining marks takes quadratic time, and no language has one.
const PILE_OF_MARKS = /[\p{M}\uFF9E\uFF9F]{12,}/gu;
/** Latin, Greek and Cyrillic accents, and the vowel signs that Hebrew and Arabic writers mostly leave out. */
const ACCENTS = /[\u0300-\u036F]|[\u0591-\u05BD]|[\u05BF\u05C1\u05C2\u05C7]|[\u064B-\u065F]|\u0640|\u0670/g;
const PLAIN_LETTERS: Record<string, string> = {
  ß: 'ss',
  æ: 'ae',
  œ: 'oe',
  ø: 'o',
  ł: 'l',
  đ: 'd',
  ð: 'd',
  ħ: 'h',
  ı: 'i',
  ς: 'σ',
};
const ORNATE_LETTER = new RegExp(`[${Object.keys(PLAIN_LETTERS).join('')}]`, 'g');

// These are large, so they are built when first needed and not at start-up.
function buildPatterns(): Record<
  'word' | 'run' | 'wideSeparator' | 'gap' | 'insideWord' | 'insideRun',
  RegExp
> & { strides: RegExp[] } {
  return {
    word: new RegExp(`${SPACED}+|${UNSPACED}+`, 'gv'),
    run: new RegExp(`${UNSPACED}+`, 'gv'),
    wideSeparator: new RegExp(String.raw`[${SEPARATOR}--\p{ASCII}]`, 'gv'),
    gap: new RegExp(`${SEPARATOR}*`, 'vy'),
    insideWord: new RegExp(`(?<=${SPACED})${SPACED}`, 'vy'),
    insideRun: new RegExp(`(?<=${UNSPACED})${UNSPACED}`, 'vy'),
    strides: [256, 16, 1].map((length) => new RegExp(`.{1,${length}}${TRAILER}*`, 'suy')),
  };
}
let built: ReturnType<typeof buildPatterns> | undefined;
const patterns = (): ReturnType<typeof buildPatterns> => (built ??= buildPatterns());

/** Normalises text for matching: removes case, accents, width variants and invisible characters. */
export function fold(text: string): string {
  if (!NOT_PLAIN.test(text)) return text.toLowerCase();
  return text
    .replace(INVISIBLE, '')
    .replace(PILE_OF_MARKS, '')
    .normalize('NFKD')
    .toLowerCase()
    .replace(ACCENTS, '')
    .replace(ORNATE_LETTER, (letter) => PLAIN_LETTERS[letter] ?? letter)
    .normalize();
}

/** The words of folded text. A run of an unspaced script counts as one. */
export function wordsOf(folded: string): string[] {
  return folded.match(patterns().word) ?? [];
}

/** Each character with the next one, so that two characters are found anywhere in a sentence. */
function pairsOf(run: string): string {
  const characters = Array.from(run);
  return ` ${characters.map((character, at) => character + (characters[at + 1] ?? '')).join(' ')} `;
}

/** Text for FTS5's `ascii` tokenizer, which splits and lower-cases ASCII and takes all else for letters. */
export function tokensOf(text: string): string {
  if (!NOT_ASCII.test(text)) return text;
  const { wideSeparator, run } = patterns();
  return fold(text).replace(wideSeparator, ' ').replace(run, pairsOf);
}

/** Words that must stand together, in this order. */
export interface Term {
  words: string[];
  /** The last word matches as a prefix. */
  isPrefix: boolean;
}

function matchesAt(pattern: RegExp, text: string, at: number): boolean {
  pattern.lastIndex = at;
  return pattern.test(text);
}

/** The term in FTS5's query syntax. Tokens hold no punctuation, so there is nothing to escape. */
export function phraseOf({ words, isPrefix }: Term): string {
  const { run } = patterns();
  const tokens = words.join(' ').replace(run, pairsOf).split(' ').filter(Boolean);
  const last = words.at(-1) ?? '';
  if (last.search(run) !== 0) return `"${tokens.join(' ')}"${isPrefix ? '*' : ''}`;
  // The run may continue in the text, so its last character matches as the prefix of a pair.
  return Array.from(last).length === 1 ? `"${tokens.join(' ')}"*` : `"${tokens.slice(0, -1).join(' ')}"`;
}

function endOfTerm(folded: string, { words, isPrefix }: Term, start: number): number | undefined {
  const { gap, insideWord, insideRun } = patterns();
  if (matchesAt(insideWord, folded, start)) return undefined;
  let at = start;
  for (const word of words) {
    if (at > start) {
      if (matchesAt(insideWord, folded, at) || matchesAt(insideRun, folded, at)) return undefined;
      matchesAt(gap, folded, at);
      at = gap.lastIndex;
    }
    if (!folded.startsWith(word, at)) return undefined;
    at += word.length;
  }
  return isPrefix || !matchesAt(insideWord, folded, at) ? at : undefined;
}

export type Span = [start: number, end: number];

/** Where the term next stands in folded text. It agrees with what `phraseOf` finds in the index. */
export function findTerm(folded: string, term: Term, from = 0): Span | undefined {
  const [first] = term.words;
  if (first === undefined) return undefined;
  for (let start = folded.indexOf(first, from); start >= 0; start = folded.indexOf(first, start + 1)) {
    const end = endOfTerm(folded, term, start);
    if (end !== undefined) return [start, end];
  }
  return undefined;
}

/** Returns the function that takes spans of `fold(text)`, in rising order, to spans of `text`. */
export function createUnfolder(text: string): (span: Span) => Span {
  if (!NOT_PLAIN.test(text)) return (span) => span;
  const { strides } = patterns();
  let [at, foldedAt] = [0, 0];

  /** Moves to the character that the folded offset falls in, and gives that character's end. */
  function seek(offset: number): number {
    let end = text.length;
    for (const stride of strides)
      while (matchesAt(stride, text, at)) {
        end = stride.lastIndex;
        const { length } = fold(text.slice(at, end));
        if (foldedAt + length > offset) break;
        [at, foldedAt] = [end, foldedAt + length];
      }
    return end;
  }

  return ([start, end]) => {
    seek(start);
    return [at, seek(end - 1)];
  };
}
