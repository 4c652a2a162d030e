import { IntrayError } from '../../shared/errors.ts';
import { DAY } from '../../shared/clock.ts';
import type { TaskCore } from '../tasks/task-core.ts';
import { announceArrival } from '../tasks/announce.ts';
import { forEachInBatches } from '../tasks/bulk.ts';
import type { TaskRow } from '../tasks/rows.ts';
import type { Change, TaskListener } from '../tasks/changes.ts';
import { plannedExpiryHold } from '../core/expiry-hold.ts';

/** A snooze must end while the task can still be answered. */
export function checkSnooze({ clock, settings }: TaskCore, task: TaskRow, until: number): void {
  if (until <= clock.now())
    throw new IntrayError('invalid_params', 'That time has passed.', { field: 'until' });
  const expiresAt = Math.max(
    task.updatedAt + settings.get().unansweredDays * DAY,
    plannedExpiryHold(settings.get()),
  );
  if (until >= expiresAt)
    throw new IntrayError(
      'invalid_params',
      `"${task.subject}" expires on ${new Date(expiresAt).toDateString()}. Snooze it for less, or send an update first.`,
      { field: 'until' },
    );
}

/** Lists are in the order of `updatedAt`, so a task that wakes comes to the top. */
export function wakeChange({ clock }: TaskCore, task: TaskRow): Change {
  return { filing: 'inbox', flags: { unread: 1, updatedAt: Math.max(clock.now(), task.updatedAt) } };
}

/** Returns each snoozed task to the Inbox at its time. */
export function startUnsnoozing(core: TaskCore): TaskListener {
  const { store, changes, lifecycle } = core;
  const job = lifecycle.schedule('snooze', async (now) => {
    const due = store.sql<string>('SELECT id FROM tasks WHERE snoozedUntil <= ? LIMIT 500').pluck().all(now);
    await forEachInBatches(store, due, (tx, task) => {
      if (task.snoozedUntil === null || task.snoozedUntil > now) return false;
      changes.change(tx, task, wakeChange(core, task));
      tx.afterCommit(() => announceArrival(core, task));
      return true;
    });
    return (
      store
        .sql<number | null>('SELECT min(snoozedUntil) FROM tasks WHERE snoozedUntil NOT NULL')
        .pluck()
        .get() ?? null
    );
  });

  return {
    afterCommit({ task }) {
      if (task.snoozedUntil !== null) job.runBy(task.snoozedUntil);
    },
  };
}
