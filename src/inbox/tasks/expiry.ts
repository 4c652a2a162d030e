import type { DayLimitEffect, DayLimits } from '../../contract/settings.ts';
import { LIMITS } from '../../shared/limits.ts';
import { DAY } from '../../shared/clock.ts';
import type { Transaction } from '../../sqlite/store.ts';
import type { TaskCore } from './task-core.ts';
import { endTask } from './answers.ts';
import { forEachInBatches } from './bulk.ts';
import type { StoredBucket, TaskRow } from './rows.ts';
import { IN_BUCKET_BY_TIME } from './set-backs.ts';
import type { TaskListener } from './changes.ts';
import { expiryHeldUntil } from '../core/expiry-hold.ts';

const EXPIRING: readonly StoredBucket[] = ['waiting', 'asked', 'snoozed', 'requests', 'done', 'dismissed'];
/** The buckets in which a task waits for the owner. */
const AWAITING_OWNER: readonly StoredBucket[] = ['waiting', 'snoozed', 'requests'];
const IN_BUCKET = `${IN_BUCKET_BY_TIME} AND direction <> 'outgoing'`;

const isDone = (bucket: StoredBucket): boolean => bucket === 'done' || bucket === 'dismissed';

/** How long a task stays in a bucket after its last message; null is for ever. */
function daysKept(
  { unansweredDays, requestDays, retentionDays }: DayLimits,
  bucket: StoredBucket,
): number | null {
  if (isDone(bucket)) return retentionDays;
  return bucket === 'requests' ? requestDays : unansweredDays;
}

/** Counts the incoming tasks that are past these limits, where a limit is lower than the present one. */
export function countExpiring({ store, clock, settings }: TaskCore, limits: DayLimits): DayLimitEffect {
  const effect = { failed: 0, erased: 0 };
  // No sent task is in these buckets, so the index alone can answer.
  const count = store
    .sql<number>(`SELECT count(*) FROM tasks WHERE ${IN_BUCKET_BY_TIME} AND updatedAt <= :cutoff`)
    .pluck();
  for (const agentId of store.sql<string>('SELECT id FROM agents').pluck().all())
    for (const bucket of EXPIRING) {
      const days = daysKept(limits, bucket);
      if (days === null || days >= (daysKept(settings.get(), bucket) ?? Infinity)) continue;
      const fate = isDone(bucket) ? 'erased' : 'failed';
      effect[fate] += count.get({ agentId, bucket, cutoff: clock.now() - days * DAY }) ?? 0;
    }
  return effect;
}

/** Fails what nobody answered, and deletes what is past the owner's retention. */
export function startExpiry(core: TaskCore): TaskListener {
  const { store, changes, gate, settings } = core;
  const { sql } = store;

  function expire(tx: Transaction, task: TaskRow, days: number): void {
    if (isDone(task.bucket)) return changes.remove(tx, task, true);
    const cause = task.state === 'input-required' ? 'its question got no answer' : 'nobody answered it';
    endTask(
      tx,
      changes,
      task,
      'failed',
      `This task expired: ${cause} for ${days} ${days === 1 ? 'day' : 'days'}. Send it again if it still matters.`,
    );
  }

  const heldUntil = (bucket: StoredBucket): number =>
    AWAITING_OWNER.includes(bucket) ? expiryHeldUntil(settings.get()) : -Infinity;

  const job = gate.scheduleExpiry('expiry', async (now) => {
    let next = Infinity;
    for (const agentId of sql<string>('SELECT id FROM agents').pluck().all())
      for (const bucket of EXPIRING) {
        const days = daysKept(settings.get(), bucket);
        if (days === null) continue;
        const oldest = sql<number | null>(`SELECT min(updatedAt) FROM tasks WHERE ${IN_BUCKET}`)
          .pluck()
          .get({ agentId, bucket });
        const dueAt = Math.max((oldest ?? Infinity) + days * DAY, heldUntil(bucket));
        next = Math.min(next, dueAt);
        if (dueAt > now) continue;
        const cutoff = now - days * DAY;
        const due = sql<string>(`SELECT id FROM tasks WHERE ${IN_BUCKET} AND updatedAt <= :cutoff LIMIT 500`)
          .pluck()
          .all({ agentId, bucket, cutoff });
        await forEachInBatches(store, due, (tx, task) => {
          const isStillDue = task.bucket === bucket && task.updatedAt <= cutoff && heldUntil(bucket) <= now;
          if (isStillDue) expire(tx, task, days);
          return isStillDue;
        });
      }
    return next === Infinity ? null : next;
  });

  settings.onChange(() => job.runBy(0));

  return {
    // Strangers could otherwise fill the disk by sending and canceling, which frees their quota in Requests.
    inTransaction(tx, { before, task }) {
      if (task.bucket !== 'dismissed' || before?.bucket === 'dismissed') return;
      const isOverQuota = sql(
        `SELECT 1 FROM taskCounts JOIN contacts ON id = contactId
       WHERE contactId = ? AND bucket = 'dismissed' AND kind = 'anonymous'
       GROUP BY contactId HAVING sum(tasks) > ? OR sum(bytes) > ?`,
      );
      while (isOverQuota.get(task.contactId, LIMITS.pendingRequests, LIMITS.pendingRequestBytes)) {
        // A task that the owner once answered is kept: only a follow-up put it back in Requests.
        const oldest = sql<TaskRow>(
          `SELECT * FROM tasks WHERE agentId = ? AND bucket = 'dismissed' AND +contactId = ? AND seq <> ?
           AND NOT EXISTS (SELECT 1 FROM entries WHERE taskSeq = tasks.seq AND side = 'us' AND state IS NOT 'rejected')
         ORDER BY setBacks, updatedAt`,
        ).get(task.agentId, task.contactId, task.seq);
        if (!oldest) return;
        tx.sql('DELETE FROM operations WHERE taskId = ?').run(oldest.id);
        changes.remove(tx, oldest, false);
      }
    },
    afterCommit({ task }) {
      const days = task.direction !== 'outgoing' ? daysKept(settings.get(), task.bucket) : null;
      if (days !== null) job.runBy(task.updatedAt + days * DAY);
    },
  };
}
