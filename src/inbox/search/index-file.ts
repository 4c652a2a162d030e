// Opens the search index's file. It is derived from the inbox, so any fault is fixed by rebuilding it.
import { closeSync, openSync, rmSync } from 'node:fs';
import Database from 'better-sqlite3';

/** Raise it when the schema or `tokensOf` changes. */
const FORMAT = 2;

/**
 * A run of entries, with an FTS5 table of its own. Its size bounds all that is done in one go: a lookup,
 * since FTS5 reads every match of a prefix before it gives the first, and the rebuild after a deletion.
 * A search reads the newest shard first and stops when its page is full, so a common word costs the same in any inbox.
 */
export interface Shard {
  firstSeq: number;
  lastSeq: number;
  /** Roughly the characters indexed. */
  weight: number;
  /** The span of its messages' times. */
  earliest: number;
  latest: number;
  /** Batches written since it was last merged. */
  batches: number;
  /** The tasks that its messages are of, as `withTasks` writes them. */
  taskRanges: string;
}

export const tableOf = ({ firstSeq }: Shard): string => `words${firstSeq}`;

/** The shard that an entry is in or, failing that, the one before it. */
export const SHARD_AT = 'SELECT * FROM shards WHERE firstSeq <= ? ORDER BY firstSeq DESC LIMIT 1';

/** Identifies the inbox that an index was built from. */
export interface Source {
  stamp: string;
  newestSeq: number;
}

export function isDamage(code: unknown): boolean {
  return /^SQLITE_(?:CORRUPT|NOTADB|ERROR)/.test(String(code));
}

export function removeIndex(path: string): void {
  for (const ending of ['', '-wal', '-shm']) rmSync(path + ending, { force: true });
}

function fits(db: Database.Database, { stamp, newestSeq }: Source): boolean {
  try {
    const made = db.prepare(
      `SELECT 1 FROM source WHERE format = ? AND stamp = ? AND NOT EXISTS (SELECT 1 FROM shards WHERE lastSeq > ?)`,
    );
    return made.get(FORMAT, stamp, newestSeq) !== undefined;
  } catch (error) {
    if (error instanceof Database.SqliteError && isDamage(error.code)) return false;
    throw error;
  }
}

function connect(path: string): Database.Database {
  closeSync(openSync(path, 'a', 0o600));
  return new Database(path);
}

/** Opens the index, or an empty one in place of one that is damaged or was made from another inbox. */
export function openIndex(path: string, source: Source): Database.Database {
  let db = connect(path);
  try {
    if (fits(db, source)) return db;
    db.close();
    removeIndex(path);
    db = connect(path);
    db.exec(`
      PRAGMA synchronous = OFF;
      PRAGMA auto_vacuum = FULL;
      PRAGMA journal_mode = WAL;
      CREATE TABLE source (format INTEGER, stamp TEXT) STRICT;
      CREATE TABLE shards (
        firstSeq INTEGER PRIMARY KEY, lastSeq INTEGER, weight REAL, earliest INTEGER, latest INTEGER, batches INTEGER,
        taskRanges TEXT
      ) STRICT;
    `);
    db.prepare('INSERT INTO source (format, stamp) VALUES (?, ?)').run(FORMAT, source.stamp);
    db.pragma('synchronous = NORMAL');
    return db;
  } catch (error) {
    db.close();
    throw error;
  }
}
