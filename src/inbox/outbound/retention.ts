import { DAY } from '../../contract/time.ts';
import { isFinished } from '../../contract/wire.ts';
import type { Core } from '../core.ts';
import { inSteps } from '../tasks/bulk.ts';

/** Word for word the condition of the index tasksSentAndFinished. */
const FINISHED = `+bucket = 'sent' AND +state IN ('completed', 'failed', 'canceled', 'rejected')`;

/** Deletes finished sent tasks that are past the owner's retention. Open ones stay. */
export function startRetention({ store, settings, lifecycle, changes }: Core): void {
  const keptMs = (): number => (settings.get().retentionDays ?? Infinity) * DAY;

  const alarm = lifecycle.alarm('retention of sent tasks', async (now) => {
    const oldest = store
      .sql<number | null>(`SELECT min(updatedAt) FROM tasks WHERE ${FINISHED}`)
      .pluck()
      .get();
    const dueAt = (oldest ?? Infinity) + keptMs();
    if (dueAt > now) return dueAt === Infinity ? null : dueAt;
    const due = store
      .sql<string>(`SELECT id FROM tasks WHERE ${FINISHED} AND updatedAt <= ? LIMIT 500`)
      .pluck();
    await inSteps(store, due.all(now - keptMs()), (task) => {
      const isStillDue = task.updatedAt + keptMs() <= now;
      if (isStillDue) changes.remove(task, false);
      return isStillDue;
    });
    return now;
  });

  settings.onChange(() => alarm.ringBy(0));
  changes.after(({ task }) => {
    if (task.bucket === 'sent' && isFinished(task.state)) alarm.ringBy(task.updatedAt + keptMs());
  });
}
