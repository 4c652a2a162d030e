// The relay told a caller that its request was taken, so the owner must hear when it could not be applied.
import { IntrayError } from '../../shared/errors.ts';
import type { HeldRequest } from '../../tunnel/held-request.ts';
import type { Transaction } from '../../sqlite/store.ts';
import type { Tenant } from '../../a2a/backend.ts';
import type { TaskCore } from '../tasks/task-core.ts';
import { taskById } from '../tasks/rows.ts';

const NAMES: Record<string, string> = {
  CancelTask: 'a cancel',
  CreateTaskPushNotificationConfig: 'a new webhook',
  DeleteTaskPushNotificationConfig: 'the deletion of a webhook',
};

export interface Dropped {
  refusal: IntrayError;
  operation: string | null;
}

/** From inside `store.write`. It goes on the sender's task, or with no such task into the refusals log. */
export function reportDropped(
  tx: Transaction,
  { store, changes, tenant }: TaskCore & { tenant: Tenant },
  { taskId, agentId, contactId, request }: HeldRequest,
  { refusal, operation }: Dropped,
): void {
  const what = NAMES[operation ?? ''] ?? 'a request';
  const note = `The relay held ${what} from the sender, and it could not be applied: ${refusal.message}`;
  const task = taskById(store, taskId);
  if (task?.contactId !== contactId) {
    const { clientAddress } = request.arrival;
    const event = {
      error: new IntrayError(refusal.code, note),
      agentId,
      contactId,
      keyId: null,
      clientAddress,
    };
    return tx.afterCommit(() => tenant.onRejected?.(event));
  }
  // A letter may be delivered twice, and a sender may repeat itself.
  if (!store.sql('SELECT 1 FROM entries WHERE taskSeq = ? AND note = ?').get(task.seq, note))
    changes.change(tx, task, { entry: { side: 'note', note }, flags: { unread: 1 } });
}
