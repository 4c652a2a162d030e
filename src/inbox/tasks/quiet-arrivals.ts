// What becomes of a notification in quiet hours.
import { isTerminal } from '../../a2a/model/a2a-types.ts';
import { isLocal } from '../../contract/is-local.ts';
import type { Reader } from '../../sqlite/store.ts';
import { localKindOf } from './local-rights.ts';
import { isQuarantined, taskBySeq, type TaskRow } from './rows.ts';
import type { TaskCore } from './task-core.ts';
import { readSummary } from './views.ts';

const isAskerWaiting = (store: Reader, task: TaskRow): boolean =>
  isLocal(task) && !isTerminal(task.state) && localKindOf(store, task) !== 'notice';

/**
 * Only what still needs the owner is announced at the end. A program on this computer cannot go on without an
 * answer, and its owner may well be at the desk, so its request is also shown at once, with no sound.
 */
export function announceAfterQuietHours(
  core: TaskCore,
  arrived: TaskRow,
  announce: (core: TaskCore, task: TaskRow) => void,
): void {
  const { store, quietHours, ownerEvents } = core;
  const { seq } = arrived;
  if (isAskerWaiting(store, arrived))
    ownerEvents.emit({ type: 'arrived-quietly', count: 1, latest: readSummary(store, arrived) });
  quietHours.defer(seq, () => {
    const task = taskBySeq(store, seq);
    if (!task || isQuarantined(task) || task.bucket === 'done' || task.bucket === 'snoozed') return;
    if (task.unread || isAskerWaiting(store, task)) announce(core, task);
  });
}
