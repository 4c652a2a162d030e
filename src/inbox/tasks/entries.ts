// The lines of a task's history. Only changes.ts inserts one, since it keeps the task's row in step.
import type { Message, TaskState } from '../../a2a/model/a2a-types.ts';
import { asksForDecision } from '../../a2a/model/decisions/decision.ts';
import type { Finding } from '../../contract/screening.ts';
import { readJson } from '../../shared/json.ts';
import type { Reader, Transaction } from '../../sqlite/store.ts';
import { addUses } from '../files/uses.ts';

export interface MessageEntry {
  /** `them` is the contact, and `us` the owner or a local agent, whichever way the task runs. */
  side: 'them' | 'us';
  message: Message;
  /** The message's JSON and `bodyOf`, if they have been computed already. */
  json?: string;
  body?: string;
  /** Stands in a row in place of the body's start. */
  preview?: string;
  author?: string;
  approvedBy?: string;
  /** Any finding flags the task. */
  findings?: Finding[];
}

/** An entry is one line of a task's history: a message, or a note that only the owner sees. */
export type NewEntry = MessageEntry | { side: 'note'; note: string };

/** The owner wrote this message, or approved it. */
export function isFromOwner(entry: NewEntry | null): boolean {
  return entry?.side === 'us' && (entry.author === 'owner' || entry.approvedBy !== undefined);
}

export function hasNote({ sql }: Reader, taskSeq: number, note: string): boolean {
  return sql('SELECT 1 FROM entries WHERE taskSeq = ? AND note = ?').get(taskSeq, note) !== undefined;
}

/** The entry must be a message. */
export function messageAt({ sql }: Reader, entrySeq: number): Message {
  return readJson(
    sql<string>('SELECT message FROM entries WHERE seq = ?').pluck().get(entrySeq) ?? '',
  ) as Message;
}

export function insertEntry(
  tx: Transaction,
  taskSeq: number,
  at: number,
  state: TaskState | null,
  entry: NewEntry,
): number {
  const insert = tx.sql(
    'INSERT INTO entries (taskSeq, at, side, state, author, approvedBy, findings, note, message) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)',
  );
  if (entry.side === 'note')
    return Number(insert.run(taskSeq, at, 'note', state, null, null, null, entry.note, null).lastInsertRowid);
  const { side, message, author = null, approvedBy = null, findings } = entry;
  const json = entry.json ?? JSON.stringify(message);
  addUses(
    tx,
    ['message', taskSeq],
    message.parts.filter((part) => 'file' in part),
  );
  const found = findings?.length ? JSON.stringify(findings) : null;
  const seq = insert.run(taskSeq, at, side, state, author, approvedBy, found, null, json).lastInsertRowid;
  if (side === 'them' && asksForDecision(message.parts))
    tx.sql('REPLACE INTO decisionEntries (taskSeq, entrySeq) VALUES (?, ?)').run(taskSeq, seq);
  return Number(seq);
}
