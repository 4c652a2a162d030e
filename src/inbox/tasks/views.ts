// A task as the owner API shows it.
import type { Finding } from '../../contract/screening.ts';
import { readJson } from '../../shared/json.ts';
import type { Entry, OutboxState, Sender, TaskDetail, TaskSummary } from '../../contract/tasks.ts';
import type { Message, JsonObject } from '../../a2a/model/a2a-types.ts';
import type { Reader } from '../../sqlite/store.ts';
import { countGarbage } from '../../shared/garbage.ts';
import { LIMITS } from '../../shared/limits.ts';
import { decisionEntryOf, reminderOf, priorityOf, type TaskRow, wasFlagged } from './rows.ts';
import { bodyOf } from './text.ts';
import { isLocal } from '../../contract/is-local.ts';
import { localKindOf } from './local-rights.ts';
import { allowanceOf } from './turns.ts';
import { awaitsAnswer } from '../../contract/awaits-answer.ts';
import { readStranger } from './strangers.ts';

type EntryRow = Pick<Entry, 'at' | 'state' | 'author' | 'approvedBy'> & {
  seq: number;
  side: Entry['from'];
  findings: string | null;
  note: string | null;
  message: string | null;
};

const ENTRY_COLUMNS = 'seq, at, side, state, author, approvedBy, note';

export function readSummary({ sql }: Reader, task: TaskRow): TaskSummary {
  const stranger = readStranger({ sql }, task);
  const related = sql<
    Sender & {
      agent: string;
      sending: number;
      deadline: number | null;
      person: string | null;
      asker: string | null;
    }
  >(
    `SELECT contacts.id, kind, name, address, joinedTo AS person, (SELECT slug FROM agents WHERE id = ?) AS agent,
       EXISTS (SELECT 1 FROM pendingAnswers WHERE taskSeq = ?) AS sending,
       (SELECT at FROM deadlines WHERE taskSeq = ?) AS deadline,
       (SELECT coalesce(address, '') FROM introductionRequests WHERE taskSeq = ?) AS asker
     FROM contacts WHERE id = ?`,
  ).get(task.agentId, task.seq, task.seq, task.seq, stranger?.contactId ?? task.contactId);
  if (!related) throw new Error(`Task ${task.id} has no contact.`);
  const { agent, sending, deadline, person, asker, ...contact } = related;
  if (person !== null) contact.joinedTo = person;
  if (stranger?.name && contact.kind === 'anonymous') contact.statedName = stranger.name;
  const reminder = awaitsAnswer(task) || sending ? reminderOf({ sql }, task) : undefined;
  return {
    id: task.id,
    version: task.version,
    contextId: task.contextId,
    state: task.state,
    direction: task.direction,
    bucket: task.bucket === 'dismissed' ? 'done' : task.bucket === 'sent-waiting' ? 'sent' : task.bucket,
    agent,
    contact,
    subject: task.subject,
    preview: task.preview,
    createdAt: task.createdAt,
    updatedAt: task.updatedAt,
    unread: task.unread === 1,
    flagged: task.flagged === 1,
    hasFindings: task.flagged === 1 && wasFlagged({ sql }, task),
    hasFiles: task.hasFiles === 1,
    hasDraft: task.hasDraft === 1,
    sending: sending === 1,
    snoozedUntil: task.snoozedUntil,
    labels: sql<string>(
      'SELECT name FROM taskLabels CROSS JOIN labels ON id = labelId WHERE taskSeq = ? ORDER BY key',
    )
      .pluck()
      .all(task.seq),
    priority: priorityOf(task),
    ...(isLocal(task) && { local: localKindOf({ sql }, task) }),
    ...(reminder && { reminder: { at: reminder.at, isDue: reminder.isDue === 1 } }),
    ...(deadline !== null && { deadline }),
    ...(asker !== null && { introduction: { address: asker || null } }),
    ...(task.direction === 'outgoing' && {
      outbox: sql<OutboxState>('SELECT state FROM sentTasks WHERE taskSeq = ?').pluck().get(task.seq),
    }),
  };
}

