// MCP's elicitation in form mode, which is also Intray's own format.
import { formOf } from './fields.ts';
import { member, objectOf, textOf } from './json.ts';
import { type Adapter, type Request, valuesOf, type Verdict } from './model.ts';
import type { Json } from '../a2a-types.ts';

export function readElicitationResult(answer: Json): Verdict | undefined {
  const action = member(answer, 'action');
  if (action === 'accept') return { type: 'accept', values: objectOf(member(answer, 'content')) };
  return action === 'decline' || action === 'cancel' ? { type: 'reject' } : undefined;
}

export const elicitation: Adapter = (data) => {
  const schema = member(data, 'requestedSchema') ?? member(data, 'requested_schema');
  const message = textOf(member(data, 'message'));
  const form = message === undefined ? undefined : formOf(message, schema);
  return (
    form && {
      questions: [form],
      write: ([verdict]): ReturnType<Request['write']> =>
        verdict?.type === 'accept'
          ? { data: { action: 'accept', content: valuesOf(form, verdict) } }
          : { data: { action: 'decline' }, text: verdict?.reason },
      read: (answer) => [readElicitationResult(answer)],
    }
  );
};
