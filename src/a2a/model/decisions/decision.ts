// Recognises a decision in a message's parts, writes its answer in kind, and reads that answer back.
import type { AnyPart, Part } from '../a2a-types.ts';
import { adk, isAdkRequest } from './adk.ts';
import { agentInbox } from './agent-inbox.ts';
import { elicitation } from './elicitation.ts';
import { fits, isSame, listOf, member } from './json.ts';
import { langchain } from './langchain.ts';
import { DECISION_LIMITS, type Question, type Request, type Verdict } from './model.ts';

const ADAPTERS = [elicitation, langchain, agentInbox, adk];

/** All that one message asks. ADK puts each of several calls in a part of its own. */
export interface Decision {
  questions: Question[];
  requests: (Request & { part: AnyPart })[];
}

/** How many questions a part asks, by its keys alone. Other data costs a few look-ups. */
function countQuestions(part: AnyPart): number {
  if (!('data' in part)) return 0;
  const { data } = part;
  const actions = listOf(member(data, 'actionRequests') ?? member(data, 'action_requests'));
  if (actions) return actions.length;
  const list = listOf(data);
  const first = list ? list[0] : data;
  if (member(first, 'action_request') ?? member(first, 'actionRequest')) return list?.length ?? 1;
  const isCall = isAdkRequest(member(data, 'name')) && member(data, 'args');
  return isCall || member(data, 'requestedSchema') || member(data, 'requested_schema') ? 1 : 0;
}

/** True also for a request that is malformed or past a limit, which gets no card but is still the owner's to answer. */
export const asksForDecision = (parts: readonly AnyPart[]): boolean =>
  parts.some((part) => countQuestions(part) > 0);

export function decisionIn(parts: readonly AnyPart[]): Decision | undefined {
  if (!asksForDecision(parts)) return undefined;
  const asking = parts.flatMap((part) => ('data' in part && countQuestions(part) > 0 ? part : []));
  // The limits come first, so that they bound the work of reading.
  const count = asking.reduce((sum, part) => sum + countQuestions(part), 0);
  const data = asking.map((part) => part.data);
  if (count > DECISION_LIMITS.questions || !fits(data, DECISION_LIMITS.characters)) return undefined;
  const requests = asking.flatMap((part) => {
    let request: Request | undefined;
    for (const adapter of ADAPTERS) request ??= adapter(part.data);
    return request?.questions.length ? { ...request, part } : [];
  });
  const questions = requests.flatMap((request) => request.questions);
  const isUsable =
    questions.length > 0 && questions.every(({ allows }) => Object.values(allows).includes(true));
  return isUsable ? { questions, requests } : undefined;
}

/** Keeps only what the verdict changes, so that an edit which changes nothing is a plain approval. */
export function withOnlyChanges(question: Question, { type, values, reason }: Verdict): Verdict {
  if (type !== 'accept') return { type, ...(reason?.trim() && { reason }) };
  const changed = Object.entries(values ?? {}).filter(
    ([name, value]) => !isSame(value, member(question.values, name)),
  );
  const isEdit = changed.length > 0 || (values !== undefined && !question.allows.accept);
  return { type, ...(isEdit && { values: Object.fromEntries(changed) }) };
}

/** Takes verdicts in which `problemsWith` found nothing. The data comes first, for callers that read one part. */
export function answerParts({ requests }: Decision, verdicts: readonly Verdict[]): Part[] {
  const left = [...verdicts];
  const written = requests.map(({ questions, write }) =>
    write(questions.map((question) => withOnlyChanges(question, left.shift()!))),
  );
  return [
    ...written.map(({ data, metadata }) => ({
      data,
      mediaType: 'application/json',
      ...(metadata && { metadata }),
    })),
    ...written.flatMap(({ text }) => (text ? [{ text }] : [])),
  ];
}

/** What these parts decide, if they answer every question, and the parts that say so. */
export function verdictsIn(
  { requests }: Decision,
  parts: readonly AnyPart[],
): { verdicts: Verdict[]; parts: AnyPart[] } | undefined {
  const found = { verdicts: [] as Verdict[], parts: [] as AnyPart[] };
  for (const { questions, read } of requests) {
    const isAnswer = (part: AnyPart): boolean => {
      const verdicts = 'data' in part && !found.parts.includes(part) ? read(part.data) : undefined;
      if (verdicts?.length !== questions.length || verdicts.includes(undefined)) return false;
      found.verdicts.push(...questions.map((question, at) => withOnlyChanges(question, verdicts[at]!)));
      found.parts.push(part);
      return true;
    };
    if (!parts.some(isAnswer)) return undefined;
  }
  return found;
}
