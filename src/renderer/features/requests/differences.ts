/** A run of text between spaces, or one character of a script that is written without them. */
const WORD = /\p{Ideographic}|[^\s\p{Ideographic}]+/gu;
const WORDS_AROUND = 3;
const WORDS_AT_START = 30;

export interface Excerpt {
  text: string;
  marks: [number, number][];
}

export const wordsIn = (text: string): Set<string> => new Set(text.match(WORD));

/** Every word of `text` that is not a known one, marked, with a few words around it. With none, the text's start. */
export function differencesOf(text: string, known: ReadonlySet<string>): Excerpt {
  const words = [...text.matchAll(WORD)];
  const isNew = words.map(([word]) => !known.has(word));
  const differs = isNew.includes(true);
  const isShown = (index: number): boolean =>
    differs
      ? isNew.slice(Math.max(0, index - WORDS_AROUND), index + WORDS_AROUND + 1).includes(true)
      : index < WORDS_AT_START;
  const excerpt: Excerpt = { text: '', marks: [] };
  for (const [index, { 0: word, index: at }] of words.entries()) {
    if (!isShown(index)) {
      if (index === 0 || isShown(index - 1)) excerpt.text += index === 0 ? '…' : ' …';
      continue;
    }
    if (/\s/.test(text[at - 1] ?? '')) excerpt.text += ' ';
    const start = excerpt.text.length;
    excerpt.text += word;
    if (isNew[index])
      excerpt.marks.push([isNew[index - 1] ? excerpt.marks.pop()![0] : start, excerpt.text.length]);
  }
  return excerpt;
}
