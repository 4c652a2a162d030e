// What is stored about a thread between runs: how many it has had (`turns` in SQL), and an A2A server's ids for it.
import type { Reader, Transaction } from '../../sqlite/store.ts';
import { isFromStranger, type TaskRow } from '../tasks/rows.ts';
import type { LocalIds } from './run-input.ts';

/** Anonymous callers share a contact and may name any context, so each of their tasks is its own thread. */
function threadKey(store: Reader, task: TaskRow): string {
  return isFromStranger(store, task) ? task.id : `${task.contactId} ${task.contextId}`;
}

export function threadRunCount(store: Reader, task: TaskRow): number {
  const count = store.sql<number>('SELECT turns FROM responderThreads WHERE thread = ?').pluck();
  return count.get(threadKey(store, task)) ?? 0;
}

export function countThreadRun(tx: Transaction, task: TaskRow): void {
  tx.sql(
    'INSERT INTO responderThreads (thread, turns) VALUES (?, 1) ON CONFLICT DO UPDATE SET turns = turns + 1',
  ).run(threadKey(tx, task));
}

export function resetThreadRuns(tx: Transaction, task: TaskRow): void {
  tx.sql('UPDATE responderThreads SET turns = 0 WHERE thread = ?').run(threadKey(tx, task));
}

export function deleteThreadState(tx: Transaction, task: TaskRow): void {
  tx.sql('DELETE FROM responderThreads WHERE thread = ?').run(threadKey(tx, task));
}

export function readLocalContextId(store: Reader, task: TaskRow): string | undefined {
  const context = store
    .sql<string | null>('SELECT localContextId FROM responderThreads WHERE thread = ?')
    .pluck();
  return context.get(threadKey(store, task)) ?? undefined;
}

/**
 * A run has the context to itself, and saves it again once it knows that no approval waits there. Many servers
 * would otherwise take the sender's next message for that approval.
 */
export function takeLocalContextId(tx: Transaction, task: TaskRow): string | undefined {
  const contextId = readLocalContextId(tx, task);
  saveLocalIds(tx, task, {});
  return contextId;
}

/** Deletes and returns the A2A server's open task. The caller must continue or cancel it. */
export function takeLocalTask(tx: Transaction, task: TaskRow): LocalIds['task'] {
  return tx
    .sql<LocalIds['task']>('DELETE FROM localTasks WHERE taskSeq = ? RETURNING id, questionId, messages')
    .get(task.seq);
}

export function saveLocalIds(tx: Transaction, task: TaskRow, local: LocalIds): void {
  tx.sql('UPDATE responderThreads SET localContextId = ? WHERE thread = ?').run(
    local.contextId ?? null,
    threadKey(tx, task),
  );
  if (local.task)
    tx.sql('INSERT OR REPLACE INTO localTasks (taskSeq, id, questionId, messages) VALUES (?, ?, ?, ?)').run(
      task.seq,
      local.task.id,
      local.task.questionId,
      local.task.messages,
    );
}

/** Called when an agent's responder changes to another server, which does not know the old ids. */
export function deleteLocalIds(tx: Transaction, agentId: string): void {
  tx.sql('DELETE FROM localTasks WHERE (SELECT agentId FROM tasks WHERE seq = taskSeq) = ?').run(agentId);
  tx.sql(
    `UPDATE responderThreads SET localContextId = NULL WHERE localContextId NOT NULL AND ? IN (
       (SELECT agentId FROM contacts WHERE id = substr(thread, 1, instr(thread, ' ') - 1)),
       (SELECT agentId FROM tasks WHERE id = thread))`,
  ).run(agentId);
}
