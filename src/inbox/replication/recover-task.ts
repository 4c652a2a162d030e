// Brings one task up to its replica, which is what its caller has been shown.
import {
  isTerminal,
  type Message,
  STATES_BY_A2A_NAME,
  type Task,
  type WirePart,
} from '../../a2a/model/a2a-types.ts';
import { readJson } from '../../shared/json.ts';
import type { Finding } from '../../contract/screening.ts';
import type { Transaction } from '../../sqlite/store.ts';
import { findAgent, listAgents } from '../directory/agents.ts';
import { type ContactRow, contactsNamed, saveContact } from '../directory/contacts.ts';
import type { Change } from '../tasks/changes.ts';
import { filingOf } from '../tasks/filing.ts';
import { hasNote, messageAt, type MessageEntry } from '../tasks/entries.ts';
import { keepAnswerJson } from '../tasks/deleted.ts';
import { saveClaim } from '../tasks/introductions.ts';
import { isQuarantined, taskById, type TaskRow } from '../tasks/rows.ts';
import { recoverStranger } from '../tasks/strangers.ts';
import type { TaskCore } from '../tasks/task-core.ts';
import { bodyOf, noteTextOf } from '../tasks/text.ts';
import type { EntryFacts, VerifiedDeletion, VerifiedReplica } from './recovery-record.ts';
import { storeParts } from '../tasks/files.ts';
import { recoverWebhooks } from '../webhooks/recover.ts';
import { noteReplayed } from './replayed-requests.ts';

const PARTIAL =
  'Only part of this task was recovered: it was too large for the relay to keep its messages. They are in the copy of this inbox that received them.';

interface Said {
  message: Message<WirePart>;
  facts: EntryFacts;
}

interface OwnMessage {
  seq: number;
  at: number;
  side: 'them' | 'us';
  messageId: string;
}

function entryOf(
  tx: Transaction,
  { message, facts: { side, author, approvedBy, findings } }: Said,
): MessageEntry {
  return {
    side,
    message: { ...message, parts: storeParts(tx, message.parts) },
    author: author ?? undefined,
    approvedBy: approvedBy ?? undefined,
    findings: JSON.parse(findings ?? '[]') as Finding[],
  };
}

/** The messages that a replica has. Without its history, that is at most the owner's last answer. */
function messagesIn({ task, record: { entries } }: VerifiedReplica): Said[] {
  const { history } = task;
  if (history?.length === entries.length)
    return history.map((message, index) => ({ message, facts: entries[index] as EntryFacts }));
  const [message, facts] = [lastAnswerIn(task), entries.at(-1)];
  return message && facts?.side === 'us' ? [{ message, facts }] : [];
}

/** Null if the status is in Intray's own words. */
function lastAnswerIn({
  id,
  status: { message },
  artifacts,
}: VerifiedReplica['task']): Message<WirePart> | null {
  if (!message || message.messageId.startsWith(id)) return null;
  const messageId = message.messageId.replace(/-status$/, '');
  return { ...message, messageId, parts: artifacts?.[0]?.parts ?? (message.parts as WirePart[]) };
}

const placeholderId = (taskId: string): string => `${taskId}-missing`;

/** Stands in for the messages that the replica lacks, so that no reader takes the rest for the whole. */
function placeholder({ task, record }: VerifiedReplica): Said {
  const message: Message<WirePart> = {
    messageId: placeholderId(task.id),
    contextId: task.contextId,
    taskId: task.id,
    role: 'ROLE_USER',
    parts: [
      { text: '[Messages are missing here: the inbox was restored from a backup that did not have them.]' },
    ],
    metadata: { subject: record.subject },
  };
  return { message, facts: { ...(record.entries[0] as EntryFacts), state: null } };
}

/** A contact that the backup lacks comes back with no keys. If its agent is gone too, it is screened. */
function ensureContact(tx: Transaction, { directory }: TaskCore, contact: ContactRow): ContactRow {
  const known = tx.sql<ContactRow>('SELECT * FROM contacts WHERE id = ?').get(contact.id);
  if (known) return known;
  const hasAgent = listAgents(tx).some(({ id }) => id === contact.agentId);
  const isNameTaken = contactsNamed(tx, contact.name).length > 0;
  directory.touch(tx);
  return saveContact(tx, {
    ...contact,
    ...(!hasAgent && { agentId: findAgent(tx).id, trust: 'screened' }),
    ...(isNameTaken && { name: `${contact.name} (${contact.id.slice(-4)})` }),
  });
}

