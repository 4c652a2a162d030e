import type { LeftOutReason } from '../shared/left-out.ts';
import { procedure, type Undoable, undoable } from './procedure.ts';
import { bySeenIds, content, type TaskSummary } from './tasks.ts';

export interface LeftOut {
  id: string;
  /** Empty for a task that has been deleted. */
  subject: string;
  reason: LeftOutReason;
}

export const replyToManyProcedures = {
  /** Which of these tasks a reply would reach now. One that `seen` does not name is taken as it is. */
  'tasks.previewReplyToMany': procedure('owner', bySeenIds).returns<{
    tasks: (Pick<TaskSummary, 'id' | 'version' | 'subject'> & { sender: string })[];
    leftOut: LeftOut[];
  }>(),
  /** Gives one reply to each of these tasks that plain words can answer. */
  'tasks.replyToMany': procedure('owner', bySeenIds.extend({ ...content.shape, undoable })).returns<
    Undoable & { leftOut: LeftOut[] }
  >(),
};
