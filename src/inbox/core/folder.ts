import { chmodSync, mkdirSync, mkdtempSync, readdirSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { messageOf, IntrayError } from '../../shared/errors.ts';

export const DATABASE_FILE = 'inbox.db';

/**
 * Makes the data folder private to the user and locks it; returns the function that unlocks it.
 * The lock is SQLite's own file lock, which the system drops however the process ends.
 */
export function lockFolder(home: string): () => void {
  let lock: Database.Database | undefined;
  try {
    mkdirSync(home, { recursive: true, mode: 0o700 });
    chmodSync(home, 0o700);
    lock = new Database(join(home, 'lock'), { timeout: 0 });
    lock.exec('PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE');
  } catch (error) {
    lock?.close();
    if (error instanceof Database.SqliteError && error.code === 'SQLITE_BUSY')
      throw new IntrayError(
        'conflict',
        `Intray is already running on ${home}. Quit the app or stop \`intray serve\` first, or set INTRAY_HOME to another folder.`,
        { startupFailure: 'locked' },
      );
    throw new IntrayError(
      'unavailable',
      `The data folder ${home} cannot be written to (${messageOf(error)}). Mend its permissions, or set INTRAY_HOME to another folder.`,
    );
  }
  return () => lock.close();
}

/** Moves the inbox's files, if there are any, into a new folder beside them, and returns that. Hold the lock. */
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
