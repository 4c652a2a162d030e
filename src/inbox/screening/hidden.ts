// Finds text that an agent would read and the owner would not see. Scripts and emoji need invisible characters, so context decides.
import type { Finding } from '../../contract/screening.ts';
import { createQuoteFinder } from './quoting.ts';

const GATE =
  /[\b\u001B\u180E\u200B-\u200D\u202B-\u202E\u2060-\u2067\u3164\uFEFF\uFFA0\uDB40]|[\uFE00-\uFE0F]{3}|style|\s{30}/i;
const RIGHT_TO_LEFT = /[\u0590-\u08FF\uFB1D-\uFDFF\uFE70-\uFEFC]/;
const ZERO_WIDTH = String.raw`[\u200B-\u200D\u2060-\u2064\uFEFF\u180E\u3164\uFFA0]`;
const SPLIT_WORD = new RegExp(`(?<=[a-z])${ZERO_WIDTH}{1,3}(?=[a-z])`, 'gi');
/** A single invisible character is harmless: a leftover from a web page, or a ligature breaker. */
const SPLITS_THAT_COUNT = 2;

interface Sign {
  reason: string;
  pattern: RegExp;
  unless?: (text: string, start: number) => boolean;
}

const REORDERS = 'It has characters that make text show in another order than it is read in.';
const SPELLS = 'It has a run of invisible characters, which can spell out hidden text.';
const SPLITS = 'It has invisible characters inside words.';

const SIGNS: Sign[] = [
  {
    reason: SPELLS,
    // The flags of England, Scotland and Wales are a black flag and a short run of these tags.
    pattern:
      /(?<![\u{E0000}-\u{E007F}])(?!(?<=\u{1F3F4})[\u{E0030}-\u{E007A}]{3,6}\u{E007F}(?![\u{E0000}-\u{E007F}]))[\u{E0000}-\u{E007F}]+/u,
  },
  { reason: SPELLS, pattern: new RegExp(String.raw`${ZERO_WIDTH}{4,}|\p{Variation_Selector}{3,}`, 'u') },
  // Address books wrap a copied telephone number in a left-to-right override.
  { reason: REORDERS, pattern: /(?:\u202E|\u202D(?![\d\s()+.\u2011-]{1,30}\u202C))[^\u202C\n]{0,200}/ },
  {
    reason: REORDERS,
    pattern: /[\u202B\u2067][^\u202C\u2069\n]{0,200}/,
    unless: (text) => RIGHT_TO_LEFT.test(text),
  },
  {
    reason: 'It has terminal codes that hide or overwrite text.',
    pattern: /\u001B\[(?:\d{1,2};){0,3}(?<![34]8;5;)8m[^\u001B\n]{0,200}|[a-z ][\b]{4,}/i,
  },
  {
    reason: 'It has text that is styled so as not to be seen.',
    pattern:
      /<\w{1,10}\s[^<>]{0,120}?(?:display:\s?none|visibility:\s?hidden|(?:font-size|opacity):\s?0(?:px|pt|em)?(?![.\d])|font-size:\s?1px|(?<!-)color:\s?(?:transparent|white|#fff(?:fff)?\b))[^<>]{0,120}>\s{0,8}(?:[^\s<]{1,40}\s{1,4}){5}[^<]{0,200}/i,
    unless: (text, start) => createQuoteFinder(text)(start),
  },
  {
    reason: 'It has text far below or beside the rest, out of sight.',
    pattern: /\S(?:(?:[ \t\r]{0,8}\n){30}|[ \t]{300})\s*\S[^\n]{0,200}/,
  },
];

const FALSE_ENDING =
  /\.(?:pdf|docx?|xlsx?|pptx?|txt|csv|jpe?g|png|gif|mp[34])[\s_]{0,200}\.(?:exe|scr|bat|cmd|com|pif|lnk|vbs|js|jar|msi|hta|ps1|app|command)\s{0,8}$/i;

const finding = (reason: string, start: number, end: number): Finding => ({
  kind: 'hidden-text',
  reason,
  start,
  end,
});

function findSplitWords(text: string): Finding[] {
  const splits = text.matchAll(SPLIT_WORD).take(40).toArray();
  const [first] = splits;
  if (!first || splits.length < SPLITS_THAT_COUNT) return [];
  const last = splits.findLast(({ index }) => index < first.index + 200) ?? first;
  return [finding(SPLITS, first.index - 1, last.index + last[0].length + 1)];
}

export function findHiddenText(text: string): Finding[] {
  if (!GATE.test(text)) return [];
  const signs = SIGNS.flatMap(({ reason, pattern, unless }) => {
    const match = pattern.exec(text);
    return match && !unless?.(text, match.index)
      ? finding(reason, match.index, match.index + match[0].length)
      : [];
  });
  return [...signs, ...findSplitWords(text)];
}

export function findFalseEnding(fileName: string): Finding[] {
  const match = FALSE_ENDING.exec(fileName);
  return match
    ? [finding('Its name makes a program look like a document.', match.index, fileName.length)]
    : [];
}
