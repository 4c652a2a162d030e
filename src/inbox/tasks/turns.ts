// Counts the messages that local agents send without review, under the owner's allowance or the `send` grant.
import { TURN_LIMITS } from '../../contract/conversations.ts';
import { IntrayError } from '../../shared/errors.ts';
import type { Reader, Transaction } from '../../sqlite/store.ts';
import { contactById } from '../directory/contacts.ts';
import type { TaskListener } from './changes.ts';
import { lastSpeaker, readThread, type TaskRow, wasFlagged } from './rows.ts';
import { isFromOwner } from './entries.ts';

const IS_ROW = 'contactId = ? AND contextId = ?';
/** A flagged message may steer an agent for as long as its task is among these. */
const LATEST_TASKS = 21;

/** An agent that loops may begin a new thread each time, so outgoing messages are counted by address. */
const countedIn = (task: TaskRow): [string, string] => [
  task.contactId,
  task.direction === 'outgoing' ? '' : task.contextId,
];

/** The turns left in the task's thread. Null if the owner gave no allowance, and then the grant or responder decides. */
export function allowanceOf({ sql }: Reader, { contactId, contextId }: TaskRow): number | null {
  return (
    sql<number | null>(`SELECT allowed FROM turns WHERE ${IS_ROW}`).pluck().get(contactId, contextId) ?? null
  );
}

export function hasUsedGrantTurns({ sql }: Reader, task: TaskRow): boolean {
  const count =
    sql<number>(`SELECT unattended FROM turns WHERE ${IS_ROW}`)
      .pluck()
      .get(...countedIn(task)) ?? 0;
  return count >= (task.direction === 'outgoing' ? TURN_LIMITS.toAddress : TURN_LIMITS.inThread);
}

export function wasThreadFlagged(store: Reader, task: TaskRow): boolean {
  return readThread(store, task, LATEST_TASKS).some((each) => wasFlagged(store, each));
}

export function checkAllowance(store: Reader, task: TaskRow, turns: number | undefined): void {
  if (turns && (contactById(store, task.contactId).kind === 'anonymous' || wasThreadFlagged(store, task)))
    throw new IntrayError(
      'forbidden',
      'You review every message to an anonymous caller or in a thread that was flagged, so no turns can be allowed.',
      { field: 'turns' },
    );
}

export function setAllowance(tx: Transaction, { contactId, contextId }: TaskRow, turns: number): void {
  tx.sql(
    `INSERT INTO turns (contactId, contextId, allowed) VALUES (?, ?, ?)
     ON CONFLICT DO UPDATE SET allowed = excluded.allowed`,
  ).run(contactId, contextId, turns);
}

/** Returns false if the thread has no turn to spend. */
export function spendAllowance(tx: Transaction, { contactId, contextId }: TaskRow): boolean {
  const spend = tx.sql(`UPDATE turns SET allowed = allowed - 1 WHERE ${IS_ROW} AND allowed > 0`);
  return spend.run(contactId, contextId).changes > 0;
}

/** Call this before an MCP host's message is added without review. */
export function countTurn(tx: Transaction, task: TaskRow): void {
  // A run of updates and the reply after it answer one message, and so make one turn of a loop.
  if (spendAllowance(tx, task) || (task.direction === 'incoming' && lastSpeaker(tx, task) === 'us')) return;
  tx.sql(
    `INSERT INTO turns (contactId, contextId, unattended) VALUES (?, ?, 1)
     ON CONFLICT DO UPDATE SET unattended = unattended + 1`,
  ).run(...countedIn(task));
}

/** The owner has written or approved a message, so the grant's count starts again and a spent allowance is forgotten. */
export function restartTurns(tx: Transaction, task: TaskRow): void {
  tx.sql(`UPDATE turns SET unattended = 0 WHERE ${IS_ROW}`).run(...countedIn(task));
  tx.sql(`DELETE FROM turns WHERE ${IS_ROW} AND NOT coalesce(allowed, 0)`).run(
    task.contactId,
    task.contextId,
  );
}

export const turnCounting: TaskListener = {
  inTransaction(tx, { task, entry, isRecovered }) {
    if (isFromOwner(entry) && !isRecovered) restartTurns(tx, task);
    if (entry?.side === 'them' && entry.findings?.length && allowanceOf(tx, task)) setAllowance(tx, task, 0);
  },
  beforeRemoval(tx, task) {
    const row = [task.contactId, task.contextId];
    if (tx.sql(`SELECT 1 FROM turns WHERE ${IS_ROW}`).get(...row) && readThread(tx, task, 2).length === 1)
      tx.sql(`DELETE FROM turns WHERE ${IS_ROW}`).run(...row);
  },
};
