import { SECOND } from '../../shared/clock.ts';
import type { TaskCore } from './task-core.ts';
import { isQuarantined, taskBySeq, type TaskRow } from './rows.ts';
import { summaryOf } from './views.ts';
import type { TaskListener } from './changes.ts';

const FLAGGED = 'A message that screening has flagged';

/** Asks for a notification about this task, unless it is in Requests by the time that one goes out. */
export function announceArrival({ store, ownerEvents }: TaskCore, { seq }: TaskRow): void {
  ownerEvents.arrived(() => {
    const task = taskBySeq(store, seq);
    if (!task || isQuarantined(task)) return null;
    // No local agent will see to flagged mail, so the owner must hear of it, but not in its sender's words.
    return { ...summaryOf(store, task), ...(task.flagged && { subject: FLAGGED, preview: FLAGGED }) };
  });
}

/** Tells the owner's window of each change to a task, and frees what a deleted one held. */
export function announceChanges(core: TaskCore): TaskListener {
  const { clock, ownerEvents, reclaimer } = core;

  return {
    afterCommit({ task, entry }) {
      ownerEvents.changed('tasks', task.id);
      // The outbox announces its own, since not every word of progress is worth a notification.
      if (entry?.side === 'them' && !isQuarantined(task) && task.direction === 'incoming')
        announceArrival(core, task);
    },
    beforeRemoval(tx, { id }) {
      tx.afterCommit(() => {
        ownerEvents.changed('tasks', id);
        // Not at once, so that a run of deletions shares one pass.
        reclaimer.runBy(clock.now() + SECOND / 2);
      });
    },
  };
}
