// Checks verdicts against what was asked. The window and the service use the same rules and words.
import type { Json } from '../a2a-types.ts';
import { parseDateTime } from '../../../shared/date-time.ts';
import { withOnlyChanges } from './decision.ts';
import { isSame, listOf, member, numberOf } from './json.ts';
import { type Field, type Option, type Question, valuesOf, type Verdict } from './model.ts';
import type { MayMatch } from './patterns.ts';

export interface Problem {
  /** The index of the question. */
  question: number;
  /** The name of the field at fault, if one is. */
  field?: string;
  message: string;
}

const FORMATS = new Map<string | undefined, [(text: string) => boolean, string]>([
  ['date', [(text) => parseDateTime(`${text}T00:00:00Z`) !== undefined, 'a date, such as 2027-03-31']],
  ['date-time', [(text) => parseDateTime(text) !== undefined, 'a time, such as 2027-03-31T17:00:00Z']],
  ['email', [(text) => /^[^\s@]+@[^\s@]+$/.test(text), 'an email address']],
  ['uri', [(text) => URL.canParse(text), 'a whole address, such as https://example.com']],
]);

function outside(size: number, { min, max }: { min?: number; max?: number }, unit = ''): string | undefined {
  if (min !== undefined && size < min) return `at least ${min}${unit}`;
  return max !== undefined && size > max ? `at most ${max}${unit}` : undefined;
}

const isOption = (options: Option[], value: Json): boolean =>
  options.some((each) => isSame(each.value, value));
const listed = (options: Option[]): string =>
  options
    .map(({ value }) => JSON.stringify(value))
    .join(', ')
    .slice(0, 300);

/** What the value must be, if it is not. */
function expected(field: Field, value: Json, mayMatch: MayMatch): string | undefined {
  switch (field.kind) {
    case 'text': {
      if (typeof value !== 'string') return 'text';
      const [isValid, name] = FORMATS.get(field.format) ?? [];
      if (isValid && !isValid(value)) return name;
      if (field.pattern && !mayMatch(field.pattern, value)) return `text that matches ${field.pattern}`;
      return outside(Array.from(value).length, field, ' characters long');
    }
    case 'number': {
      const number = numberOf(value);
      if (number === undefined) return 'a number';
      if (field.isWhole && !Number.isInteger(number)) return 'a whole number';
      if (field.above !== undefined && number <= field.above) return `more than ${field.above}`;
      if (field.below !== undefined && number >= field.below) return `less than ${field.below}`;
      return outside(number, field);
    }
    case 'switch':
      return typeof value === 'boolean' ? undefined : 'true or false';
    case 'one':
      return isOption(field.options, value) ? undefined : `one of ${listed(field.options)}`;
    case 'several': {
      const chosen = listOf(value);
      const texts = new Set(chosen?.map((each) => JSON.stringify(each)));
      const known = field.options.filter((option) => texts.has(JSON.stringify(option.value)));
      if (!chosen || known.length < chosen.length)
        return `a list of some of ${listed(field.options)}, each once`;
      return outside(chosen.length, field, ' of its choices');
    }
    case 'json':
      return undefined;
  }
}

function problemsOf(question: Question, given: Verdict, mayMatch: MayMatch): Omit<Problem, 'question'>[] {
  const { action, allows, fields } = question;
  const verdict = withOnlyChanges(question, given);
  const refuse = (words: string): { message: string }[] => [
    { message: `${action ? `“${action}”` : 'This form'} ${words}.` },
  ];
  if (verdict.type !== 'accept') {
    if (!allows[verdict.type])
      return refuse(
        verdict.type === 'reject'
          ? 'cannot be rejected: its sender does not allow that'
          : 'takes no answer in words',
      );
    return verdict.type === 'respond' && !verdict.reason ? refuse('needs some words as its answer') : [];
  }
  if (!allows.accept && !allows.edit) return refuse('cannot be approved: its sender does not allow that');
  if (verdict.values && !allows.edit) return refuse('cannot be edited: its sender does not allow that');
  if (!verdict.values && !allows.accept) return refuse('can be approved only with an edit');
  const unknown = Object.keys(verdict.values ?? {}).find(
    (name) => !fields.some((field) => field.name === name),
  );
  if (unknown !== undefined)
    return refuse(
      `has no “${unknown}” to set. It has ${fields.map(({ name }) => name).join(', ') || 'no fields'}`,
    );
  // An argument that was not edited goes back as it came, even if the schema would refuse it.
  const checked = action === null ? valuesOf(question, verdict) : verdict.values;
  return fields.flatMap((field) => {
    const value = member(checked, field.name);
    const isMissing = value === undefined && action === null && field.isRequired;
    const must = isMissing ? 'given' : value !== undefined && expected(field, value, mayMatch);
    return must ? [{ field: field.name, message: `${field.label} must be ${must}.` }] : [];
  });
}

/** Takes one verdict for each question. Without `mayMatch`, patterns are not checked. */
export function problemsWith(
  questions: readonly Question[],
  verdicts: readonly Verdict[],
  mayMatch: MayMatch = () => true,
): Problem[] {
  return questions.flatMap((question, at) =>
    problemsOf(question, verdicts[at]!, mayMatch).map((problem) => ({ ...problem, question: at })),
  );
}
