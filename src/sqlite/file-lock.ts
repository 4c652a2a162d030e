import Database from 'better-sqlite3';

/**
 * Takes SQLite's own lock on a file, which the system drops however the process ends. Returns the function
 * that releases it, or null if another process still has it after `waitMs`.
 */
export function tryLock(path: string, waitMs = 0): (() => void) | null {
  const lock = new Database(path, { timeout: waitMs });
  try {
    lock.exec('PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE');
    return () => void lock.close();
  } catch (error) {
    lock.close();
    if (error instanceof Database.SqliteError && error.code === 'SQLITE_BUSY') return null;
    throw error;
  }
}
