// Decides whom an A2A server's question is for, since A2A has one state for both the caller and the owner.
import type { RemoteTask } from '../../../a2a/client/remote-task.ts';
import type { Part } from '../../../a2a/model/a2a-types.ts';
import { decisionIn } from '../../../a2a/model/decisions/decision.ts';
import type { ProgramOutput } from '../run-input.ts';
import { prefixOf } from './prompt.ts';

const ASKS_FOR_APPROVAL =
  /\b(?:approv|authori[sz]|permission|proceed|go ahead|sign[- ]off|(?:may|shall|should) I\b)/i;

/** A question that might be an approval is the owner's, since the caller must never be the one to give it. */
export function addressed(result: ProgramOutput, { status, history }: RemoteTask): ProgramOutput {
  if (result.kind !== 'ask') return result;
  const { kind, text } = prefixOf(result.text);
  const last = status?.parts.length ? status : history.findLast(({ isOurs }) => !isOurs);
  const data = (last?.parts ?? []).flatMap(({ isToolCall: _, ...part }): Part[] =>
    'data' in part ? [part] : [],
  );
  const namesAction = decisionIn(data)?.questions.some(({ action }) => action !== null);
  if (kind === 'ask' && !namesAction) return { ...result, text };
  if (kind !== 'ask owner' && data.length === 0 && !ASKS_FOR_APPROVAL.test(text)) return result;
  const parts = text.trim() === '' ? data : [{ text }, ...data];
  return {
    kind: 'ask',
    text: text.trim() || 'The responder waits for your answer.',
    files: [],
    forOwner: { parts },
  };
}
