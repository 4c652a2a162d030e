// Brings a task's webhooks up to those that another copy of this inbox had for it.
import { LIMITS } from '../../shared/limits.ts';
import type { Transaction } from '../../sqlite/store.ts';
import type { TaskRow } from '../tasks/rows.ts';
import { removeWebhook } from './registry.ts';
import { insertWebhook, type WebhookRow, webhooksEverOn } from './rows.ts';

/**
 * The version of this webhook's last change in one copy. Only the latest removals are kept, so a webhook that a full
 * list lacks counts as removed with the oldest of them.
 */
function versionOf(rows: readonly WebhookRow[], id: string): number {
  const own = rows.filter((row) => row.id === id).map(({ version }) => version);
  if (own.length > 0) return Math.max(...own);
  const removals = rows.filter(({ removed }) => removed).map(({ version }) => version);
  return removals.length < LIMITS.webhooksPerTask ? 0 : Math.min(...removals);
}

/** No delivery is made, since the other copy has told them all that it knew. */
export function recoverWebhooks(tx: Transaction, task: TaskRow, theirs: readonly WebhookRow[]): void {
  if (theirs.length === 0) return;
  const ours = webhooksEverOn(tx, task.seq);
  for (const webhook of theirs)
    if (webhook.version > versionOf(ours, webhook.id)) insertWebhook(tx, { ...webhook, taskSeq: task.seq });
  for (const webhook of ours) {
    const version = versionOf(theirs, webhook.id);
    if (!webhook.removed && version > webhook.version) removeWebhook(tx, { ...webhook, version });
  }
}
