// Finds the decisions in a task's history. It is apart from their schemas so that the window loads no zod.
import { type AnyPart, isTerminal, type Json, type Part } from '../a2a/model/a2a-types.ts';
import { asksForDecision, type Decision, decisionIn, verdictsIn } from '../a2a/model/decisions/decision.ts';
import { isSame, member } from '../a2a/model/decisions/json.ts';
import type { Verdict } from '../a2a/model/decisions/model.ts';
import { formText } from '../a2a/model/decisions/words.ts';
import type { Entry, TaskSummary } from './tasks.ts';

type Line = Pick<Entry, 'id' | 'from' | 'parts'>;

export interface Asked<Kind extends Line = Entry> {
  entry: Kind;
  decision: Decision;
  answer?: { entry: Kind; verdicts: Verdict[]; parts: AnyPart[] };
}

/** Each side's decisions, oldest first. An answer belongs to the latest that the other side asked. */
export function decisionsOf<Kind extends Line>(entries: readonly Kind[]): Asked<Kind>[] {
  const all: Asked<Kind>[] = [];
  const latest = new Map<Line['from'], Asked<Kind>>();
  for (const entry of entries) {
    const asked = latest.get(entry.from === 'us' ? 'them' : 'us');
    const answer = asked && !asked.answer && verdictsIn(asked.decision, entry.parts);
    if (answer) asked.answer = { entry, ...answer };
    const decision = decisionIn(entry.parts);
    if (!decision) continue;
    all.push({ entry, decision });
    latest.set(entry.from, all.at(-1)!);
  }
  return all;
}

/** The decision that waits for the owner. A caller's outlasts a question about it; a remote agent's ends with any answer. */
export function openDecisionOf<Kind extends Line>(
  { state, direction, entries }: Pick<TaskSummary, 'state' | 'direction'> & { entries: readonly Kind[] },
  all = decisionsOf(entries),
): Asked<Kind> | undefined {
  const asked = all.findLast(({ entry }) => entry.from === 'them');
  if (!asked || isTerminal(state)) return undefined;
  // An answer may name no request, so the sender would take it for one to a later request that has no card.
  if (entries.some(({ id, from, parts }) => from === 'them' && id > asked.entry.id && asksForDecision(parts)))
    return undefined;
  if (direction !== 'outgoing') return asked;
  const isAnswered = entries.some(({ id, from }) => from === 'us' && id > asked.entry.id);
  return state === 'input-required' && !isAnswered ? asked : undefined;
}

/** The parts of an entry that no card shows. The text that Intray puts beside a form only repeats it. */
export function otherParts(entry: Line, all: readonly Asked<Line>[]): Part[] {
  const asked = all.find((each) => each.entry.id === entry.id)?.decision;
  const answer = all.find((each) => each.answer?.entry.id === entry.id)?.answer;
  const shown = [...(asked?.requests.map(({ part }) => part) ?? []), ...(answer?.parts ?? [])];
  const form = asked?.questions.find(({ action }) => action === null);
  // ADK also sends the call that it asks about.
  const isCall = (data: Json): boolean =>
    asked?.questions.some(({ action, fixed }) =>
      isSame(data, { name: action, args: fixed, id: member(data, 'id') ?? null }),
    ) ?? false;
  return entry.parts
    .filter((part) => !('data' in part && isCall(part.data)))
    .filter((part) => !shown.includes(part) && !(form && 'text' in part && part.text === formText(form)));
}

export const PLAIN_REPLY_WARNING =
  'This asks for a decision, and the sender expects the answer in its own shape. It may not understand a plain reply.';
