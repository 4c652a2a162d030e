import { z } from 'zod';
import { procedure, type Undoable } from './procedure.ts';
import { bySeenIds, type TaskSummary } from './tasks.ts';

export const reminderProcedures = {
  /** Reminds the owner at that time, unless the other side has answered by then. `at: null` removes the reminder. */
  'reminders.set': procedure(
    'owner',
    bySeenIds.extend({ at: z.int().min(0).max(8.64e15).nullable() }),
  ).returns<Undoable>(),
  /** The tasks that have a reminder, the earliest first. */
  'reminders.list': procedure('owner', z.object({ dueOnly: z.boolean().default(false) })).returns<
    TaskSummary[]
  >(),
};
