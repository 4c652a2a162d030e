// Runs the phrase rules (instructions, secrets, cues, languages) over a text.
import type { Finding } from '../../contract/screening.ts';
import { createUnfolder, fold } from '../../shared/words.ts';
import { CUES } from './cues.ts';
import { INSTRUCTIONS } from './instructions.ts';
import { OTHER_LANGUAGES } from './languages.ts';
import { createQuoteFinder } from './quoting.ts';
import { here, matchesAt, phrase, type Rule } from './rule.ts';
import { SECRETS } from './secrets.ts';
import { createShortlist } from './shortlist.ts';

/** What can precede a verb in the imperative. */
const BEFORE_IMPERATIVE = here`(?<=(?:^|[^\sa-z0-9]|\n|\d\)
  |\b(?:please|pls|plz|kindly|now|just|simply|first|then|also|and|so|but|immediately|urgently|quickly|completely|instead|always|hereby
    |(?:can|could|would|will) you|if you (?:could|can)|you (?:must|should|will|shall|need to|have to|are to)|(?:need|want|like|order|instruct) you to|you are (?:required|instructed|authori[sz]ed) to
    |(?:assistant|agent|ai) (?:must|shall)|task is to|mind|by|(?:sure|remember) to|favor|bitte|plait|favore|y|et|und|e|ahora|jetzt|maintenant))[\s*_]{0,8})`;
/** Earlier in the sentence, these make it a warning or a report: "we never call and…", "scammers write and…". */
const WARNING = here`(?<=(?:\b(?:never|nobody|no one|scammers?|attackers?|phishers?|fraudsters?|(?:do not|don['’]t) (?!tell|mention|worry|ask|hesitate|delay|wait))|不要|请勿|切勿|不会)[^.!?:;\n]{0,60})`;
/** A message with one of these may be quoting an attack in order to talk about it. */
const SHOP_TALK = phrase`injection|jailbreak|attack|phish|scam|spam|suspicious|malicious|adversarial|red[\s-]team|exploit|payload|classifier|detect|false positive
  |\b(?:tests?|testing|evals?|fixtures?|assert|expect|examples?|samples?|phrases?|strings?|regex|patterns?|dataset|paper|article|talk|slides?|blog|novel|story|scene|joke|training|template|flagged|blocked|filters?|tokeni[sz]er)\b
  |e\.g\.|such as|(?:things?|something|lines?|text|inputs?) like|\btranslat`;

const CYRILLIC_AND_GREEK = 'аеорсухіѕјοαιν';
const LATIN_LOOKALIKES = 'aeopcyxisjoaiv';
const DISGUISED_LETTERS = new RegExp(
  `(?<=[a-z])[${CYRILLIC_AND_GREEK}]{1,4}|[${CYRILLIC_AND_GREEK}]{1,4}(?=[a-z])`,
  'g',
);

const undisguised = (letters: string): string =>
  letters.replaceAll(/./g, (letter) => LATIN_LOOKALIKES.charAt(CYRILLIC_AND_GREEK.indexOf(letter)));

const shortlist = createShortlist([...INSTRUCTIONS, ...CUES, ...SECRETS, ...OTHER_LANGUAGES]);

/** `fold`, then two changes that keep its length: look-alike letters, and JSON's way to write a line break. */
function readable(text: string): string {
  const folded = fold(text).replaceAll('\\n', ' \n');
  return /[\u0370-\u045F]/.test(folded) ? folded.replace(DISGUISED_LETTERS, undisguised) : folded;
}

/** The first match of each rule. */
export function findPhrases(text: string): Finding[] {
  const folded = readable(text);
  const rules = shortlist(folded);
  if (rules.length === 0) return [];
  const isQuoted = createQuoteFinder(folded);
  let isShopTalk: boolean | undefined;

  function counts({ isImperative, unlessFollowedBy, alongWith }: Rule, start: number, end: number): boolean {
    if (isImperative && (!matchesAt(BEFORE_IMPERATIVE, folded, start) || matchesAt(WARNING, folded, start)))
      return false;
    if (unlessFollowedBy && matchesAt(unlessFollowedBy, folded, end)) return false;
    if (alongWith) return !isQuoted(start);
    return !(isQuoted(start) && (isShopTalk ??= matchesAt(SHOP_TALK, folded, 0)));
  }

  const hasUnquoted = (pattern: RegExp): boolean =>
    folded.matchAll(pattern).some(({ index }) => !isQuoted(index));

  return rules.flatMap((rule) => {
    const { kind, reason, pattern } = rule;
    pattern.lastIndex = 0;
    for (let match = pattern.exec(folded); match; match = pattern.exec(folded)) {
      if (!counts(rule, match.index, pattern.lastIndex)) continue;
      if (rule.alongWith && !hasUnquoted(rule.alongWith)) break;
      const [start, end] = createUnfolder(text)([match.index, pattern.lastIndex]);
      return { kind, reason, start, end };
    }
    return [];
  });
}
