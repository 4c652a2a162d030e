// Stores and supersedes a task's deliveries, in the transaction that changes the task.
import { randomUUID } from 'node:crypto';
import { IntrayError } from '../../shared/errors.ts';
import { isTerminalOrInterrupted } from '../../a2a/model/a2a-types.ts';
import type { TaskCore } from '../tasks/task-core.ts';
import type { Reader, Transaction } from '../../sqlite/store.ts';
import { deletedSnapshot } from '../tasks/deleted.ts';
import { isFromStranger, isQuarantined, type TaskRow } from '../tasks/rows.ts';
import { type DeliveryRow, type WebhookRow, webhooksForTask } from './rows.ts';
import type { Scheduler } from './scheduler.ts';
import type { TaskListener } from '../tasks/changes.ts';
import { readTrustedAs } from '../tasks/strangers.ts';

/** Until the owner approves or trusts them, a stranger cannot make this machine call an address of their choice. */
function awaitsApproval(store: Reader, task: TaskRow): boolean {
  return isQuarantined(task) && readTrustedAs(store, task) === null && isFromStranger(store, task);
}

/** Withdraws the webhook's undelivered deliveries, and returns how many there were. */
export function supersede(tx: Transaction, webhook: WebhookRow): number {
  return tx
    .sql(
      `UPDATE deliveries SET state = 'superseded', nextAttemptAt = NULL WHERE webhookSeq = ? AND +state IN ('pending', 'dead')`,
    )
    .run(webhook.seq).changes;
}

/** Throws unless the delivery still matches its task's current state, so that a resend is never out of date. */
export function requireCurrent(
  store: Reader,
  delivery: DeliveryRow,
  webhook: WebhookRow,
  task: TaskRow | undefined,
): void {
  const conflict = (reason: string): IntrayError =>
    new IntrayError('conflict', `Delivery ${delivery.id} cannot be sent again: ${reason}.`);
  if (webhook.removed) throw conflict('its webhook was deleted or replaced');
  if (task && awaitsApproval(store, task)) throw conflict('its task has not been approved');
  const hasMovedOn = task && (task.state !== delivery.taskState || task.messages !== delivery.taskMessages);
  if (hasMovedOn || delivery.state === 'superseded') throw conflict('its task has moved on since');
}

/** Stores a delivery of the task as it is now, if its state calls for one and none exists yet. */
export type EnqueueDelivery = (tx: Transaction, task: TaskRow, webhook: WebhookRow) => void;

export function createEnqueuer(
  { store, clock, ownerEvents }: TaskCore,
  scheduler: Scheduler,
): { enqueue: EnqueueDelivery; taskListener: TaskListener } {
  function enqueue(tx: Transaction, task: TaskRow, webhook: WebhookRow, hasNewOffer = false): void {
    if (!(hasNewOffer || isTerminalOrInterrupted(task.state)) || awaitsApproval(store, task)) return;
    const { changes: added, lastInsertRowid } = tx
      .sql(
        `INSERT INTO deliveries (id, webhookSeq, taskState, taskMessages, state, createdAt, nextAttemptAt)
       SELECT :id, :webhook, :state, :messages, 'pending', :now, :now WHERE :hasNewOffer OR NOT EXISTS (
         SELECT 1 FROM deliveries
         WHERE webhookSeq = :webhook AND taskState = :state AND taskMessages = :messages AND state <> 'superseded')`,
      )
      .run({
        id: randomUUID(),
        webhook: webhook.seq,
        state: task.state,
        messages: task.messages,
        now: clock.now(),
        hasNewOffer: Number(hasNewOffer),
      });
    if (added === 0) return;
    tx.afterCommit(() => {
      scheduler.start(Number(lastInsertRowid));
      ownerEvents.changed('deliveries', task.id);
    });
  }

  const taskListener: TaskListener = {
    inTransaction(tx, { before, task, visibleToCaller, hasNewOffer, isRecovered }) {
      if (!before || (!visibleToCaller && isQuarantined(before) === isQuarantined(task))) return;
      for (const webhook of webhooksForTask(store, task.seq)) {
        const isOutdated =
          (isTerminalOrInterrupted(before.state) || isTerminalOrInterrupted(task.state)) &&
          (visibleToCaller || awaitsApproval(store, task));
        if (isOutdated && supersede(tx, webhook) > 0)
          tx.afterCommit(() => ownerEvents.changed('deliveries', task.id));
        if (!isRecovered) enqueue(tx, task, webhook, hasNewOffer);
      }
    },
    // The task's content is deleted, but a pending delivery still tells the caller how the task ended.
    beforeRemoval(tx, task) {
      const webhooks = webhooksForTask(store, task.seq);
      for (const { seq } of webhooks) {
        tx.sql(`DELETE FROM deliveries WHERE webhookSeq = ? AND state <> 'pending'`).run(seq);
        tx.sql(
          `UPDATE webhooks SET taskSeq = NULL, farewell = :payload
         WHERE seq = :seq AND EXISTS (SELECT 1 FROM deliveries WHERE webhookSeq = :seq)`,
        ).run({ seq, payload: deletedSnapshot(store, task).json });
      }
      if (webhooks.length > 0) tx.afterCommit(() => ownerEvents.changed('deliveries', task.id));
    },
  };

  return { enqueue, taskListener };
}
