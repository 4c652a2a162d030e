// The rule that an action applies only to the version of a task that the owner saw.
import { IntrayError } from '../../shared/errors.ts';
import type { Seen } from '../../contract/tasks.ts';
import { isTerminal } from '../../a2a/model/a2a-types.ts';
import type { Reader } from '../../sqlite/store.ts';
import { isBeingAnswered } from './pending-answers.ts';
import type { TaskRow } from './rows.ts';

export function isAsSeen(task: TaskRow, seen: Seen | undefined): boolean {
  return seen === undefined || seen[task.id] === task.version;
}

function whatHappened(store: Reader, task: TaskRow): string {
  if (task.state === 'canceled') return 'was canceled';
  if (task.state === 'rejected') return 'has already been declined';
  if (task.state === 'completed' || isBeingAnswered(store, task)) return 'has already been answered';
  if (isTerminal(task.state)) return 'has ended';
  return task.unread ? 'has a message that you have not read' : 'has changed since you saw it';
}

/** Refuses a stale action, and so a repeated one too, since the first raised the version. Call it in the transaction. */
export function requireSeen(store: Reader, task: TaskRow, seen: Seen | undefined): void {
  if (!isAsSeen(task, seen))
    throw new IntrayError('conflict', `“${task.subject}” ${whatHappened(store, task)}, so nothing was done.`);
}