function entryOf({ seq, side, findings, note, message: json, ...row }: EntryRow): Entry {
  countGarbage(json?.length ?? 0);
  const message = json === null ? undefined : (readJson(json) as Message);
  // Intray writes `metadata.a2a` on a caller's message. On another agent's reply it cannot be trusted.
  const record =
    message?.role === 'ROLE_USER' ? (message.metadata?.a2a as JsonObject | undefined) : undefined;
  return {
    id: seq,
    ...row,
    from: side,
    claimedAgentId: typeof record?.callerAgentId === 'string' ? record.callerAgentId : null,
    body: message ? bodyOf(message.parts) : (note ?? ''),
    parts: message?.parts ?? [],
    findings: findings === null ? [] : (JSON.parse(findings) as Finding[]),
  };
}

export function readEntry({ sql }: Reader, task: TaskRow, seq: number): Entry | undefined {
  const row = sql<EntryRow>(
    `SELECT ${ENTRY_COLUMNS}, findings, message FROM entries WHERE taskSeq = ? AND seq = ?`,
  ).get(task.seq, seq);
  return row && entryOf(row);
}

/** The bytes of messages that one result may still take. The tasks of a thread share it. */
export interface Room {
  bytes: number;
}

export const newRoom = (): Room => ({ bytes: LIMITS.openedBytes });

/** SQLite knows a message's length without reading it. */
function readEntries(store: Reader, task: TaskRow, room: Room): Entry[] {
  // The first task of a result is the one that was opened, and its decision is never left out.
  const decision = room.bytes === LIMITS.openedBytes ? decisionEntryOf(store, task) : undefined;
  const latestFirst = store
    .sql<Omit<EntryRow, 'findings' | 'message'> & { bytes: number | null }>(
      `SELECT ${ENTRY_COLUMNS}, octet_length(message) AS bytes FROM entries WHERE taskSeq = ? ORDER BY seq DESC`,
    )
    .all(task.seq);
  return latestFirst
    .map(({ bytes, ...row }): Entry => {
      const empty = { ...row, findings: null, message: null };
      if (bytes === null) return entryOf(empty);
      room.bytes -= bytes;
      return room.bytes >= 0 || row.seq === decision
        ? readEntry(store, task, row.seq)!
        : { ...entryOf(empty), isLeftOut: true };
    })
    .toReversed();
}

/** How many of the latest messages fit in one result. It is at least one. */
export function countLatestMessages({ sql }: Reader, task: TaskRow): number {
  return sql<number>(
    `SELECT max(count(*), 1) FROM (SELECT sum(octet_length(message)) OVER (ORDER BY seq DESC) AS bytes
       FROM entries WHERE taskSeq = ? AND octet_length(message) > 0) WHERE bytes <= ?`,
  )
    .pluck()
    .get(task.seq, LIMITS.openedBytes)!;
}

export function readDetail(store: Reader, task: TaskRow, room = newRoom()): TaskDetail {
  const { collectedBy: by, collectedAt: at } = task;
  return {
    ...readSummary(store, task),
    entries: readEntries(store, task, room),
    allowance: allowanceOf(store, task),
    collected: by !== null && at !== null ? { by, at } : null,
    isSenderShutOut:
      store
        .sql(
          `SELECT 1 FROM contacts WHERE id = ? AND kind = 'caller' AND (trust = 'blocked'
             OR NOT EXISTS (SELECT 1 FROM keys WHERE contactId = contacts.id AND revokedAt IS NULL AND NOT hasExpired))`,
        )
        .get(task.contactId) !== undefined,
    pending:
      store
        .sql<NonNullable<TaskDetail['pending']>>(
          `SELECT answer ->> 'kind' AS kind, answer ->> 'text' AS text, sendsAt, token AS undo
           FROM pendingAnswers WHERE taskSeq = ?`,
        )
        .get(task.seq) ?? null,
  };
}
