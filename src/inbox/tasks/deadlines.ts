// What several features need of a caller's deadline. decisions/deadlines.ts stores and watches it.
import { isTerminal } from '../../a2a/model/a2a-types.ts';
import { MISSED_DEADLINE } from '../../a2a/model/deadline.ts';
import type { Reader, Transaction } from '../../sqlite/store.ts';
import { endTask } from './answers.ts';
import type { TaskRow } from './rows.ts';
import type { TaskCore } from './task-core.ts';

export function hasDeadlineBy({ sql }: Reader, task: TaskRow, time: number): boolean {
  return sql('SELECT 1 FROM deadlines WHERE taskSeq = ? AND at <= ?').get(task.seq, time) !== undefined;
}

export function failAtDeadline(tx: Transaction, { pending, changes }: TaskCore, before: TaskRow): void {
  // An answer in its undo window was given in time.
  const task = pending.sendNow(tx, before);
  if (!isTerminal(task.state))
    endTask(tx, changes, task, 'failed', MISSED_DEADLINE, 'The deadline passed with no decision in time.');
}
