// Puts labels and priorities on tasks. Neither is a change that a caller or a task listener hears of.
import type { Priority } from '../../contract/priorities.ts';
import { nameKey } from '../../shared/name-key.ts';
import type { Reader, Transaction } from '../../sqlite/store.ts';
import { RANK_OF, type TaskRow } from '../tasks/rows.ts';
import type { TaskCore } from '../tasks/task-core.ts';

export interface LabelRow {
  id: number;
  name: string;
}

type Task = Pick<TaskRow, 'seq' | 'id'>;

export function findLabel({ sql }: Reader, name: string): LabelRow | undefined {
  return sql<LabelRow>('SELECT id, name FROM labels WHERE key = ?').get(nameKey(name));
}

function announce(tx: Transaction, { ownerEvents }: TaskCore, task: Task): void {
  tx.afterCommit(() => ownerEvents.changed('tasks', task.id));
}

/** Makes the label if it is new. Returns false if the task had it already. */
export function addLabel(tx: Transaction, core: TaskCore, task: Task, name: string): boolean {
  const labelId =
    findLabel(tx, name)?.id ??
    tx.sql('INSERT INTO labels (key, name) VALUES (?, ?)').run(nameKey(name), name).lastInsertRowid;
  const { changes } = tx
    .sql(`INSERT OR IGNORE INTO taskLabels (taskSeq, labelId, agentId, bucket, priority, setBacks, updatedAt)
       SELECT seq, ?, agentId, bucket, priority, setBacks, updatedAt FROM tasks WHERE seq = ?`)
    .run(labelId, task.seq);
  if (changes > 0) announce(tx, core, task);
  return changes > 0;
}

/** Returns the label's name as it was spelled, or undefined if the task did not have it. */
export function removeLabel(tx: Transaction, core: TaskCore, task: Task, name: string): string | undefined {
  const label = findLabel(tx, name);
  if (!label) return undefined;
  if (
    tx.sql('DELETE FROM taskLabels WHERE taskSeq = ? AND labelId = ?').run(task.seq, label.id).changes === 0
  )
    return undefined;
  announce(tx, core, task);
  return label.name;
}

export function setPriority(tx: Transaction, core: TaskCore, task: Task, priority: Priority): void {
  core.changes.prioritize(tx, task, RANK_OF[priority]);
  announce(tx, core, task);
}
