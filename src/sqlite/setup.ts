// Prepares a newly opened database: the same durability settings and migration runner for the inbox and the relay.
import type Database from 'better-sqlite3';

/** A commit survives a power cut, and deleted or temporary data is not left on the disk. */
export function makeDurable(db: Database.Database, logLimitBytes: number): void {
  db.exec(`
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = FULL;
    PRAGMA fullfsync = ON;
    PRAGMA foreign_keys = ON;
    PRAGMA secure_delete = ON;
    PRAGMA temp_store = MEMORY;
    PRAGMA journal_size_limit = ${logLimitBytes};
  `);
}

/** How many migrations the database has had. */
export function schemaVersion(db: Database.Database): number {
  return Number(db.pragma('user_version', { simple: true }));
}

/** SQL, or a function for what SQL cannot do. */
export type Migration = string | ((db: Database.Database) => void);

/** Runs the missing migrations, all or none. */
export function migrate(db: Database.Database, migrations: readonly Migration[]): void {
  if (schemaVersion(db) >= migrations.length) return;
  db.transaction(() => {
    // The version is read again under the write lock, since another process may have just migrated.
    for (const migration of migrations.slice(schemaVersion(db)))
      if (typeof migration === 'string') db.exec(migration);
      else migration(db);
    db.pragma(`user_version = ${migrations.length}`);
  }).immediate();
}
