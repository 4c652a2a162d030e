import { closeSync, openSync, statSync } from 'node:fs';
import Database from 'better-sqlite3';
import { MB } from '../../shared/limits.ts';
import { messageOf, IntrayError } from '../../shared/errors.ts';
import { makeDurable, migrate, schemaVersion } from '../../sqlite/setup.ts';
import { MIGRATIONS } from './migrations/index.ts';
import { snapshotBeforeMigrating } from './upgrade-snapshots.ts';

const APPLICATION_ID = 0x49_6e_74_72;
// Reading every page of a larger inbox would make each launch wait for it.
const CHECKED_WHOLE_BYTES = 16 * MB;
const QUICKLY_UPGRADED_BYTES = 32 * MB;
const UPGRADE_NOTICE =
  'Upgrading your inbox for this version. A large one can take a minute, and Intray then starts.';

function damaged(path: string, cause: string): IntrayError {
  return new IntrayError('unavailable', `The inbox ${path} is damaged (${cause}) and was left untouched.`, {
    startupFailure: 'damaged',
    hint: 'Bring back a backup with `intray restore`, or move the file away to start afresh.',
  });
}

/** Checks an inbox file and returns its format version. It only reads, so a file that it refuses stays as it was. */
export function inspectDatabase(path: string, migrations = MIGRATIONS): number {
  let db: Database.Database | undefined;
  try {
    db = new Database(path, { readonly: true });
    const version = schemaVersion(db);
    const isEmpty = db.prepare('SELECT 1 FROM sqlite_schema').get() === undefined;
    if (!isEmpty && db.pragma('application_id', { simple: true }) !== APPLICATION_ID)
      throw damaged(path, "it is another program's database");
    if (version > migrations.length)
      throw new IntrayError(
        'unavailable',
        `The inbox ${path} was written by a newer Intray (format ${version}; this one reads up to ${migrations.length}) and was left untouched. Update Intray to open it.`,
        { startupFailure: 'newer' },
      );
    if (statSync(path).size <= CHECKED_WHOLE_BYTES) {
      const result = String(db.pragma('quick_check(1)', { simple: true }));
      if (result !== 'ok') throw damaged(path, result.replaceAll('\n', ' '));
    }
    return version;
  } catch (error) {
    if (error instanceof Database.SqliteError && /^SQLITE_(?:CORRUPT|NOTADB|ERROR)/.test(error.code))
      throw damaged(path, error.message);
    throw error;
  } finally {
    db?.close();
  }
}

/** Is given a sentence for the owner before an upgrade that will keep them waiting. */
export type OnLongUpgrade = (notice: string) => void;

export function openDatabase(
  path: string,
  migrations = MIGRATIONS,
  onLongUpgrade?: OnLongUpgrade,
): Database.Database {
  let db: Database.Database | undefined;
  try {
    // SQLite gives its log files the mode of the database.
    closeSync(openSync(path, 'a', 0o600));
    const version = inspectDatabase(path, migrations);
    db = new Database(path);
    if (version === 0) db.pragma('auto_vacuum = INCREMENTAL');
    makeDurable(db, 32 * MB);
    if (version === 0) db.pragma(`application_id = ${APPLICATION_ID}`);
    else if (version < migrations.length) {
      if (statSync(path).size > QUICKLY_UPGRADED_BYTES) onLongUpgrade?.(UPGRADE_NOTICE);
      snapshotBeforeMigrating(db, version);
    }
    migrate(db, migrations);
    return db;
  } catch (error) {
    db?.close();
    if (error instanceof IntrayError) throw error;
    throw new IntrayError('unavailable', `The inbox ${path} cannot be opened: ${messageOf(error)}.`);
  }
}
