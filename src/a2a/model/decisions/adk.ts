// The two function calls with which Google's ADK pauses for a person.
import type { Json, JsonObject } from '../a2a-types.ts';
import { argumentFields, formOf } from './fields.ts';
import { member, objectOf, textOf } from './json.ts';
import { type Adapter, type Question, valuesOf, type Verdict } from './model.ts';

/** The hint that ADK writes by itself is meant for a program. */
const STOCK_HINT =
  /^Please approve or reject the tool call [\w.-]+\(\) by responding with a FunctionResponse with an expected ToolConfirmation payload\.$/;

interface Call {
  question: Question;
  write(verdict: Verdict): JsonObject;
  read(response: JsonObject): Verdict;
}

/** ADK always runs the call with its original arguments, so only the confirmation's payload can be edited. */
function confirmation(args: Json | undefined): Call | undefined {
  const call = member(args, 'originalFunctionCall') ?? member(args, 'original_function_call');
  const asked = member(args, 'toolConfirmation') ?? member(args, 'tool_confirmation');
  const action = textOf(member(call, 'name'));
  const fixed = objectOf(member(call, 'args') ?? {});
  const payload = member(asked, 'payload') ?? null;
  const values = objectOf(payload) ?? (payload === null ? {} : { payload });
  const fields = argumentFields(values);
  if (!action || !fixed || !fields) return undefined;
  const hint = textOf(member(asked, 'hint')) ?? '';
  const question: Question = {
    message: STOCK_HINT.test(hint) ? '' : hint,
    action,
    fixed,
    values,
    fields,
    allows: { accept: true, edit: fields.length > 0, reject: true, respond: false },
  };
  return {
    question,
    write(verdict): JsonObject {
      if (verdict.type !== 'accept')
        return { confirmed: false, ...(verdict.reason && { hint: verdict.reason }) };
      if (payload === null) return { confirmed: true };
      const edited = valuesOf(question, verdict);
      return { confirmed: true, payload: objectOf(payload) ? edited : edited.payload! };
    },
    read: ({ confirmed, hint: reason, payload: edited }) =>
      confirmed === true
        ? { type: 'accept', values: objectOf(edited) ?? (edited == null ? {} : { payload: edited }) }
        : { type: 'reject', reason: textOf(reason) },
  };
}

/** ADK takes anything but an object as `{result}`, and has no way to refuse. */
function input(args: Json | undefined): Call | undefined {
  if (!objectOf(args)) return undefined;
  const message = textOf(member(args, 'message')) ?? '';
  const schema = objectOf(
    member(args, 'response_schema') ?? member(args, 'responseSchema') ?? { type: 'string' },
  );
  const result = { title: 'Answer', ...schema };
  const form =
    schema && (formOf(message, schema) ?? formOf(message, { properties: { result }, required: ['result'] }));
  if (!form) return undefined;
  const payload = member(args, 'payload') ?? null;
  const fixed = objectOf(payload) ?? (payload === null ? {} : { payload });
  return {
    question: { ...form, fixed, allows: { ...form.allows, reject: false } },
    write: (verdict) => valuesOf(form, verdict),
    read: (values) => ({ type: 'accept', values }),
  };
}

export const isAdkRequest = (name: Json | undefined): name is string =>
  name === 'adk_request_confirmation' || name === 'adk_request_input';

export const adk: Adapter = (data) => {
  const name = member(data, 'name');
  if (!isAdkRequest(name)) return undefined;
  const id = textOf(member(data, 'id'));
  const call = (name === 'adk_request_input' ? input : confirmation)(member(data, 'args'));
  if (!id || !call) return undefined;
  return {
    questions: [call.question],
    write: ([verdict]) => ({
      data: { id, name, response: call.write(verdict!) },
      // Without this, ADK hands the part to its model as text.
      metadata: { adk_type: 'function_response' },
    }),
    read(answer) {
      const response = objectOf(member(answer, 'response'));
      return response && member(answer, 'id') === id ? [call.read(response)] : undefined;
    },
  };
};
