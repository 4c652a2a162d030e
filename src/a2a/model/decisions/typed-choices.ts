// Reads a choice as a person types it: by its value or its label, whatever the letter case and spacing.
import type { Json } from '../a2a-types.ts';
import { listOf } from './json.ts';
import type { Option, Question, Verdict } from './model.ts';

/** Accents still count, since they can make another word, and a verdict must not be a guess. */
const keyOf = (text: string): string => text.normalize().toLowerCase().replaceAll(/\s+/g, ' ').trim();

/** Text that fits no option, or several, stays as it is and is refused with the list of options. */
function choiceReader(options: Option[]): (typed: Json) => Json {
  const named = new Map<string, Set<Json>>();
  for (const { value, label } of options)
    for (const name of typeof value === 'string' ? [value, label] : [label])
      named.set(keyOf(name), (named.get(keyOf(name)) ?? new Set<Json>()).add(value));
  return (typed) => {
    const fitting = typeof typed === 'string' ? [...(named.get(keyOf(typed)) ?? [])] : [];
    return fitting.length === 1 ? fitting[0]! : typed;
  };
}

/** Spells each choice in the verdict as its sender listed it. */
export function withListedChoices({ fields }: Question, verdict: Verdict): Verdict {
  if (!verdict.values) return verdict;
  const values = Object.entries(verdict.values).map(([name, value]): [string, Json] => {
    const field = fields.find((each) => each.name === name);
    if (field?.kind !== 'one' && field?.kind !== 'several') return [name, value];
    const read = choiceReader(field.options);
    return [name, listOf(value)?.map(read) ?? read(value)];
  });
  return { ...verdict, values: Object.fromEntries(values) };
}
