import { SECOND } from '../../contract/time.ts';
import type { Core } from '../core.ts';
import { isQuarantined, taskBySeq, type TaskRow } from './rows.ts';
import { summaryOf } from './views.ts';

/** Asks for a notification about this task, unless it is in Requests by the time that one goes out. */
export function announceArrival({ store, notices }: Core, { seq }: TaskRow): void {
  notices.arrived(() => {
    const task = taskBySeq(store, seq);
    return task && !isQuarantined(task) ? summaryOf(store, task) : null;
  });
}

/** Tells the owner's window of each change to a task, and frees what a deleted one held. */
export function announceChanges(core: Core): void {
  const { store, clock, changes, notices, reclaimer } = core;
  changes.after(({ task, entry }) => {
    notices.changed('tasks', task.id);
    if (entry?.side === 'them' && !isQuarantined(task)) announceArrival(core, task);
  });
  changes.beforeRemoval(({ id }) =>
    store.afterCommit(() => {
      notices.changed('tasks', id);
      // Not at once, so that a run of deletions shares one pass.
      reclaimer.ringBy(clock.now() + SECOND / 2);
    }),
  );
}
