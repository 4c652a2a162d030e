import { LIMITS } from '../../contract/limits.ts';
import { DAY } from '../../contract/time.ts';
import type { Core } from '../core.ts';
import { endTask } from './answers.ts';
import { inSteps } from './bulk.ts';
import type { StoredBucket, TaskRow } from './rows.ts';

const EXPIRING: readonly StoredBucket[] = ['waiting', 'asked', 'snoozed', 'requests', 'done', 'dismissed'];

/** How long a task stays in a bucket after its last message; null is for ever. */
export function daysKept({ settings }: Core, bucket: StoredBucket): number | null {
  const { unansweredDays, requestDays, retentionDays } = settings.get();
  if (bucket === 'sent') return null;
  if (bucket === 'done' || bucket === 'dismissed') return retentionDays;
  return bucket === 'requests' ? requestDays : unansweredDays;
}

/** Fails what nobody answered, and deletes what is past the owner's retention. */
export function startExpiry(core: Core): void {
  const { store, changes, lifecycle, settings } = core;
  const { sql } = store;

  function expire(task: TaskRow, days: number): void {
    if (task.bucket === 'done' || task.bucket === 'dismissed') return changes.remove(task, true);
    const cause = task.state === 'input-required' ? 'its question got no answer' : 'nobody answered it';
    endTask(
      changes,
      task,
      'failed',
      `This task expired: ${cause} for ${days} ${days === 1 ? 'day' : 'days'}. Send it again if it still matters.`,
    );
  }

  const alarm = lifecycle.alarm('expiry', async (now) => {
    let next = Infinity;
    for (const agentId of sql<string>('SELECT id FROM agents').pluck().all())
      for (const bucket of EXPIRING) {
        const days = daysKept(core, bucket);
        if (days === null) continue;
        const oldest = sql<number | null>('SELECT min(updatedAt) FROM tasks WHERE agentId = ? AND bucket = ?')
          .pluck()
          .get(agentId, bucket);
        const dueAt = (oldest ?? Infinity) + days * DAY;
        next = Math.min(next, dueAt);
        if (dueAt > now) continue;
        const cutoff = now - days * DAY;
        const due = sql<string>(
          'SELECT id FROM tasks WHERE agentId = ? AND bucket = ? AND updatedAt <= ? LIMIT 500',
        )
          .pluck()
          .all(agentId, bucket, cutoff);
        await inSteps(store, due, (task) => {
          const isStillDue = task.bucket === bucket && task.updatedAt <= cutoff;
          if (isStillDue) expire(task, days);
          return isStillDue;
        });
      }
    return next === Infinity ? null : next;
  });

  settings.onChange(() => alarm.ringBy(0));
  changes.after(({ task }) => {
    const days = daysKept(core, task.bucket);
    if (days !== null) alarm.ringBy(task.updatedAt + days * DAY);
  });

  // Strangers could otherwise fill the disk by sending and canceling, which frees their place in Requests.
  changes.within(({ before, task }) => {
    if (task.bucket !== 'dismissed' || before?.bucket === 'dismissed') return;
    const isOverQuota = sql(
      `SELECT 1 FROM taskCounts JOIN contacts ON id = contactId
       WHERE contactId = ? AND bucket = 'dismissed' AND kind = 'anonymous'
       GROUP BY contactId HAVING sum(tasks) > ? OR sum(bytes) > ?`,
    );
    while (isOverQuota.get(task.contactId, LIMITS.pendingRequests, LIMITS.pendingRequestBytes)) {
      const oldest = sql<TaskRow>(
        `SELECT * FROM tasks WHERE agentId = ? AND bucket = 'dismissed' AND +contactId = ? AND seq <> ? ORDER BY updatedAt`,
      ).get(task.agentId, task.contactId, task.seq);
      if (!oldest) return;
      sql('DELETE FROM operations WHERE taskId = ?').run(oldest.id);
      changes.remove(oldest, false);
    }
  });
}
