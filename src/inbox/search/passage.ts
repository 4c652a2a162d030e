import type { SearchHit } from '../../contract/search.ts';
import { createUnfolder, findTerm, fold, type Span, type Term } from '../../shared/words.ts';

const LEAD_CHARACTERS = 40;
const PASSAGE_CHARACTERS = 180;

const oneLine = (text: string): string => text.replaceAll(/\s+/g, ' ');

/** The spans of the terms, from the first match to one passage's length after it. */
function spansOf(text: string, terms: readonly Term[]): Span[] {
  const folded = fold(text);
  const firsts = terms.map((term) => findTerm(folded, term));
  const horizon = Math.min(...firsts.map((span) => span?.[0] ?? Infinity)) + PASSAGE_CHARACTERS;
  const found = terms.flatMap((term, index) => {
    const spans: Span[] = [];
    for (let span = firsts[index]; span && span[0] < horizon; span = findTerm(folded, term, span[1]))
      spans.push(span);
    return spans;
  });
  const joined: Span[] = [];
  for (const span of found.toSorted((a, b) => a[0] - b[0])) {
    const last = joined.at(-1);
    if (last && span[0] <= last[1]) last[1] = Math.max(last[1], span[1]);
    else joined.push(span);
  }
  return joined.map(createUnfolder(text));
}

/** One line of the text around its first match, or its opening when it has none. */
export function passageOf(text: string, terms: readonly Term[]): SearchHit['passage'] {
  const spans = spansOf(text, terms);
  const [firstStart, firstEnd] = spans[0] ?? [0, 0];
  let at = Math.max(firstStart - LEAD_CHARACTERS, 0);
  const end = Math.max(at + PASSAGE_CHARACTERS, firstEnd);
  // Starts at a word, and never in the middle of a surrogate pair.
  if (at > 0) at += /^(?:\S*\s|[\uDC00-\uDFFF])/.exec(text.slice(at, firstStart))?.[0].length ?? 0;

  let line = at > 0 ? '…' : '';
  const marks: Span[] = [];
  function addUpTo(offset: number): void {
    const piece = oneLine(text.slice(at, offset));
    line += marks.length === 0 ? piece.trimStart() : piece;
    at = Math.max(at, offset);
  }
  for (const span of spans.filter(([, spanEnd]) => spanEnd <= end)) {
    addUpTo(span[0]);
    const markStart = line.length;
    addUpTo(span[1]);
    if (line.length > markStart) marks.push([markStart, line.length]);
  }
  addUpTo(end);
  return { text: line.replace(/[\uD800-\uDBFF]$/, '').trimEnd() + (end < text.length ? '…' : ''), marks };
}
