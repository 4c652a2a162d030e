// Recognises a decision in a message's parts, writes its answer in kind, and reads that answer back.
import type { AnyPart, Part } from '../a2a-types.ts';
import { adk } from './adk.ts';
import { agentInbox } from './agent-inbox.ts';
import { elicitation } from './elicitation.ts';
import { fits, isSame, member } from './json.ts';
import { langchain } from './langchain.ts';
import { DECISION_LIMITS, type Question, type Request, type Verdict } from './model.ts';

const ADAPTERS = [elicitation, langchain, agentInbox, adk];

/** All that one message asks. ADK puts each of several calls in a part of its own. */
export interface Decision {
  questions: Question[];
  requests: (Request & { part: AnyPart })[];
}

/** A part with no data costs one check, and other data a few look-ups by key. */
export function decisionIn(parts: readonly AnyPart[]): Decision | undefined {
  let requests: Decision['requests'] | undefined;
  for (const part of parts) {
    if (!('data' in part)) continue;
    let request: Request | undefined;
    for (const adapter of ADAPTERS) request ??= adapter(part.data);
    if (request?.questions.length) (requests ??= []).push({ ...request, part });
    if (requests && requests.length > DECISION_LIMITS.questions) return undefined;
  }
  if (!requests) return undefined;
  const questions = requests.flatMap((request) => request.questions);
  const data = requests.map(({ part }) => ('data' in part ? part.data : null));
  const isUsable =
    questions.length <= DECISION_LIMITS.questions &&
    questions.every(({ allows }) => Object.values(allows).includes(true)) &&
    fits(data, DECISION_LIMITS.characters);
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
