// LangChain's human-in-the-loop middleware. Its JavaScript writes camelCase, and its Python snake_case.
import type { Json, JsonObject } from '../a2a-types.ts';
import { argumentFields } from './fields.ts';
import { everyOf, listOf, member, objectOf, textOf } from './json.ts';
import { type Adapter, type Question, valuesOf, type Verdict } from './model.ts';

const nameIn = (config: Json | undefined): Json | undefined =>
  member(config, 'actionName') ?? member(config, 'action_name');

/** The description that the middleware writes by itself only repeats the name and the arguments. */
function ownWords(description: string, name: string): string {
  const at = description.indexOf(`\n\nTool: ${name}\nArgs: {`);
  const words = at >= 0 && description.endsWith('}') ? description.slice(0, at) : description;
  return words === 'Tool execution requires approval' ? '' : words;
}

function questionOf(request: Json, index: number, configs: Json[]): Question | undefined {
  const action = textOf(member(request, 'name'));
  const values = objectOf(member(request, 'args') ?? member(request, 'arguments'));
  const config = [configs[index], ...configs].find((each) => nameIn(each) === action);
  const allowed = listOf(member(config, 'allowedDecisions') ?? member(config, 'allowed_decisions'));
  const fields =
    values && argumentFields(values, member(config, 'argsSchema') ?? member(config, 'args_schema'));
  if (!action || !fields || !allowed) return undefined;
  return {
    message: ownWords(textOf(member(request, 'description')) ?? '', action),
    action,
    fixed: {},
    values,
    fields,
    allows: {
      accept: allowed.includes('approve'),
      edit: allowed.includes('edit'),
      reject: allowed.includes('reject'),
      respond: allowed.includes('respond'),
    },
  };
}

function verdictOf(decision: Json): Verdict | undefined {
  const type = member(decision, 'type');
  if (type === 'approve') return { type: 'accept' };
  if (type === 'reject' || type === 'respond') return { type, reason: textOf(member(decision, 'message')) };
  const values = objectOf(
    member(member(decision, 'editedAction') ?? member(decision, 'edited_action'), 'args'),
  );
  return type === 'edit' && values ? { type: 'accept', values } : undefined;
}

export const langchain: Adapter = (data) => {
  const camel = member(data, 'actionRequests');
  const requests = listOf(camel ?? member(data, 'action_requests'));
  const configs = listOf(member(data, 'reviewConfigs') ?? member(data, 'review_configs'));
  if (!requests || !configs) return undefined;
  const questions = everyOf(requests, (request, index) => questionOf(request, index, configs));
  if (!questions) return undefined;

  function decisionOf(question: Question, verdict: Verdict): JsonObject {
    const { type, values, reason } = verdict;
    if (type !== 'accept') return { type, ...(reason && { message: reason }) };
    if (!values) return { type: 'approve' };
    const edited = { name: question.action, args: valuesOf(question, verdict) };
    return { type: 'edit', [camel ? 'editedAction' : 'edited_action']: edited };
  }
  return {
    questions,
    write: (verdicts) => ({
      data: { decisions: questions.map((each, at) => decisionOf(each, verdicts[at]!)) },
    }),
    read: (answer) => listOf(member(answer, 'decisions'))?.map(verdictOf),
  };
};
