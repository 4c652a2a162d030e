import { LIMITS } from '../../shared/limits.ts';
import type { Clock } from '../../shared/clock.ts';
import { isTerminal } from '../../a2a/model/a2a-types.ts';
import { newId } from '../core/ids.ts';
import type { Store, Transaction } from '../../sqlite/store.ts';
import type { Lifecycle } from '../core/lifecycle.ts';
import { type Answer, checkAnswer, sendAnswer } from './answers.ts';
import type { Changes } from './changes.ts';
import { isQuarantined, taskBySeq, type TaskRow } from './rows.ts';
import { keepTyped } from './composer-text.ts';

/** Answers, with or without an undo window, from inside `store.write`. */
export interface PendingAnswers {
  /** Returns the undo token, or null if it was sent at once. Pass `token` to add tasks to an earlier call's. */
  answer(
    tx: Transaction,
    tasks: readonly TaskRow[],
    answer: Answer,
    undoable: boolean,
    token?: string,
  ): string | null;
  /** Returns the ids of the tasks whose answer had not yet gone. */
  takeBack(tx: Transaction, token: string): string[];
  /** Ends every undo window. Not for use inside `store.write`. */
  sendAll(): Promise<unknown>;
}

/** With the task as it stood when the answer was given. */
interface StoredAnswer extends Answer {
  seen: { messages: number; isQuarantined: boolean };
}

interface PendingRow {
  taskSeq: number;
  answer: string;
}

export function isBeingAnswered({ sql }: Store, task: TaskRow): boolean {
  return sql('SELECT 1 FROM pendingAnswers WHERE taskSeq = ?').get(task.seq) !== undefined;
}

export function createPendingAnswers(
  store: Store,
  clock: Clock,
  lifecycle: Lifecycle,
  changes: Changes,
): PendingAnswers {
  const { sql } = store;

  /** Gives the owner their words back, in the composer. An agent's draft is still there as a draft. */
  function giveBack(tx: Transaction, task: TaskRow, { isTyped, kind, text }: Answer): TaskRow {
    if (isTyped) keepTyped(tx, task.id, { kind, text });
    return changes.change(tx, task, {});
  }

  /** Sends the task's pending answer now, if it has one. */
  function release(tx: Transaction, task: TaskRow): TaskRow {
    const json = tx
      .sql<string>('DELETE FROM pendingAnswers WHERE taskSeq = ? RETURNING answer')
      .pluck()
      .get(task.seq);
    if (json === undefined) return task;
    const { seen, ...answer } = JSON.parse(json) as StoredAnswer;
    if (isTerminal(task.state)) return giveBack(tx, task, answer);
    // The answer neither approves nor marks as read what happened after it was given.
    const hasNews = task.messages > seen.messages;
    const sent = sendAnswer(tx, changes, task, answer, seen.isQuarantined && !hasNews);
    return hasNews ? changes.change(tx, sent, { flags: { unread: task.unread } }) : sent;
  }

  async function releaseDue(now: number): Promise<number | null> {
    const nextAt = (): number | null =>
      sql<number | null>('SELECT min(sendsAt) FROM pendingAnswers').pluck().get() ?? null;
    // One that lies further ahead than the window was stored before the clock was set back.
    const due = sql<number>(
      'SELECT taskSeq FROM pendingAnswers WHERE sendsAt NOT BETWEEN ? AND ? LIMIT 50',
    ).pluck();
    const window = [now + 1, now + 2 * LIMITS.undoMs];
    while (due.get(...window) !== undefined)
      await store.write((tx) => {
        for (const task of due.all(...window).flatMap((seq) => taskBySeq(store, seq) ?? []))
          release(tx, task);
      });
    return nextAt();
  }

  const job = lifecycle.schedule('pending answers', releaseDue);

  return {
    answer(tx, tasks, answer, undoable, token = newId('send')) {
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
      }
      if (!undoable) return null;
      tx.afterCommit(() => job.runBy(sendsAt));
      return token;
    },
    sendAll: () => releaseDue(clock.now() + LIMITS.undoMs),
    takeBack: (tx, token) =>
      tx
        .sql<PendingRow>('DELETE FROM pendingAnswers WHERE token = ? RETURNING taskSeq, answer')
        .all(token)
        .flatMap(({ taskSeq, answer }) => {
          const task = taskBySeq(store, taskSeq);
          return task ? giveBack(tx, task, JSON.parse(answer) as Answer).id : [];
        }),
  };
}
