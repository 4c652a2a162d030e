// What becomes of the mail to a contact as their connection changes.
import { isTerminal } from '../../a2a/model/a2a-types.ts';
import type { Transaction } from '../../sqlite/store.ts';
import type { OutgoingTasks } from '../tasks/outgoing.ts';
import type { TaskRow } from '../tasks/rows.ts';
import type { TaskCore } from '../tasks/task-core.ts';
import type { Outbox } from './outbox.ts';
import { adoptKey } from './poll-schedule.ts';
import { forgetRemote } from './remotes.ts';
import { remoteById } from './rows.ts';
import { connectionOf } from '../directory/connections.ts';

/** What an introduction needs of the outbox. */
export interface ConnectedMail {
  /** Stores the owner's key there, and lets the mail go that waited for one. */
  setKey(tx: Transaction, contactId: string, key: string): void;
  /** Has the waiting mail look at its introduction again. */
  recheck(tx: Transaction, contactId: string): void;
  /** Cancels what was never sent, and forgets the address and its key. */
  end(tx: Transaction, remoteId: string): void;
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

  return {
    recheck,
    setKey(tx, contactId, key) {
      const connection = connectionOf(tx, contactId);
      if (connection) adoptKey(tx, core, remoteById(tx, connection.remoteId), key);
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
