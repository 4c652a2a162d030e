import { isTerminal } from '../../a2a/model/a2a-types.ts';
import type { Undoable } from '../../contract/procedure.ts';
import { newUndoToken } from '../core/undo.ts';
import type { Answer } from './answers.ts';
import { forEachSeen, type SeenTasks } from './bulk.ts';
import { isBeingAnswered } from './pending-answers.ts';
import type { TaskRow } from './rows.ts';
import type { TaskCore } from './task-core.ts';

/** Gives one answer, with one undo, to each of the tasks that is open and that `isLeftOut` does not rule out. */
export async function answerEach(
  { store, pending }: TaskCore,
  { undoable, ...tasks }: SeenTasks & { undoable: boolean },
  answer: Answer,
  isLeftOut: (task: TaskRow) => boolean = () => false,
): Promise<Undoable> {
  const token = newUndoToken();
  const result = await forEachSeen(store, tasks, (tx, task) => {
    const isOpen = !isTerminal(task.state) && task.direction !== 'outgoing' && !isBeingAnswered(store, task);
    if (!isOpen || isLeftOut(task)) return false;
    pending.answer(tx, [task], answer, undoable, token);
    return true;
  });
  if (undoable && result.count > 1) await store.write((tx) => pending.restartWindow(tx, token));
  return { ...result, undo: undoable && result.count > 0 ? token : null };
}
