// What becomes of the mail to a contact as their connection changes.
import { isTerminal } from '../../a2a/model/a2a-types.ts';
import type { Transaction } from '../../sqlite/store.ts';
import type { OutgoingTasks } from '../tasks/outgoing.ts';
import type { TaskRow } from '../tasks/rows.ts';
import type { TaskCore } from '../tasks/task-core.ts';
import type { Outbox } from './outbox.ts';
import { adoptKey } from './poll-schedule.ts';
import { forgetRemote } from './remotes.ts';
import { NO_PROBLEM, remoteById, updateSent } from './rows.ts';
import { connectionOf } from '../directory/connections.ts';

/** What an introduction needs of the outbox. */
export interface ConnectedMail {
  /** Stores the owner's key there, and lets the mail go that waited for one. */
  setKey(tx: Transaction, contactId: string, key: string): void;
  /** Has the waiting mail look at its introduction again. */
  recheck(tx: Transaction, contactId: string): void;
  /** Cancels what was never sent, and forgets the address and its key. */
  end(tx: Transaction, remoteId: string): void;
  /** Cancels the open tasks at an address that can never be connected again, and so is not told. */
  abandon(tx: Transaction, remoteId: string): void;
}

export function createConnectedMail(core: TaskCore, outbox: Outbox, tasks: OutgoingTasks): ConnectedMail {
  const { clock } = core;

  function recheck(tx: Transaction, contactId: string): void {
    const due = tx.sql<number>(
      `UPDATE sentTasks SET nextAttemptAt = max(notBefore, ?), problem = NULL
       WHERE remoteId = (SELECT remoteId FROM connections WHERE contactId = ?) AND state = 'queued' RETURNING taskSeq`,
    );
    for (const seq of due.pluck().all(clock.now(), contactId)) outbox.rowChanged(tx, seq);
  }

  /** Mail that was turned back may be weeks old, so it goes only when the owner says so. */
  function explainStuck(tx: Transaction, remoteId: string): void {
    const stuck = tx.sql<number>(
      `UPDATE sentTasks SET problem = 'You were not connected when this was tried. You are now, so you can try again.'
       WHERE remoteId = ? AND state = 'stuck' AND remoteTaskId IS NULL AND (needsKey OR NOT isTried) RETURNING taskSeq`,
    );
    if (stuck.all(remoteId).length > 0) tx.afterCommit(() => core.ownerEvents.changed('tasks'));
  }

  return {
    recheck,
    abandon(tx, remoteId) {
      const open = tx.sql<TaskRow>(
        `SELECT tasks.* FROM sentTasks CROSS JOIN tasks ON seq = taskSeq
         WHERE remoteId = ? AND (sentTasks.state <> 'settled' OR nextAttemptAt NOT NULL)`,
      );
      for (const task of open.all(remoteId)) {
        if (!isTerminal(task.state)) tasks.cancel(tx, task, 'owner');
        updateSent(tx, task.seq, { ...NO_PROBLEM, state: 'settled', nextAttemptAt: null, cancelWanted: 0 });
        outbox.interrupt(tx, task.seq);
      }
    },
    setKey(tx, contactId, key) {
      const connection = connectionOf(tx, contactId);
      if (connection) {
        explainStuck(tx, connection.remoteId);
        adoptKey(tx, core, remoteById(tx, connection.remoteId), key);
      }
      recheck(tx, contactId);
    },
    end(tx, remoteId) {
      const remote = remoteById(tx, remoteId);
      const unsent = tx.sql<TaskRow>(
        `SELECT tasks.* FROM sentTasks CROSS JOIN tasks ON seq = taskSeq
         WHERE remoteId = ? AND sentTasks.state <> 'settled' AND remoteTaskId IS NULL`,
      );
      for (const task of unsent.all(remote.id)) if (!isTerminal(task.state)) tasks.cancel(tx, task, 'owner');
      forgetRemote(tx, core, outbox, remote);
    },
  };
}
