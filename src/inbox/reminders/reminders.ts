// Stores the owner's reminders, and removes each once it is answered or has been read.
import { awaitsAnswer } from '../../contract/awaits-answer.ts';
import { DAY } from '../../shared/clock.ts';
import { IntrayError } from '../../shared/errors.ts';
import { LIMITS } from '../../shared/limits.ts';
import type { Transaction } from '../../sqlite/store.ts';
import type { Handlers } from '../core/handlers.ts';
import { forEachUndoably } from '../tasks/bulk.ts';
import type { TaskListener } from '../tasks/changes.ts';
import { reminderOf, type ReminderRow, requireTask, taskById, type TaskRow } from '../tasks/rows.ts';
import { requireSeen } from '../tasks/seen.ts';
import type { TaskCore } from '../tasks/task-core.ts';
import { readSummary } from '../tasks/views.ts';
import { type FetchAnswer, startFiring } from './firing.ts';

export function createReminders(
  core: TaskCore,
  fetchAnswer: FetchAnswer,
): { taskListener: TaskListener; handlers: Handlers<`reminders.${string}`> } {
  const { store, clock, settings, ownerEvents } = core;
  const { sql } = store;
  const job = startFiring(core, fetchAnswer);

  /** A question counts from the start of its undo window. */
  const mayHaveReminder = (task: TaskRow): boolean =>
    awaitsAnswer(task) ||
    sql(`SELECT 1 FROM pendingAnswers WHERE taskSeq = ? AND answer ->> 'kind' = 'ask'`).get(task.seq) !==
      undefined;

  function save(tx: Transaction, task: TaskRow, reminder: ReminderRow | undefined): void {
    if (reminder)
      tx.sql('REPLACE INTO reminders (taskSeq, at, isDue) VALUES (?, ?, ?)').run(
        task.seq,
        reminder.at,
        reminder.isDue,
      );
    else tx.sql('DELETE FROM reminders WHERE taskSeq = ?').run(task.seq);
    tx.afterCommit(() => {
      ownerEvents.changed('tasks', task.id);
      if (reminder) job.runBy(reminder.at);
    });
  }

  function checkTime(tasks: TaskRow[], at: number): void {
    if (at <= clock.now()) throw new IntrayError('invalid_params', 'That time has passed.', { field: 'at' });
    for (const task of tasks.filter((each) => each.direction === 'incoming' && mayHaveReminder(each))) {
      const expiresAt =
        (awaitsAnswer(task) ? task.updatedAt : clock.now()) + settings.get().unansweredDays * DAY;
      if (at >= expiresAt)
        throw new IntrayError(
          'invalid_params',
          `“${task.subject}” expires on ${new Date(expiresAt).toDateString()} if it has no answer. Choose an earlier time.`,
          { field: 'at' },
        );
    }
  }

  return {
    taskListener: {
      inTransaction(tx, { before, task }) {
        const reminder = before && reminderOf(store, task);
        if (!reminder) return;
        const isRead = reminder.isDue && before.unread && !task.unread;
        if (isRead || !mayHaveReminder(task)) save(tx, task, undefined);
      },
    },
    handlers: {
      'reminders.set'({ at, ...given }) {
        const tasks = given.ids.map((id) => requireTask(store, id));
        const [only] = tasks.length === 1 ? tasks : [];
        if (only) requireSeen(store, only, given.seen);
        if (only && at !== null && !mayHaveReminder(only))
          throw new IntrayError(
            'unsupported_operation',
            `“${only.subject}” is not waiting for an answer from them. A reminder is for a question that you asked, or a task that you sent.`,
            { hint: '`intray snooze` brings back a task that waits for you.' },
          );
        if (at !== null) checkTime(tasks, at);
        return forEachUndoably(core, given, (tx, task) => {
          const earlier = reminderOf(store, task);
          if (at === null ? !earlier : !mayHaveReminder(task)) return null;
          save(tx, task, at === null ? undefined : { at, isDue: 0 });
          return {
            taskId: task.id,
            isPossible() {
              const now = taskById(store, task.id);
              return now !== undefined && mayHaveReminder(now);
            },
            reverse: (undoTx) => save(undoTx, task, earlier),
          };
        });
      },

      'reminders.list': ({ dueOnly }) =>
        sql<TaskRow>(
          'SELECT tasks.* FROM reminders CROSS JOIN tasks ON seq = taskSeq WHERE isDue >= ? ORDER BY at, seq LIMIT ?',
        )
          .all(Number(dueOnly), LIMITS.ownerPageSize)
          .map((task) => readSummary(store, task)),
    },
  };
}
