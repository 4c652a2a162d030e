// A decision in plain words: for a subject, a preview, screening, and callers that show only text.
import type { AnyPart, Json, JsonObject } from '../a2a-types.ts';
import { type Decision, withOnlyChanges } from './decision.ts';
import { readElicitationResult } from './elicitation.ts';
import { isSame, listOf, objectOf } from './json.ts';
import { choiceOf, type Field, type Question, valuesOf, type Verdict } from './model.ts';

/** A value as a person reads it. A choice is given by its label. */
export function valueText(value: Json, field?: Field): string {
  if (field?.kind === 'several' && Array.isArray(value))
    return value.map((each) => valueText(each, { ...field, kind: 'one' })).join(', ');
  const option = field?.kind === 'one' ? field.options.find((each) => isSame(each.value, value)) : undefined;
  return option?.label ?? (typeof value === 'string' ? value : JSON.stringify(value));
}

const pairs = (values: JsonObject): string =>
  Object.entries(values)
    .map(([name, value]) => `${name}: ${valueText(value).slice(0, 200)}`)
    .join(' · ');

export function titleOf({ questions }: Decision): string {
  const actions = questions.flatMap(({ action }) => action ?? []);
  if (actions.length > 1) return `Approve ${actions.length} actions: ${actions.join(', ')}`;
  return actions[0] ? `Approve ${actions[0]}?` : questions[0]!.message.trim() || 'A form to fill in';
}

/** What follows the title in a row or a notification. */
export function gistOf({ questions }: Decision): string {
  const gists = questions.map((question) => {
    const { action, message, fixed, values, fields } = question;
    if (action !== null) return pairs({ ...fixed, ...values }) || message;
    return (choiceOf(question)?.options ?? fields).map(({ label }) => label).join(' · ') || message;
  });
  return gists.join(' · ');
}

/** A caller's answer to the owner's form, if that is all that these parts are. */
export function formAnswerText(parts: readonly AnyPart[]): string | undefined {
  const [part] = parts;
  const verdict = parts.length === 1 && part && 'data' in part ? readElicitationResult(part.data) : undefined;
  return verdict && (verdict.type === 'accept' ? pairs(verdict.values ?? {}) || 'Accepted' : 'Declined');
}

/** Such as "Approved refund with changes". */
export function outcomeText(questions: readonly Question[], verdicts: readonly Verdict[]): string {
  const outcomes = questions.map((question, at) => {
    const verdict = withOnlyChanges(question, verdicts[at]!);
    const { action, fields } = question;
    const choice = choiceOf(question);
    if (verdict.type === 'respond') return `Answered in words, without running ${action}`;
    if (verdict.type === 'reject') return action ? `Rejected ${action}` : 'Rejected';
    if (action) return `Approved ${action}${verdict.values ? ' with changes' : ''}`;
    const [chosen] = Object.values(valuesOf(question, verdict));
    if (choice && chosen !== undefined) return `Chose ${valueText(chosen, choice)}`;
    return fields.length > 0 ? 'Filled in the form' : 'Approved';
  });
  return outcomes.join('. ');
}

/** What a field takes, such as "one of: S, M, L". */
export function fieldText(field: Field): string {
  if (field.kind === 'one' || field.kind === 'several') {
    const options = field.options.map(({ value, label }) =>
      label === valueText(value) ? label : `${valueText(value)} (${label})`,
    );
    return `${field.kind === 'one' ? 'one' : 'any'} of: ${options.join(', ')}`;
  }
  if (field.kind === 'text') return field.format ?? 'text';
  if (field.kind === 'switch') return 'true or false';
  if (field.kind === 'json') return 'JSON';
  const bounds = [
    field.min !== undefined && `from ${field.min}`,
    field.max !== undefined && `up to ${field.max}`,
  ];
  return [field.isWhole ? 'a whole number' : 'a number', ...bounds].filter(Boolean).join(' ');
}

/** The text that goes beside a form, for a caller that shows no card. */
export function formText(form: Question): string {
  const lines =
    choiceOf(form)?.options.map(({ label }, at) => `${at + 1}. ${label}`) ??
    form.fields.map(
      (field) =>
        `- ${field.label} (${fieldText(field)}${field.isRequired ? '' : '; optional'})${field.description && `: ${field.description}`}`,
    );
  return `${form.message}\n\n${lines.join('\n')}`.trim();
}

/** Every key and string of the request, without the escapes that JSON would put between their words. */
export function stringsOf({ requests }: Decision): string[] {
  function strings(value: Json): string[] {
    if (typeof value === 'string') return [value];
    return (listOf(value) ?? Object.entries(objectOf(value) ?? {}).flat()).flatMap(strings);
  }
  return requests.flatMap(({ part }) => ('data' in part ? strings(part.data) : []));
}
