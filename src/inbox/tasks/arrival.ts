// What intake, responders and notifications need to know of the owner's rules, which act on a new task first.
import type { Reader, Transaction } from '../../sqlite/store.ts';
import type { MessageEntry } from './entries.ts';
import type { TaskRow } from './rows.ts';

export interface ArrivalRules {
  anyAreOn(): boolean;
  /** Returns the task as the rules left it. */
  run(tx: Transaction, task: TaskRow, first: MessageEntry): TaskRow;
  /** For a task that the relay held. Its rules run once all held mail is in. */
  queue(tx: Transaction, task: TaskRow): void;
}

export function isAwaitingRules({ sql }: Reader, task: TaskRow): boolean {
  return sql('SELECT 1 FROM awaitingRules WHERE taskSeq = ?').get(task.seq) !== undefined;
}

export function isWithoutResponder({ sql }: Reader, task: TaskRow): boolean {
  return sql('SELECT 1 FROM withoutResponder WHERE taskSeq = ?').get(task.seq) !== undefined;
}
