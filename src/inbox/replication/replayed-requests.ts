// Remembers each held request for as long as its task exists, so that it is applied once however often it is offered.
import type { Reader, Transaction } from '../../sqlite/store.ts';

interface HeldIds {
  id: string;
  taskId: string;
}

export function wasReplayed({ sql }: Reader, { id, taskId }: HeldIds): boolean {
  const query =
    'SELECT 1 FROM replayedRequests WHERE taskSeq = (SELECT seq FROM tasks WHERE id = ?) AND id = ?';
  return sql(query).get(taskId, id) !== undefined;
}

/**
 * Must be committed before the relay is told to delete the request. Until then, the sender's later requests wait
 * behind it, so a second replay after a crash undoes none of them.
 */
export function noteReplayed(tx: Transaction, { id, taskId }: HeldIds): void {
  tx.sql('INSERT OR IGNORE INTO replayedRequests (taskSeq, id) SELECT seq, ? FROM tasks WHERE id = ?').run(
    id,
    taskId,
  );
}

export function replayedFor({ sql }: Reader, taskSeq: number): string[] {
  return sql<string>('SELECT id FROM replayedRequests WHERE taskSeq = ?').pluck().all(taskSeq);
}
