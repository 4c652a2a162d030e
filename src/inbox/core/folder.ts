// The data folder on disk.
import { mkdtempSync, readdirSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf, IntrayError } from '../../shared/errors.ts';
import { makePrivateFolder } from '../../shared/private-folder.ts';
import { tryLock } from '../../sqlite/file-lock.ts';

export const DATABASE_FILE = 'inbox.db';

/** Makes the data folder private to the user and locks it. Returns the function that unlocks it. */
export function lockFolder(home: string): () => void {
  let unlock;
  try {
    makePrivateFolder(home);
    unlock = tryLock(join(home, 'lock'));
  } catch (error) {
    throw new IntrayError(
      'unavailable',
      `The data folder ${home} cannot be written to (${messageOf(error)}). Fix its permissions.`,
      { hint: 'Or set INTRAY_HOME to another folder.' },
    );
  }
  if (unlock) return unlock;
  throw new IntrayError('conflict', `Intray is already running on ${home}. Stop that one first.`, {
    startupFailure: 'locked',
    hint: 'Quit the app or stop `intray serve`, or set INTRAY_HOME to another folder.',
  });
}

/** Moves the inbox's files, if there are any, into a new folder beside them, and returns it. The caller must hold the lock. */
export function moveInboxInto(home: string, folderPrefix: string): string | null {
  const names = readdirSync(home).filter((name) => name.startsWith(DATABASE_FILE));
  if (names.length === 0) return null;
  const aside = mkdtempSync(join(home, folderPrefix));
  for (const name of names) renameSync(join(home, name), join(aside, name));
  return aside;
}

/** Sets a damaged inbox aside, and returns where it is. The next start makes an empty inbox. */
export function setInboxAside(home: string): string {
  const unlock = lockFolder(home);
  try {
    return moveInboxInto(home, 'damaged-') ?? home;
  } finally {
    unlock();
  }
}
