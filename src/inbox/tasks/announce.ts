import { isTerminal } from '../../a2a/model/a2a-types.ts';
import { isLocal } from '../../contract/is-local.ts';
import type { TaskSummary } from '../../contract/tasks.ts';
import { SECOND } from '../../shared/clock.ts';
import type { Reader } from '../../sqlite/store.ts';
import type { TaskCore } from './task-core.ts';
import { isQuarantined, RANK_OF, reminderOf, taskBySeq, type TaskRow } from './rows.ts';
import { readSummary } from './views.ts';
import { isAwaitingRules } from './arrival.ts';
import type { TaskListener } from './changes.ts';
import { localKindOf } from './local-rights.ts';

const FLAGGED = 'A message that screening has flagged';
/** Lets the desktop begin to listen after a start. */
const START_DELAY_MS = 5 * SECOND;

const isAskerWaiting = (store: Reader, task: TaskRow): boolean =>
  isLocal(task) && !isTerminal(task.state) && localKindOf(store, task) !== 'notice';

/** Only what still needs the owner is announced when the quiet hours end. */
function deferNotification(core: TaskCore, seq: number): void {
  const { store, quietHours } = core;
  const isDeferred = quietHours.defer(seq, () => {
    store.writeLater((tx) => tx.sql('DELETE FROM deferredNotifications WHERE taskSeq = ?').run(seq));
    const task = taskBySeq(store, seq);
    if (!task || isQuarantined(task) || task.bucket === 'done' || task.bucket === 'snoozed') return;
    if (task.unread || isAskerWaiting(store, task)) notify(core, task);
  });
  if (isDeferred)
    store.writeLater((tx) =>
      tx.sql('INSERT OR IGNORE INTO deferredNotifications SELECT seq FROM tasks WHERE seq = ?').run(seq),
    );
}

/** Takes up the notifications that were deferred when Intray last stopped. */
function resumeDeferred(core: TaskCore): void {
  const { store, clock, lifecycle } = core;
  const seqs = store.sql<number>('SELECT taskSeq FROM deferredNotifications ORDER BY taskSeq').pluck().all();
  if (seqs.length > 0)
    lifecycle.onStop(clock.after(START_DELAY_MS, () => seqs.forEach((seq) => deferNotification(core, seq))));
}

/**
 * A program on this computer cannot go on without an answer, and its owner may well be at the desk, so its request
 * is also shown at once, with no sound.
 */
function announceAfterQuietHours(core: TaskCore, arrived: TaskRow): void {
  const { store, ownerEvents } = core;
  if (isAskerWaiting(store, arrived))
    ownerEvents.emit({ type: 'arrived-quietly', count: 1, latest: readSummary(store, arrived) });
  deferNotification(core, arrived.seq);
}

/** The owner asked for a reminder, whatever the priority. */
const isMuted = (store: Reader, task: TaskRow): boolean =>
  task.priority === RANK_OF.low && !reminderOf(store, task)?.isDue;

/** A task as a notification or a ping may show it, or null if it deserves none now. */
export function summaryToAnnounce({ store }: TaskCore, seq: number): TaskSummary | null {
  const task = taskBySeq(store, seq);
  if (!task || isQuarantined(task) || isMuted(store, task)) return null;
  // No local agent handles flagged mail, so the owner is notified, but the sender's text is left out.
  const summary = readSummary(store, task);
  return { ...summary, ...(summary.hasFindings && { subject: FLAGGED, preview: FLAGGED }) };
}

function notify(core: TaskCore, task: TaskRow): void {
  if (isMuted(core.store, task)) return;
  const { seq } = task;
  if (core.quietHours.isQuiet()) announceAfterQuietHours(core, task);
  else core.ownerEvents.arrived(() => summaryToAnnounce(core, seq), task.priority === RANK_OF.high);
}

/** Asks for a notification and a ping, unless the task's priority is low, or it is in Requests by the time that they go out. */
export function announceArrival(core: TaskCore, task: TaskRow): void {
  if (isMuted(core.store, task)) return;
  core.ownerEvents.noteArrival({ seq: task.seq, isUrgent: task.priority === RANK_OF.high || isLocal(task) });
  notify(core, task);
}

/** Tells the owner's window of each change to a task, and frees the disk space of a deleted one. */
export function announceChanges(core: TaskCore): TaskListener {
  const { store, clock, ownerEvents, reclaimer } = core;
  resumeDeferred(core);

  return {
    afterCommit({ before, task, entry, isRecovered, awaitsRules }) {
      ownerEvents.changed('tasks', task.id);
      if (isRecovered || awaitsRules) return;
      // The outbox announces outgoing tasks itself, since not every progress update is worth a notification.
      if (entry?.side !== 'them' || isQuarantined(task) || task.direction === 'outgoing') return;
      if (!before || !isAwaitingRules(store, task)) announceArrival(core, task);
    },
    beforeRemoval(tx, { id }) {
      tx.afterCommit(() => {
        ownerEvents.changed('tasks', id);
        // The delay lets a run of deletions share one pass.
        reclaimer.runBy(clock.now() + SECOND / 2);
      });
    },
  };
}
