import { renameSync } from 'node:fs';
import { join } from 'node:path';
import { IntrayError } from '../shared/errors.ts';
import { explainFileFault } from '../shared/file-faults.ts';
import { existingInboxAt, takeOver } from '../inbox/backup/existing-inbox.ts';
import { checkHeader } from '../inbox/backup/header.ts';
import { runJob, type JobOptions } from '../inbox/backup/job.ts';
import { unpackNotes } from '../inbox/backup/notes.ts';
import { cleanPassphrase } from '../inbox/backup/passphrase.ts';
import { withCopyPath } from '../inbox/backup/workspace.ts';
import { DATABASE_FILE, lockFolder, moveInboxInto } from '../inbox/core/folder.ts';
import { inspectDatabase } from '../inbox/core/database.ts';

export interface RestoreOptions extends JobOptions {
  home: string;
  path: string;
  /** A function is called only once it is clear that the restore may go ahead. */
  passphrase: string | (() => Promise<string>);
  replace: boolean;
}

export interface Restored {
  /** The folder that now holds the inbox which was there before. */
  replaced: string | null;
}

function checkFormat(copyPath: string, backupPath: string): void {
  let startupFailure;
  try {
    if (inspectDatabase(copyPath) > 0) return;
  } catch (error) {
    if (!(error instanceof IntrayError)) throw error;
    ({ startupFailure } = error.details);
  }
  const cause =
    startupFailure === 'newer'
      ? 'was made by a newer Intray. Update Intray, and then restore it'
      : 'does not hold a sound Intray inbox';
  throw new IntrayError('invalid_params', `${backupPath} ${cause}.`, { field: 'path' });
}

/** Call it while no service runs on `home`. The inbox there is not touched until the whole backup has proved sound. */
export async function restoreInbox(options: RestoreOptions): Promise<Restored> {
  const { home, path: backupPath, passphrase: given } = options;
  const inboxPath = join(home, DATABASE_FILE);
  const unlock = lockFolder(home);
  try {
    await checkHeader(backupPath);
    const incumbent = existingInboxAt(inboxPath);
    if (incumbent.isInUse && !options.replace)
      throw new IntrayError('conflict', `${home} already holds an inbox, which a restore would replace.`, {
        hint: 'Add --replace to set it aside and restore in its place, or set INTRAY_HOME to another folder.',
      });
    const passphrase = cleanPassphrase(typeof given === 'string' ? given : await given());

    return await withCopyPath(home, async (copyPath) => {
      await runJob({ kind: 'restore', backupPath, inboxPath: copyPath, passphrase }, options);
      checkFormat(copyPath, backupPath);
      unpackNotes(home, copyPath);
      takeOver(copyPath, incumbent, Date.now());
      const replaced = moveInboxInto(home, 'replaced-');
      renameSync(copyPath, inboxPath);
      return { replaced };
    });
  } catch (error) {
    throw explainFileFault(error, `${backupPath} could not be restored`);
  } finally {
    unlock();
  }
}
