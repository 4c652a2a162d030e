import Database from 'better-sqlite3';
import { IntrayError } from '../../shared/errors.ts';

const FULL = "The inbox's disk is full";
const STORAGE_FAULTS: [RegExp, string][] = [
  [/^SQLITE_FULL/, FULL],
  [/^SQLITE_(?:READONLY|CANTOPEN|PERM)/, "The inbox's folder cannot be written to"],
  [/^SQLITE_IOERR/, "The inbox's disk is full or failing"],
  [/^SQLITE_(?:CORRUPT|NOTADB)/, "The inbox's database is damaged"],
];

function notStored(cause: string): IntrayError {
  return new IntrayError('unavailable', `${cause}, so nothing was stored. Try again later.`, {
    retryAfterSeconds: 60,
  });
}

export const diskFull = (): IntrayError => notStored(FULL);

/** Turns a disk fault into an error that names its cause. Any other error is returned as it is. */
export function explainStorageFault(error: unknown): unknown {
  if (!(error instanceof Database.SqliteError)) return error;
  const cause = STORAGE_FAULTS.find(([code]) => code.test(error.code))?.[1];
  return cause ? notStored(cause) : error;
}