/** Splits off the messages that only one side has. A caller may use a `messageId` more than once. */
function compare(own: OwnMessage[], said: Said[]): { missing: Said[]; extra: OwnMessage[] } {
  const unmatched = Map.groupBy(own, ({ side, messageId }) => `${side} ${messageId}`);
  const missing = said.filter(
    ({ message, facts }) => !unmatched.get(`${facts.side} ${message.messageId}`)?.shift(),
  );
  return { missing, extra: [...unmatched.values()].flat() };
}

/** For a replica with no history. What only this copy has must not make up for what it lacks. */
function lacksMessages(
  tx: Transaction,
  { record: { entries }, operationIds }: VerifiedReplica,
  own: OwnMessage[],
  recovered: number,
): boolean {
  const answeredAt = new Set(entries.filter(({ side }) => side === 'us').map(({ at }) => at));
  const shared = own.filter(({ side, at }) => side === 'them' || answeredAt.has(at));
  const hasFollowUp = tx.sql('SELECT 1 FROM operations WHERE id = ?');
  return shared.length + recovered < entries.length || operationIds.some((id) => !hasFollowUp.get(id));
}

function hasStatus(row: TaskRow, { status }: Task): boolean {
  const own = row.status === null ? undefined : (readJson(row.status) as Message);
  return (
    row.state === STATES_BY_A2A_NAME[status.state] && (!own || own.messageId === status.message?.messageId)
  );
}

/** Keeps the owner's words as a note, out of the history that the caller reads. */
function withdraw(tx: Transaction, { changes }: TaskCore, row: TaskRow, seq: number): TaskRow {
  const words = noteTextOf(messageAt(tx, seq));
  const note = `This answer does not stand, since another copy of this inbox had already finished the task: ${words}`;
  return changes.withdraw(tx, row, seq, note);
}

/** A task that the other copy deleted stays deleted or, if this one has it, ends as its caller was shown. */
export function recoverDeletion(
  tx: Transaction,
  core: TaskCore,
  { task, record }: VerifiedDeletion,
): boolean {
  const { id, contextId, status } = task;
  const state = STATES_BY_A2A_NAME[status.state];
  const at = Date.parse(status.timestamp ?? '');
  const answer = lastAnswerIn(task);
  let row = taskById(tx, id);
  if (!row) {
    // A restore over an inbox carries over that inbox's deletions, but not whose tasks they were.
    const remember = tx.sql(
      `INSERT INTO deletedTasks (id, state, at, contactId, contextId) VALUES (?, ?, ?, ?, ?)
       ON CONFLICT DO UPDATE SET contactId = excluded.contactId, contextId = excluded.contextId WHERE contactId IS NULL`,
    );
    if (remember.run(id, state, at, record.contact.id, contextId).changes > 0 && answer)
      keepAnswerJson(tx, core, id, JSON.stringify(task));
    return false;
  }
  if (answer ? hasStatus(row, task) : row.state === state) return false;
  if (row.replySeq !== null) row = withdraw(tx, core, row, row.replySeq);
  core.changes.change(tx, row, {
    to: { state, status: status.message ?? null },
    entry: answer
      ? { side: 'us', message: { ...answer, parts: storeParts(tx, answer.parts) } }
      : {
          side: 'note',
          note: `Another copy of this inbox ended this task as ${state}, and then deleted it.`,
        },
    at,
    isRecovered: true,
  });
  return true;
}

