import { IntrayError } from '../../shared/errors.ts';
import { LIMITS } from '../../shared/limits.ts';
import { readJson } from '../../shared/json.ts';
import { isTerminal } from '../../a2a/model/a2a-types.ts';
import { ANSWER_NOUNS } from '../../contract/answer-nouns.ts';
import { newUndoToken } from '../core/undo.ts';
import type { Reader, Transaction } from '../../sqlite/store.ts';
import type { Core } from '../core/core.ts';
import { type Answer, checkAnswer, filePartsOf, sendAnswer } from './answers.ts';
import { refuseIfAsksToConnect } from './introductions.ts';
import type { Changes, TaskListener } from './changes.ts';
import { isQuarantined, requireTask, taskBySeq, type TaskRow } from './rows.ts';
import { setAllowance } from './turns.ts';
import { readSummary } from './views.ts';
import { restoreComposerText } from './composer-text.ts';
import type { Files } from '../files/file-store.ts';
import { checkLocalAnswer } from './local-rights.ts';

type SendFollowUp = (tx: Transaction, task: TaskRow, answer: Answer) => TaskRow;

/** Sends answers, at once or after an undo window during which they wait in the database. */
export interface PendingAnswers {
  /**
   * Returns the undo token, or null if it was sent at once. Pass `token` to add tasks to an earlier call's.
   * A typed answer came from the last task's composer.
   */
  answer(
    tx: Transaction,
    tasks: readonly TaskRow[],
    answer: Answer,
    undoable: boolean,
    token?: string,
  ): string | null;
  /** Gives all the answers of this token a whole undo window from now, so that a bulk action is undone as one. */
  restartWindow(tx: Transaction, token: string): void;
  /** Sets how a decision's answer or a local agent's follow-up is sent in an outgoing task, which only the outbox knows. */
  onFollowUp(send: SendFollowUp): void;
  /** Sends the task's pending answer now, if it has one. */
  sendNow(tx: Transaction, task: TaskRow): TaskRow;
  /** Sends every pending answer now. */
  sendAll(): Promise<unknown>;
  /** Holds an answer back when its sender writes again or its task ends. It changes the task, so it must be listed last. */
  taskListener: TaskListener;
}

/** `seen` is the task as it stood when the answer was given. */
interface StoredAnswer extends Answer {
  seen: { messages: number; isQuarantined: boolean };
  /** It came in a backup, and may have been taken back since that was made. */
  isRestored?: boolean;
}

export function isBeingAnswered({ sql }: Reader, task: TaskRow): boolean {
  return sql('SELECT 1 FROM pendingAnswers WHERE taskSeq = ?').get(task.seq) !== undefined;
}

export function requireNoPendingAnswer(store: Reader, task: TaskRow): void {
  if (isBeingAnswered(store, task))
    throw new IntrayError('conflict', 'An answer to this task is already on its way.');
}

