import { LIMITS } from '../../shared/limits.ts';
import { isTerminal } from '../../a2a/model/a2a-types.ts';
import { newUndoToken } from '../core/undo.ts';
import type { Reader, Transaction } from '../../sqlite/store.ts';
import type { Core } from '../core/core.ts';
import { type Answer, checkAnswer, sendAnswer } from './answers.ts';
import type { Changes } from './changes.ts';
import { isQuarantined, requireTask, taskBySeq, type TaskRow } from './rows.ts';
import { restoreComposerText } from './composer-text.ts';

/** Sends answers, at once or after an undo window during which they wait in the database. */
export interface PendingAnswers {
  /** Returns the undo token, or null if it was sent at once. Pass `token` to add tasks to an earlier call's. */
  answer(
    tx: Transaction,
    tasks: readonly TaskRow[],
    answer: Answer,
    undoable: boolean,
    token?: string,
  ): string | null;
  /** Sends every pending answer now. */
  sendAll(): Promise<unknown>;
}

/** `seen` is the task as it stood when the answer was given. */
interface StoredAnswer extends Answer {
  seen: { messages: number; isQuarantined: boolean };
}

export function isBeingAnswered({ sql }: Reader, task: TaskRow): boolean {
  return sql('SELECT 1 FROM pendingAnswers WHERE taskSeq = ?').get(task.seq) !== undefined;
}

export function createPendingAnswers(
  { store, clock, lifecycle, undo }: Core,
  changes: Changes,
): PendingAnswers {
  const { sql } = store;

  function takeStored(tx: Transaction, task: TaskRow): StoredAnswer | undefined {
    const json = tx
      .sql<string>('DELETE FROM pendingAnswers WHERE taskSeq = ? RETURNING answer')
      .pluck()
      .get(task.seq);
    return json === undefined ? undefined : (JSON.parse(json) as StoredAnswer);
  }

  /** Puts the owner's text back in the composer. An agent's draft is still there as a draft. */
  function giveBack(tx: Transaction, task: TaskRow, answer: Answer | undefined): TaskRow {
    if (answer?.isTyped) restoreComposerText(tx, task.id, answer);
    return changes.change(tx, task, {});
  }

  function offerUndo(token: string, taskId: string, seq: number): void {
    undo.add(token, {
      taskId,
      isPossible: () =>
        sql('SELECT 1 FROM pendingAnswers WHERE taskSeq = ? AND token = ?').get(seq, token) !== undefined,
      reverse(tx) {
        const task = requireTask(store, taskId);
        giveBack(tx, task, takeStored(tx, task));
      },
    });
  }

  /** Sends the task's pending answer now, if it has one. */
  function release(tx: Transaction, task: TaskRow): TaskRow {
    const stored = takeStored(tx, task);
    if (!stored) return task;
    const { seen, ...answer } = stored;
    if (isTerminal(task.state)) return giveBack(tx, task, answer);
    // The answer neither approves nor marks as read what happened after it was given.
    const hasNews = task.messages > seen.messages;
    const sent = sendAnswer(tx, changes, task, answer, seen.isQuarantined && !hasNews);
    return hasNews ? changes.change(tx, sent, { flags: { unread: task.unread } }) : sent;
  }

  async function releaseDue(now: number): Promise<number | null> {
    // An answer that is due later than the undo window allows was stored before the clock was set back.
    const due = sql<number>(
      'SELECT taskSeq FROM pendingAnswers WHERE sendsAt NOT BETWEEN ? AND ? LIMIT 50',
    ).pluck();
    const window = [now + 1, now + 2 * LIMITS.undoMs];
    while (due.get(...window) !== undefined)
      await store.write((tx) => {
        for (const task of due.all(...window).flatMap((seq) => taskBySeq(store, seq) ?? []))
          release(tx, task);
      });
    return sql<number | null>('SELECT min(sendsAt) FROM pendingAnswers').pluck().get() ?? null;
  }

  const job = lifecycle.schedule('pending answers', releaseDue);
  // Answers that a crash left pending can still be undone.
  for (const row of sql<{ token: string; id: string; seq: number }>(
    'SELECT token, id, seq FROM pendingAnswers CROSS JOIN tasks ON seq = taskSeq ORDER BY sendsAt',
  ).all())
    offerUndo(row.token, row.id, row.seq);

  return {
    answer(tx, tasks, answer, undoable, token = newUndoToken()) {
      const sendsAt = clock.now() + LIMITS.undoMs;
      for (const task of tasks.map((each) => release(tx, each))) {
        if (!undoable) {
          sendAnswer(tx, changes, task, answer);
          continue;
        }
        checkAnswer(task, answer);
        const seen = { messages: task.messages, isQuarantined: isQuarantined(task) };
        tx.sql('INSERT INTO pendingAnswers (taskSeq, token, sendsAt, answer) VALUES (?, ?, ?, ?)').run(
          task.seq,
          token,
          sendsAt,
          JSON.stringify({ ...answer, seen } satisfies StoredAnswer),
        );
        changes.change(tx, task, { flags: { unread: 0 } });
        tx.afterCommit(() => offerUndo(token, task.id, task.seq));
      }
      if (!undoable) return null;
      tx.afterCommit(() => job.runBy(sendsAt));
      return token;
    },
    sendAll: () => releaseDue(clock.now() + LIMITS.undoMs),
  };
}