/** Returns whether anything changed. */
export function recoverTask(tx: Transaction, core: TaskCore, replica: VerifiedReplica): boolean {
  const { changes } = core;
  const { task, record, operationIds } = replica;
  const { id, contextId } = task;
  const found = taskById(tx, id);
  if (!found && tx.sql('SELECT 1 FROM deletedTasks WHERE id = ?').get(id)) return false;

  // A replica that was itself recovered in part must not pass for the whole with an inbox that has the task.
  const said = messagesIn(replica).filter(({ message }) => !found || message.messageId !== placeholderId(id));
  const isWhole = said.length === record.entries.length;
  const contact = ensureContact(tx, core, record.contact);
  const mustQuarantine = record.isQuarantined || contact.agentId !== record.contact.agentId;
  let row =
    found ??
    changes.create(tx, {
      id,
      contextId,
      namedContext: record.namedContext,
      agentId: contact.agentId,
      contactId: contact.id,
      createdAt: record.createdAt,
      filing: mustQuarantine ? 'requests' : 'inbox',
      entry: entryOf(tx, (isWhole && said[0]) || placeholder(replica)),
      isRecovered: true,
    });
  const apply = (change: Change): void =>
    void (row = changes.change(tx, row, { ...change, isRecovered: true }));

  const own = tx.sql<OwnMessage>(
    `SELECT seq, at, side, message ->> 'messageId' AS messageId FROM entries WHERE taskSeq = ? AND side <> 'note' ORDER BY seq`,
  );
  const ownMessages = own.all(row.seq);
  const { missing, extra } = compare(ownMessages, said);
  const hasGap = extra.some(({ messageId }) => messageId === placeholderId(id));
  const state = STATES_BY_A2A_NAME[task.status.state];
  const isPartial = !isWhole && (!found || lacksMessages(tx, replica, ownMessages, missing.length));
  if (isPartial && !hasGap) missing.unshift(placeholder(replica));
  const hasNews = !found || missing.length > 0 || isPartial;
  // A final state at the relay wins over anything here, and one here wins over any other there.
  const takesStatus = isTerminal(state)
    ? hasNews || !hasStatus(row, task)
    : hasNews && !isTerminal(row.state);

  if (takesStatus && isTerminal(state))
    for (const message of extra)
      if (message.side === 'us' && (isWhole || message.seq === row.replySeq))
        row = withdraw(tx, core, row, message.seq);

  const to = { state, status: state === 'submitted' ? null : (task.status.message ?? null) };
  for (const each of missing) {
    const { state: movedTo, at, side } = each.facts;
    const entry = entryOf(tx, each);
    const then = movedTo && { state: movedTo, status: side === 'us' ? entry.message : null };
    const isLast = each === missing.at(-1) && (movedTo ?? state) === state;
    if (!takesStatus) apply({ entry, at, flags: { replySeq: row.replySeq } });
    else apply({ entry, at, to: isLast ? to : (then ?? undefined) });
  }
  if (isPartial && !hasNote(tx, row.seq, PARTIAL)) apply({ entry: { side: 'note', note: PARTIAL } });
  if (takesStatus) {
    const isEnded = isTerminal(state) && row.state !== state && to.status !== null;
    apply({
      to,
      entry: isEnded ? { side: 'note', note: bodyOf(to.status?.parts ?? []) } : undefined,
      at: record.updatedAt,
      filing: mustQuarantine ? 'requests' : 'inbox',
      flags: {
        updatedAt: record.updatedAt,
        flagged: record.flagged,
        unread: extra.length > 0 && isWhole ? 1 : record.unread,
      },
    });
  } else if ((mustQuarantine && !isQuarantined(row)) || record.flagged > row.flagged)
    // Neither side is known to be the later, so the more careful one holds.
    apply({
      filing: mustQuarantine ? 'requests' : filingOf(row),
      flags: { flagged: record.flagged || row.flagged },
    });

  if (record.claim && !isTerminal(row.state)) saveClaim(tx, row, record.claim);
  if (record.stranger) {
    const { name, trustedAs } = record.stranger;
    recoverStranger(tx, row, { name, contactId: trustedAs && ensureContact(tx, core, trustedAs).id });
  }
  recoverWebhooks(tx, row, record.webhooks ?? []);
  for (const operationId of operationIds)
    tx.sql('INSERT OR IGNORE INTO operations (id, taskId) VALUES (?, ?)').run(operationId, id);
  for (const heldId of record.heldIds) noteReplayed(tx, { id: heldId, taskId: id });
  return row !== found;
}
