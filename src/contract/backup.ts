import { z } from 'zod';
import { byId, procedure } from './procedure.ts';

/** An absolute path on this machine. */
const path = z.string().min(1);

/** The last task and entry that have been written, by their places in the database. */
const cursor = z.object({ task: z.int(), entry: z.int() });

export const backupProcedures = {
  /** Reports `progress` events as it goes. */
  'backup.write': procedure(
    'owner',
    z.object({ path, passphrase: z.string().min(1), overwrite: z.boolean().default(false) }),
  ).returns<{ path: string; bytes: number }>(),
  /** One page of a thread's Markdown. `id` is any task of the thread, and `cursor` the previous page's `next`. */
  'export.thread': procedure('owner', byId.extend({ cursor: cursor.optional() })).returns<{
    markdown: string;
    next: z.infer<typeof cursor> | null;
  }>(),
  /** Every task as A2A JSON Lines. */
  'export.all': procedure('owner', z.object({ path, overwrite: z.boolean().default(false) })).returns<{
    path: string;
    tasks: number;
  }>(),
};
