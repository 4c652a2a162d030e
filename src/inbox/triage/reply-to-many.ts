import { isTerminal } from '../../a2a/model/a2a-types.ts';
import type { Output } from '../../contract/api.ts';
import { isLocal } from '../../contract/is-local.ts';
import type { LeftOut } from '../../contract/reply-to-many.ts';
import type { Seen } from '../../contract/tasks.ts';
import type { LeftOutReason } from '../../shared/left-out.ts';
import type { Handlers } from '../core/handlers.ts';
import { newUndoToken } from '../core/undo.ts';
import { contactById } from '../directory/contacts.ts';
import { type Answer, partsOf } from '../tasks/answers.ts';
import { forEachInBatches } from '../tasks/bulk.ts';
import { openDecision } from '../tasks/decisions.ts';
import { isBeingAnswered } from '../tasks/pending-answers.ts';
import { isQuarantined, requireTask, taskById, type TaskRow, wasFlagged } from '../tasks/rows.ts';
import { isAsSeen } from '../tasks/seen.ts';
import type { TaskCore } from '../tasks/task-core.ts';

export function replyToManyHandlers({
  store,
  pending,
}: TaskCore): Handlers<'tasks.replyToMany' | 'tasks.previewReplyToMany'> {
  function whyLeftOut(task: TaskRow, seen: Seen | undefined): LeftOutReason | undefined {
    if (task.direction === 'outgoing') return 'sent';
    if (isTerminal(task.state) || isBeingAnswered(store, task)) return 'finished';
    if (isLocal(task)) return 'local';
    if (isQuarantined(task)) return 'request';
    if (openDecision(store, task)) return 'decision';
    if (task.flagged && wasFlagged(store, task)) return 'flagged';
    return isAsSeen(task, seen) ? undefined : 'changed';
  }

  /** An unknown id that the owner did not see is a mistake, and fails the call. */
  const isDeleted = (id: string, seen: Seen | undefined): boolean =>
    seen?.[id] !== undefined && !taskById(store, id);

  return {
    'tasks.previewReplyToMany'({ ids, seen }) {
      const preview: Output<'tasks.previewReplyToMany'> = { tasks: [], leftOut: [] };
      for (const id of new Set(ids.map((each) => each.toLowerCase()))) {
        if (isDeleted(id, seen)) {
          preview.leftOut.push({ id, subject: '', reason: 'deleted' });
          continue;
        }
        const task = requireTask(store, id);
        const { version, subject } = task;
        const reason = whyLeftOut(task, { [id]: seen?.[id] ?? version });
        if (reason) preview.leftOut.push({ id, subject, reason });
        else preview.tasks.push({ id, version, subject, sender: contactById(store, task.contactId).name });
      }
      return preview;
    },

    async 'tasks.replyToMany'({ ids, seen, undoable, ...content }) {
      const answer: Answer = { ...content, kind: 'reply', author: 'owner' };
      partsOf(answer);
      const token = newUndoToken();
      const leftOut: LeftOut[] = [];
      const unreached = new Set(ids.map((id) => id.toLowerCase()));
      const present = [...unreached].filter((id) => !isDeleted(id, seen));
      const count = await forEachInBatches(store, present, (tx, task) => {
        unreached.delete(task.id);
        const reason = whyLeftOut(task, seen);
        if (reason) leftOut.push({ id: task.id, subject: task.subject, reason });
        else pending.answer(tx, [task], answer, undoable, token);
        return !reason;
      });
      for (const id of unreached) leftOut.push({ id, subject: '', reason: 'deleted' });
      const undo = undoable && count > 0 ? token : null;
      if (undo) await store.write((tx) => pending.restartWindow(tx, undo));
      return { count, undo, leftOut };
    },
  };
}
