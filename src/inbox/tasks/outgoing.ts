import type { Content } from '../../contract/tasks.ts';
import type { Transaction } from '../../sqlite/store.ts';
import type { TaskRow } from './rows.ts';

/** What the outbox does for other features. Each throws if the task is an incoming one. */
export interface OutgoingTasks {
  checkFollowUp(task: TaskRow, content: Content): void;
  /** `author` is `owner`, or a local agent's name. */
  cancel(tx: Transaction, task: TaskRow, author: string): TaskRow;
}
