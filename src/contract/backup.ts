import { z } from 'zod';
import { byId, procedure } from './procedure.ts';

/** An absolute path on this machine. */
const path = z.string().min(1);

export const backupProcedures = {
  /** Reports `progress` events as it goes. */
  'backup.write': procedure(
    'owner',
    z.object({ path, passphrase: z.string().min(1), overwrite: z.boolean().default(false) }),
  ).returns<{ path: string; bytes: number }>(),
  /** `id` is any task of the thread. */
  'export.thread': procedure('owner', byId).returns<{ markdown: string }>(),
  /** Every task as A2A JSON Lines. */
  'export.all': procedure('owner', z.object({ path, overwrite: z.boolean().default(false) })).returns<{
    path: string;
    tasks: number;
  }>(),
};
