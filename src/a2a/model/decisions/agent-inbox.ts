// The interrupts of LangChain's agent-inbox, alone or in a list.
import type { Json, JsonObject } from '../a2a-types.ts';
import { argumentFields } from './fields.ts';
import { everyOf, listOf, member, objectOf, textOf } from './json.ts';
import { type Adapter, type Question, valuesOf, type Verdict } from './model.ts';

function mayIgnore(interrupt: Json): boolean {
  const config = member(interrupt, 'config');
  return (member(config, 'allow_ignore') ?? member(config, 'allowIgnore')) === true;
}

function questionOf(interrupt: Json): Question | undefined {
  const request = member(interrupt, 'action_request') ?? member(interrupt, 'actionRequest');
  const action = textOf(member(request, 'action'));
  const values = objectOf(member(request, 'args'));
  const config = objectOf(member(interrupt, 'config'));
  const fields = values && argumentFields(values);
  if (!action || !fields || !config) return undefined;
  const respond = (config.allow_respond ?? config.allowRespond) === true;
  return {
    message: textOf(member(interrupt, 'description')) ?? '',
    action,
    fixed: {},
    values,
    fields,
    allows: {
      accept: (config.allow_accept ?? config.allowAccept) === true,
      edit: (config.allow_edit ?? config.allowEdit) === true,
      reject: respond || mayIgnore(interrupt),
      respond,
    },
  };
}

/** Only a response has room for words, so a rejection with a reason goes as one where that is allowed. */
function responseOf(question: Question, verdict: Verdict, interrupt: Json): JsonObject {
  if (verdict.type === 'accept')
    return {
      type: verdict.values ? 'edit' : 'accept',
      args: { action: question.action, args: valuesOf(question, verdict) },
    };
  return (verdict.reason && question.allows.respond) || !mayIgnore(interrupt)
    ? { type: 'response', args: verdict.reason ?? 'Rejected. Do not run this action.' }
    : { type: 'ignore', args: null };
}

function verdictOf(response: Json): Verdict | undefined {
  const [type, args] = [member(response, 'type'), member(response, 'args')];
  if (type === 'accept') return { type };
  if (type === 'edit') return { type: 'accept', values: objectOf(member(args, 'args')) };
  if (type === 'response') return { type: 'respond', reason: textOf(args) };
  return type === 'ignore' ? { type: 'reject' } : undefined;
}

export const agentInbox: Adapter = (data) => {
  const interrupts = listOf(data) ?? [data];
  const questions = everyOf(interrupts, questionOf);
  if (!questions) return undefined;
  return {
    questions,
    write: (verdicts) => ({
      data: questions.map((each, at) => responseOf(each, verdicts[at]!, interrupts[at]!)),
      text: verdicts.flatMap(({ reason }, at) => (!questions[at]!.allows.respond && reason) || []).join('\n'),
    }),
    read: (answer) => listOf(answer)?.map(verdictOf),
  };
};
