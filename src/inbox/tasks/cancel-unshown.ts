// The relay told a caller that its task was canceled. That stands over an ending which the caller never saw.
import { CANCELED_TEXT, systemMessage } from '../../a2a/model/new-task.ts';
import { readJson } from '../../shared/json.ts';
import type { Transaction } from '../../sqlite/store.ts';
import type { Message } from '../../a2a/model/a2a-types.ts';
import { taskById } from './rows.ts';
import type { TaskCore } from './task-core.ts';
import { noteTextOf } from './text.ts';

/** Cancels the task if its ending has not been shown. Returns `deleted` if only the record of its ending was left. */
export function cancelUnshown(
  tx: Transaction,
  { endings, changes }: TaskCore,
  contactId: string,
  taskId: string,
): 'deleted' | undefined {
  if (!endings.isUnshown(tx, contactId, taskId)) return undefined;
  let task = taskById(tx, taskId);
  if (!task) {
    tx.sql(`UPDATE deletedTasks SET state = 'canceled' WHERE id = ?`).run(taskId);
    // These were kept only to tell the caller of the other ending.
    tx.sql('DELETE FROM webhooks WHERE taskSeq IS NULL AND taskId = ?').run(taskId);
    tx.sql('DELETE FROM keptAnswers WHERE taskId = ?').run(taskId);
    return 'deleted';
  }
  if (task.state === 'canceled') return undefined;
  const answer = tx
    .sql<{ seq: number; message: string }>(
      `SELECT seq, message FROM entries WHERE taskSeq = ? AND side = 'us' AND state = ?`,
    )
    .get(task.seq, task.state);
  if (answer) {
    const words = noteTextOf(readJson(answer.message) as Message);
    task = changes.withdraw(tx, task, answer.seq, `This answer was not sent:\n\n${words}`);
  }
  changes.change(tx, task, {
    to: { state: 'canceled', status: systemMessage(task, 'canceled', CANCELED_TEXT) },
    replacesEnding: true,
    entry: {
      side: 'note',
      note: `The sender canceled this task at the relay${answer ? ', before the answer got there' : ''}.`,
    },
    flags: { unread: 1 },
  });
  return undefined;
}
