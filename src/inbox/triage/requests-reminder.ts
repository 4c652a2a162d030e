// A request raises no notification of its own, so once a day the owner is told how many are waiting.
import { DAY, MINUTE } from '../../shared/clock.ts';
import type { TaskListener } from '../tasks/changes.ts';
import type { TaskCore } from '../tasks/task-core.ts';

/** Lets the window open after a start, and the rest of the held mail come in. */
const DELAY_MS = MINUTE;

export function startRequestsReminder(core: TaskCore): TaskListener {
  const { store, clock, lifecycle, ownerEvents, quietHours } = core;
  let notBefore = clock.now() + DELAY_MS;

  const job = lifecycle.schedule('requests reminder', async (now) => {
    const count = store
      .sql<number>(`SELECT total(tasks) FROM taskCounts WHERE bucket = 'requests'`)
      .pluck()
      .get();
    const low = store
      .sql(`SELECT count(*) FROM tasks WHERE priority < 0 AND bucket = 'requests'`)
      .pluck()
      .get();
    if (!count || count === low) return null;
    const last = store.sql<number>('SELECT at FROM requestsReminder').pluck().get() ?? -Infinity;
    // A time in the future was stored while the clock was wrong.
    const dueAt = Math.max(last > now ? 0 : last + DAY, Math.min(notBefore, now + DELAY_MS));
    if (dueAt > now) return dueAt;
    if (quietHours.isQuiet()) {
      quietHours.defer('requests', () => job.runBy(0));
      return null;
    }
    await store.write((tx) => tx.sql('REPLACE INTO requestsReminder (id, at) VALUES (1, ?)').run(now));
    ownerEvents.emit({ type: 'requests-waiting', count });
    return now + DAY;
  });

  return {
    afterCommit({ before, task }) {
      if (task.bucket !== 'requests' || before?.bucket === 'requests') return;
      if (notBefore < clock.now()) notBefore = clock.now() + DELAY_MS;
      job.runBy(notBefore);
    },
  };
}
