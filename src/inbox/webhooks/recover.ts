// Brings a task's webhooks up to those that another copy of this inbox had for it.
import type { Transaction } from '../../sqlite/store.ts';
import type { TaskRow } from '../tasks/rows.ts';
import { removeWebhook } from './registry.ts';
import { insertWebhook, type WebhookRow, webhooksEverOn } from './rows.ts';

/** Adding, replacing and deleting a webhook each raise this, so the higher is the later, whatever the clocks said. */
const versionOf = (rows: readonly WebhookRow[]): number =>
  rows.reduce((sum, { removed }) => sum + 1 + removed, 0);

/** No delivery is made, since the other copy has told them all that it knew. */
export function recoverWebhooks(tx: Transaction, task: TaskRow, recorded: readonly WebhookRow[]): void {
  if (recorded.length === 0) return;
  const own = Map.groupBy(webhooksEverOn(tx, task.seq), ({ id }) => id);
  for (const [id, theirs] of Map.groupBy(recorded, (webhook) => webhook.id)) {
    const ours = own.get(id) ?? [];
    if (versionOf(theirs) <= versionOf(ours)) continue;
    for (const webhook of ours) if (!webhook.removed) removeWebhook(tx, webhook);
    for (const webhook of theirs.slice(ours.length)) insertWebhook(tx, { ...webhook, taskSeq: task.seq });
  }
}
