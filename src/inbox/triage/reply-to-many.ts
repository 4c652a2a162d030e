import { isTerminal } from '../../a2a/model/a2a-types.ts';
import { isLocal } from '../../contract/is-local.ts';
import type { LeftOut } from '../../contract/reply-to-many.ts';
import type { Seen } from '../../contract/tasks.ts';
import type { LeftOutReason } from '../../shared/left-out.ts';
import type { Handlers } from '../core/handlers.ts';
import { newUndoToken } from '../core/undo.ts';
import { type Answer, partsOf } from '../tasks/answers.ts';
import { forEachInBatches } from '../tasks/bulk.ts';
import { openDecision } from '../tasks/decisions.ts';
import { isBeingAnswered } from '../tasks/pending-answers.ts';
import { isQuarantined, taskById, type TaskRow, wasFlagged } from '../tasks/rows.ts';
import { isAsSeen } from '../tasks/seen.ts';
import type { TaskCore } from '../tasks/task-core.ts';

export function replyToManyHandlers({ store, pending }: TaskCore): Handlers<'tasks.replyToMany'> {
  function whyLeftOut(task: TaskRow, seen: Seen | undefined): LeftOutReason | undefined {
    if (task.direction === 'outgoing') return 'sent';
    if (isTerminal(task.state) || isBeingAnswered(store, task)) return 'finished';
    if (isLocal(task)) return 'local';
    if (isQuarantined(task)) return 'request';
    if (openDecision(store, task)) return 'decision';
    if (task.flagged && wasFlagged(store, task)) return 'flagged';
    return isAsSeen(task, seen) ? undefined : 'changed';
  }

  return {
    async 'tasks.replyToMany'({ ids, seen, undoable, ...content }) {
      const answer: Answer = { ...content, kind: 'reply', author: 'owner' };
      partsOf(answer);
      const token = newUndoToken();
      const leftOut: LeftOut[] = [];
      const unreached = new Set(ids.map((id) => id.toLowerCase()));
      // An id that the owner saw belongs to a deleted task. Any other that is unknown is a mistake, and fails the call.
      const present = [...unreached].filter((id) => seen?.[id] === undefined || taskById(store, id));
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