export function createPendingAnswers(
  { store, clock, lifecycle, undo, ownerEvents }: Core,
  files: Files,
  changes: Changes,
): PendingAnswers {
  const { sql } = store;
  let sendFollowUp: SendFollowUp;

  const send: typeof sendAnswer = (tx, to, task, answer, options) => {
    if (answer.turns) setAllowance(tx, task, answer.turns);
    return task.direction === 'outgoing' && (answer.decided || answer.isFollowUp)
      ? sendFollowUp(tx, task, answer)
      : sendAnswer(tx, to, task, answer, options);
  };

  function takeStored(tx: Transaction, task: TaskRow): StoredAnswer | undefined {
    const json = tx
      .sql<string>('DELETE FROM pendingAnswers WHERE taskSeq = ? RETURNING answer')
      .pluck()
      .get(task.seq);
    if (json === undefined) return undefined;
    files.keep(tx, ['pending', task.seq], []);
    return readJson(json) as StoredAnswer;
  }

  /** Puts the owner's text back in the composer. An agent's draft is still there as a draft. */
  function giveBack(tx: Transaction, task: TaskRow, answer: Answer | undefined, note?: string): TaskRow {
    if (answer?.isTyped) restoreComposerText(tx, { files, ownerEvents }, task.id, answer);
    return changes.change(tx, task, {
      entry: note === undefined ? undefined : { side: 'note', note },
      flags: { version: task.version + 1 },
    });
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

  /** `cause` is the task that changed, which is this one or another of its thread. */
  function hold(tx: Transaction, task: TaskRow, answer: Answer, cause: TaskRow): TaskRow {
    const why = isTerminal(cause.state) ? 'the task ended first' : 'the sender wrote again first';
    const held = giveBack(
      tx,
      task,
      answer,
      `Your ${ANSWER_NOUNS[answer.kind]} was not sent, because ${why}.`,
    );
    if (task.seq === cause.seq) {
      const event = { type: 'answer-held', kind: answer.kind, task: readSummary(store, held) } as const;
      tx.afterCommit(() => ownerEvents.emit(event));
    }
    return held;
  }

  /** A follow-up holds an answer for all the tasks of the thread that it was given to. */
  function holdInThread(tx: Transaction, cause: TaskRow): void {
    const own = sql<{ token: string; sendsAt: number }>(
      'SELECT token, sendsAt FROM pendingAnswers WHERE taskSeq = ?',
    ).get(cause.seq);
    if (!own) return;
    const tasks = isTerminal(cause.state)
      ? [cause]
      : sql<TaskRow>(
          `SELECT tasks.* FROM pendingAnswers CROSS JOIN tasks ON seq = taskSeq
           WHERE token = ? AND contactId = ? AND contextId = ?`,
        ).all(own.token, cause.contactId, cause.contextId);
    for (const task of tasks) {
      const answer = takeStored(tx, task);
      if (answer) hold(tx, task, answer, cause);
    }
    // An undo that crosses the hold has nothing left to do, but must not say that it came too late.
    const step = { taskId: cause.id, isPossible: () => clock.now() < own.sendsAt, reverse() {} };
    tx.afterCommit(() => undo.add(own.token, step));
  }

  function sendNow(tx: Transaction, task: TaskRow): TaskRow {
    const stored = takeStored(tx, task);
    if (!stored) return task;
    const { seen, isRestored, ...answer } = stored;
    if (isRestored) {
      const note = `Your ${ANSWER_NOUNS[answer.kind]} could still be undone when the backup was made, so the restored inbox did not send it.`;
      return giveBack(tx, task, answer, note);
    }
    // Release 0.1.0 left an answer pending whatever happened to its task.
    if (isTerminal(task.state) || (task.unread && task.messages > seen.messages))
      return hold(tx, task, answer, task);
    // The version rose when the answer was given. A move to Requests since then is not approved by it.
    return send(tx, changes, task, answer, {
      mayApprove: seen.isQuarantined,
      flags: { version: task.version },
    });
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
          sendNow(tx, task);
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
      for (const task of tasks.map((each) => sendNow(tx, each))) {
        checkLocalAnswer(store, task, answer);
        // The asker takes any answer but Accept for a refusal, however friendly its words.
        if (answer.kind !== 'decline') refuseIfAsksToConnect(store, task);
        if (!undoable) {
          send(tx, changes, task, answer);
          continue;
        }
        checkAnswer(task, answer);
        files.keep(tx, ['pending', task.seq], filePartsOf(answer.files));
        const seen = { messages: task.messages, isQuarantined: isQuarantined(task) };
        tx.sql('INSERT INTO pendingAnswers (taskSeq, token, sendsAt, answer) VALUES (?, ?, ?, ?)').run(
          task.seq,
          token,
          sendsAt,
          JSON.stringify({
            ...answer,
            isTyped: answer.isTyped && task.seq === tasks.at(-1)?.seq,
            seen,
          } satisfies StoredAnswer),
        );
        changes.change(tx, task, { flags: { unread: 0, version: task.version + 1 } });
        tx.afterCommit(() => offerUndo(token, task.id, task.seq));
      }
      if (!undoable) return null;
      tx.afterCommit(() => job.runBy(sendsAt));
      return token;
    },
    restartWindow(tx, token) {
      tx.sql('UPDATE pendingAnswers SET sendsAt = ? WHERE token = ?').run(clock.now() + LIMITS.undoMs, token);
    },
    sendNow,
    onFollowUp: (given) => void (sendFollowUp = given),
    taskListener: {
      inTransaction(tx, { before, task, entry }) {
        if (before && (entry?.side === 'them' || isTerminal(task.state))) holdInThread(tx, task);
      },
    },
    sendAll: () => releaseDue(clock.now() + LIMITS.undoMs),
  };
}
