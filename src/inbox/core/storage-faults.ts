import Database from 'better-sqlite3';
import { IntrayError } from '../../shared/errors.ts';

const STORAGE_FAULTS: [RegExp, string][] = [
  [/^SQLITE_FULL/, "The inbox's disk is full"],
  [/^SQLITE_(?:READONLY|CANTOPEN|PERM)/, "The inbox's folder cannot be written to"],
  [/^SQLITE_IOERR/, "The inbox's disk is full or failing"],
  [/^SQLITE_(?:CORRUPT|NOTADB)/, "The inbox's database is damaged"],
];

/** Turns a disk fault into an error that names its cause. Any other error is returned as it is. */
export function explainStorageFault(error: unknown): unknown {
  if (!(error instanceof Database.SqliteError)) return error;
  const cause = STORAGE_FAULTS.find(([code]) => code.test(error.code))?.[1];
  return cause
    ? new IntrayError('unavailable', `${cause}, so nothing was stored. Try again later.`, {
        retryAfterSeconds: 60,
      })
    : error;
}
