// The relay told a caller that its request was taken, so the owner must hear when it could not be applied.
import { IntrayError, withoutIds } from '../../shared/errors.ts';
import type { HeldRequest } from '../../tunnel/held-request.ts';
import type { Transaction } from '../../sqlite/store.ts';
import type { Tenant } from '../../a2a/backend.ts';
import type { TaskCore } from '../tasks/task-core.ts';
import { hasNote } from '../tasks/entries.ts';
import { taskById } from '../tasks/rows.ts';

const NAMES: Record<string, string> = {
  CancelTask: 'a cancel',
  CreateTaskPushNotificationConfig: 'a new webhook',
  DeleteTaskPushNotificationConfig: 'the deletion of a webhook',
};

/** Adds a note to the sender's task or, if there is no such task, to the log of rejected requests. */
export function reportRejected(
  tx: Transaction,
  { store, changes, tenant }: TaskCore & { tenant: Tenant },
  { taskId, agentId, contactId, request }: Omit<HeldRequest, 'body'>,
  { error, operation }: { error: IntrayError; operation: string | null },
): void {
  const what = NAMES[operation ?? ''] ?? 'a request';
  const note = `The relay held ${what} from the sender, and it could not be applied: ${withoutIds(error.messageWithoutHint)}`;
  const task = taskById(store, taskId);
  if (task?.contactId !== contactId) {
    const source = { agentId, contactId, keyId: null, clientAddress: request.arrival.clientAddress };
    return tx.afterCommit(() => tenant.onRejected?.({ error: new IntrayError(error.code, note), ...source }));
  }
  // A held request may be replayed twice, and a sender may repeat itself.
  if (!hasNote(store, task.seq, note))
    changes.change(tx, task, { entry: { side: 'note', note }, flags: { unread: 1 } });
}
