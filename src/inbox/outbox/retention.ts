import { DAY } from '../../shared/clock.ts';
import { isTerminal } from '../../a2a/model/a2a-types.ts';
import type { TaskCore } from '../tasks/task-core.ts';
import { forEachInBatches } from '../tasks/bulk.ts';
import type { TaskListener } from '../tasks/changes.ts';
import { expiryHeldUntil } from '../core/expiry-hold.ts';

/** Must match the condition of the partial index tasksSentAndFinished exactly, or SQLite will not use it. */
const FINISHED = `direction = 'outgoing' AND +state IN ('completed', 'failed', 'canceled', 'rejected')`;

/** Counts the sent tasks that a shorter retention would delete at once. */
export function countPastRetention({ store, clock, settings }: TaskCore, days: number | null): number {
  if (days === null || days >= (settings.get().retentionDays ?? Infinity)) return 0;
  const count = store.sql<number>(`SELECT count(*) FROM tasks WHERE ${FINISHED} AND updatedAt <= ?`).pluck();
  return count.get(clock.now() - days * DAY) ?? 0;
}

/** Deletes finished sent tasks that are past the owner's retention. Open ones stay. */
export function startRetention({ store, settings, lifecycle, steadyClock, changes }: TaskCore): TaskListener {
  const keptMs = (): number => (settings.get().retentionDays ?? Infinity) * DAY;

  const job = lifecycle.schedule(
    'retention of sent tasks',
    async (now) => {
      // A reply that came while the owner was out of office waits for them to read it.
      const heldUntil = expiryHeldUntil(settings.get());
      const isHeld = heldUntil > now;
      const erasable = isHeld ? `${FINISHED} AND NOT unread` : FINISHED;
      const oldest = store
        .sql<number | null>(`SELECT min(updatedAt) FROM tasks WHERE ${erasable}`)
        .pluck()
        .get();
      const dueAt = (oldest ?? Infinity) + keptMs();
      const next = Math.min(dueAt, isHeld ? heldUntil : Infinity);
      if (dueAt > now) return next === Infinity ? null : next;
      const due = store
        .sql<string>(`SELECT id FROM tasks WHERE ${erasable} AND updatedAt <= ? LIMIT 500`)
        .pluck();
      await forEachInBatches(store, due.all(now - keptMs()), (tx, task) => {
        const isStillDue = task.updatedAt + keptMs() <= now;
        if (isStillDue) changes.remove(tx, task, false);
        return isStillDue;
      });
      return now;
    },
    steadyClock,
  );

  settings.onChange(() => job.runBy(0));

  return {
    afterCommit({ task }) {
      if (task.direction === 'outgoing' && isTerminal(task.state)) job.runBy(task.updatedAt + keptMs());
    },
  };
}
