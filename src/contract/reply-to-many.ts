import { z } from 'zod';
import type { LeftOutReason } from '../shared/left-out.ts';
import { procedure, type Undoable } from './procedure.ts';
import { bySeenIds, content } from './tasks.ts';

export interface LeftOut {
  id: string;
  /** Empty for a task that has been deleted. */
  subject: string;
  reason: LeftOutReason;
}

export const replyToManyProcedures = {
  /** Gives one reply to each of these tasks that plain words can answer. */
  'tasks.replyToMany': procedure(
    'owner',
    bySeenIds.extend({ ...content.shape, undoable: z.boolean().default(false) }),
  ).returns<Undoable & { leftOut: LeftOut[] }>(),
};
