// Builds the message with which someone asks with a form.
import { IntrayError } from '../../../shared/errors.ts';
import type { Json, JsonObject } from '../a2a-types.ts';
import { formOf } from './fields.ts';
import { member, textOf } from './json.ts';
import { DECISION_LIMITS } from './model.ts';
import { formText } from './words.ts';

export function choicesSchema(choices: readonly string[]): JsonObject {
  const choice = { type: 'string', title: 'Choice', enum: [...new Set(choices)] };
  return { type: 'object', properties: { choice }, required: ['choice'] };
}

/** `form` is a schema, or a whole `{message, requestedSchema}`. `words` come before any message that it has. */
export function formContent(words: string, form: Json): { text: string; data: JsonObject } {
  const requestedSchema = member(form, 'requestedSchema') ?? member(form, 'requested_schema') ?? form;
  const own = textOf(member(form, 'message')) ?? (words.trim() ? '' : textOf(member(form, 'title')));
  const message = [words.trim(), own].filter(Boolean).join('\n\n') || 'Please fill in this form.';
  const question = formOf(message, requestedSchema);
  if (!question)
    throw new IntrayError(
      'invalid_params',
      `A form is a JSON Schema of type "object" with at most ${DECISION_LIMITS.fields} properties, each a string, a number, a boolean, an enum or a list of an enum.`,
      { field: 'form' },
    );
  return { text: formText(question), data: { message, requestedSchema } };
}
