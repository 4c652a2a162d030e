// What is remembered of a thread between runs.
import type { Store } from '../core/store.ts';
import type { TaskRow } from '../tasks/rows.ts';
import type { LocalIds } from './run-input.ts';

/** Anonymous callers share a contact and may name any context, so each of their tasks is its own thread. */
function threadKey({ sql }: Store, task: TaskRow): string {
  const isAnonymous = sql(`SELECT 1 FROM contacts WHERE id = ? AND kind = 'anonymous'`).get(task.contactId);
  return isAnonymous ? task.id : `${task.contactId} ${task.contextId}`;
}

export function turnsTaken(store: Store, task: TaskRow): number {
  const turns = store.sql<number>('SELECT turns FROM responderThreads WHERE thread = ?').pluck();
  return turns.get(threadKey(store, task)) ?? 0;
}

export function countTurn(store: Store, task: TaskRow): void {
  store
    .sql('INSERT INTO responderThreads VALUES (?, 1, NULL) ON CONFLICT DO UPDATE SET turns = turns + 1')
    .run(threadKey(store, task));
}

export function resetTurns(store: Store, task: TaskRow): void {
  store.sql('UPDATE responderThreads SET turns = 0 WHERE thread = ?').run(threadKey(store, task));
}

export function forgetThread(store: Store, task: TaskRow): void {
  store.sql('DELETE FROM responderThreads WHERE thread = ?').run(threadKey(store, task));
}

export function localContextOf(store: Store, task: TaskRow): string | undefined {
  const context = store
    .sql<string | null>('SELECT localContextId FROM responderThreads WHERE thread = ?')
    .pluck();
  return context.get(threadKey(store, task)) ?? undefined;
}

/** Whoever takes it must continue it or cancel it. */
export function takeLocalTask({ sql }: Store, task: TaskRow): LocalIds['task'] {
  return sql<LocalIds['task']>(
    'DELETE FROM localTasks WHERE taskSeq = ? RETURNING id, questionId, messages',
  ).get(task.seq);
}

export function keepLocalIds(store: Store, task: TaskRow, local: LocalIds): void {
  store
    .sql('UPDATE responderThreads SET localContextId = ? WHERE thread = ?')
    .run(local.contextId ?? null, threadKey(store, task));
  if (local.task)
    store
      .sql('INSERT OR REPLACE INTO localTasks VALUES (?, ?, ?, ?)')
      .run(task.seq, local.task.id, local.task.questionId, local.task.messages);
}

/** For when an agent gets another server, to which the ids mean nothing. */
export function forgetLocalIds({ sql }: Store, agentId: string): void {
  sql('DELETE FROM localTasks WHERE (SELECT agentId FROM tasks WHERE seq = taskSeq) = ?').run(agentId);
  sql(
    `UPDATE responderThreads SET localContextId = NULL WHERE localContextId NOT NULL AND ? IN (
       (SELECT agentId FROM contacts WHERE id = substr(thread, 1, instr(thread, ' ') - 1)),
       (SELECT agentId FROM tasks WHERE id = thread))`,
  ).run(agentId);
}
