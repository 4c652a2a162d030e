import { chmodSync, mkdirSync, mkdtempSync, readdirSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { messageOf, Refusal } from '../../contract/refusal.ts';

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
      throw new Refusal(
        'conflict',
        `Intray is already running on ${home}. Quit the app or stop \`intray serve\` first, or set INTRAY_HOME to another folder.`,
        { obstacle: 'locked' },
      );
    throw new Refusal(
      'unavailable',
      `The data folder ${home} cannot be written to (${messageOf(error)}). Mend its permissions, or set INTRAY_HOME to another folder.`,
    );
  }
  return () => lock.close();
}

/** Moves a damaged inbox and its log into a new folder beside it, and returns that. The next start makes an empty inbox. */
export function setInboxAside(home: string): string {
  const unlock = lockFolder(home);
  try {
    const aside = mkdtempSync(join(home, 'damaged-'));
    for (const name of readdirSync(home).filter((entry) => entry.startsWith(DATABASE_FILE)))
      renameSync(join(home, name), join(aside, name));
    return aside;
  } finally {
    unlock();
  }
}
