// Stores what a program on this computer asks of the owner, and reads back what became of it.
import { randomUUID } from 'node:crypto';
import { basename } from 'node:path';
import { isTerminal, type Json, type Message, type Part } from '../../a2a/model/a2a-types.ts';
import { formContent } from '../../a2a/model/decisions/ask.ts';
import { valuesOf } from '../../a2a/model/decisions/model.ts';
import { defaultContextId } from '../../a2a/model/new-task.ts';
import type { Outcome } from '../../contract/local-requests.ts';
import { decisionsOf } from '../../contract/task-decisions.ts';
import type { LocalKind, TaskDetail } from '../../contract/tasks.ts';
import { IntrayError } from '../../shared/errors.ts';
import type { Reader, Transaction } from '../../sqlite/store.ts';
import { insertContact } from '../directory/contacts.ts';
import { endTask } from '../tasks/answers.ts';
import type { TaskRow } from '../tasks/rows.ts';
import type { TaskCore } from '../tasks/task-core.ts';
import { readDetail } from '../tasks/views.ts';
import { previewOf } from '../tasks/text.ts';
import { textOf } from '../../a2a/model/text-of.ts';

/** An agent in a loop must not bury the Inbox. */
const MOST_OPEN = 100;

const ANSWER = { type: 'string', title: 'Answer' };
const NEEDS_WORDS = {
  type: 'object',
  properties: { answer: { ...ANSWER, minLength: 1 } },
  required: ['answer'],
};
const TAKES_WORDS = { type: 'object', properties: { answer: ANSWER } };

export interface NewRequest {
  kind: LocalKind;
  name: string;
  folder: string;
  /** Who may read the outcome. Null if no client does. */
  asker: string | null;
  /** It lasts only as long as the call that made it. */
  endsWithCall?: boolean;
  /** Unset is the default agent. */
  agentId?: string;
  parts: Part[];
  subject?: string;
  preview?: string;
  deadline?: number | undefined;
}

/** With no form, the question takes an answer in words. */
export function questionOf({
  message,
  form,
  mayAskForApproval = false,
}: {
  message: string;
  form?: Json | undefined;
  /** The asker had no other way to ask for a yes, so accepting with no words is an answer too. */
  mayAskForApproval?: boolean;
}): Pick<NewRequest, 'kind' | 'parts' | 'preview'> {
  const inWords = mayAskForApproval ? TAKES_WORDS : NEEDS_WORDS;
  const { data } = formContent(message, form === undefined ? inWords : form);
  const parts = [{ data, mediaType: 'application/json' }];
  if (form !== undefined) return { kind: 'form', parts };
  // The usual preview would add the name of the one field.
  return { kind: 'question', parts, preview: previewOf([{ text: message }], message) };
}

function contactFor(tx: Transaction, { name, folder }: NewRequest, agentId: string, now: number): string {
  const contact = { agentId, name: [name, basename(folder)].filter(Boolean).join(' · '), address: folder };
  const known = tx
    .sql<string>(
      `SELECT id FROM contacts WHERE kind = 'local' AND agentId = :agentId AND name = :name AND address = :address`,
    )
    .pluck()
    .get(contact);
  return known ?? insertContact(tx, { ...contact, kind: 'local', createdAt: now }).id;
}

export function openRequest(tx: Transaction, { changes, clock }: TaskCore, request: NewRequest): TaskRow {
  const { kind, asker, endsWithCall = false, parts, subject, preview, deadline } = request;
  const agentId = request.agentId ?? tx.sql<string>('SELECT id FROM agents WHERE isDefault').pluck().get()!;
  const contactId = contactFor(tx, request, agentId, clock.now());
  const open = tx.sql<number>(
    `SELECT count(*) FROM tasks CROSS JOIN localRequests ON taskSeq = seq
     WHERE contactId = ? AND bucket = 'waiting' AND (kind = 'notice') = ?`,
  );
  if (open.pluck().get(contactId, Number(kind === 'notice'))! >= MOST_OPEN)
    throw new IntrayError(
      'conflict',
      `${MOST_OPEN} of these from ${request.name} already wait for the owner, so no more are taken for now.`,
    );
  const id = randomUUID();
  const ids = { id, contextId: defaultContextId(id) };
  const message: Message = {
    messageId: randomUUID(),
    taskId: id,
    contextId: ids.contextId,
    role: 'ROLE_USER',
    parts,
    metadata: {
      ...(subject && { subject }),
      ...(deadline !== undefined && { intray: { deadline: new Date(deadline).toISOString() } }),
    },
  };
  const task = changes.create(tx, {
    ...ids,
    namedContext: 0,
    agentId,
    contactId,
    createdAt: clock.now(),
    direction: 'local',
    filing: 'inbox',
    entry: { side: 'them', message, preview },
  });
  tx.sql('INSERT INTO localRequests (taskSeq, kind, asker, endsWithCall) VALUES (?, ?, ?, ?)').run(
    task.seq,
    kind,
    asker,
    Number(endsWithCall),
  );
  return task;
}

export function withdraw(tx: Transaction, { changes }: TaskCore, task: TaskRow, why: string): void {
  if (!isTerminal(task.state)) endTask(tx, changes, task, 'canceled', `Withdrawn: ${why}`);
}

/** A request is two messages at most, and its outcome needs both. */
export const readRequest = (store: Reader, task: TaskRow): TaskDetail =>
  readDetail(store, task, { bytes: Infinity });

export function outcomeOf(store: Reader, task: TaskRow): Outcome {
  const { id, state } = task;
  if (!isTerminal(state)) return { id, status: 'waiting' };
  const { entries, local } = readRequest(store, task);
  const reply = entries.findLast(({ from }) => from === 'us');
  if (!reply) return { id, status: 'unanswered' };
  const text = textOf(reply.parts);
  if (state === 'rejected') return { id, status: 'rejected', reason: text };
  const [asked] = decisionsOf(entries);
  const verdicts = asked?.answer?.verdicts;
  if (!verdicts)
    return local === 'question'
      ? { id, status: 'accepted', content: { answer: reply.body } }
      : { id, status: 'unanswered' };
  const refused = verdicts.find(({ type }) => type !== 'accept');
  const reason = refused?.reason ?? text;
  if (refused) return { id, status: 'rejected', ...(reason && { reason }) };
  return { id, status: 'accepted', content: valuesOf(asked.decision.questions[0]!, verdicts[0]!) };
}
