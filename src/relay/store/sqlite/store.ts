import { existsSync, statfsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { KB, MB } from '../../../shared/limits.ts';
import type { Log } from '../../../shared/log.ts';
import { messageOf, IntrayError } from '../../../shared/errors.ts';
import { makeDurable, migrate, schemaVersion } from '../../../sqlite/setup.ts';
import { createStore, type Transaction } from '../../../sqlite/store.ts';
import { type Entry, type EntryHead, type RelayStore, type Stored, storeUnavailable } from '../store.ts';

export const STORE_FILE = 'relay.db';

/** An entry of this size is part of a large transfer. */
const LARGE_ENTRY_BYTES = 256 * KB;

const MIGRATIONS = [
  `CREATE TABLE records (revision INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT NOT NULL UNIQUE, value BLOB NOT NULL) STRICT;
   CREATE TABLE entries (seq INTEGER PRIMARY KEY AUTOINCREMENT, queue TEXT NOT NULL, label TEXT NOT NULL, value BLOB NOT NULL) STRICT;
   CREATE INDEX entries_by_queue ON entries (queue);`,
];

function open(folder: string): Database.Database {
  const file = join(folder, STORE_FILE);
  // SQLite gives its log files the mode of the database.
  if (!existsSync(file)) writeFileSync(file, '', { flag: 'a', mode: 0o600 });
  const db = new Database(file);
  try {
    if (schemaVersion(db) > MIGRATIONS.length) throw new Error('it was written by a newer Intray');
    makeDurable(db, 16 * MB);
    migrate(db, MIGRATIONS);
    return db;
  } catch (error) {
    db.close();
    throw new IntrayError('unavailable', `${file} cannot be used: ${messageOf(error)}.`);
  }
}

/** `/` follows `.`, so these bounds take in every name under a prefix. */
const under = (prefix: string): [string, string] => [prefix, `${prefix.slice(0, -1)}/`];

/** Other processes, such as the operator's commands, may use the same file at the same time. */
export function openSqliteStore(folder: string, log: Log, reserveBytes: number): RelayStore {
  const store = createStore(open(folder), log);
  const { sql } = store;
  const heads = 'SELECT seq, label FROM entries WHERE queue = ? ORDER BY seq';
  const first = sql<EntryHead>(`${heads} LIMIT 1`);
  const last = sql<EntryHead>(`${heads} DESC LIMIT 1`);
  const next = sql<Entry>(
    'SELECT seq, label, value FROM entries WHERE queue = ? AND seq > ? ORDER BY seq LIMIT 1',
  );

  function fail(error: unknown): never {
    log.error({ cause: messageOf(error) }, 'the store failed');
    throw storeUnavailable();
  }

  const write = <Result>(work: (tx: Transaction) => Result): Promise<Result> => store.write(work).catch(fail);

  async function read<Value>(query: () => Value): Promise<Value> {
    try {
      return query();
    } catch (error) {
      return fail(error);
    }
  }

  const names = (query: string, prefix: string): Promise<string[]> =>
    read(() =>
      sql<string>(query)
        .pluck()
        .all(...under(prefix)),
    );

  function emptyCacheAfter(value: Buffer | undefined): void {
    if (value && value.length > LARGE_ENTRY_BYTES) store.emptyCache();
  }

  function requireRoom(): void {
    const { bavail, bsize } = statfsSync(folder);
    if (bavail * bsize < reserveBytes)
      throw new IntrayError(
        'unavailable',
        "The relay's disk is full, so nothing was stored. Try again later.",
      );
  }

  return {
    get: (key) =>
      read(() => sql<Stored>('SELECT value, revision FROM records WHERE key = ?').get(key) ?? null),
    compareAndSet: (key, previous, value) =>
      write((tx) => {
        if (tx.sql('SELECT revision FROM records WHERE key = ?').pluck().get(key) !== previous?.revision)
          return false;
        if (value) tx.sql('REPLACE INTO records (key, value) VALUES (?, ?)').run(key, value);
        else tx.sql('DELETE FROM records WHERE key = ?').run(key);
        return true;
      }),
    keys: (prefix) => names('SELECT key FROM records WHERE key > ? AND key < ?', prefix),
    async append(queue, lastSeq, label, value) {
      requireRoom();
      return write((tx) => {
        if ((last.get(queue)?.seq ?? 0) !== lastSeq) return false;
        tx.sql('INSERT INTO entries (queue, label, value) VALUES (?, ?, ?)').run(queue, label, value);
        tx.afterCommit(() => emptyCacheAfter(value));
        return true;
      });
    },
    firstAndLast: (queue) =>
      read(() => {
        const [oldest, newest] = [first.get(queue), last.get(queue)];
        return oldest && newest ? { first: oldest, last: newest } : null;
      }),
    next: (queue, seq) =>
      read(() => {
        const entry = next.get(queue, seq);
        emptyCacheAfter(entry?.value);
        return entry ?? null;
      }),
    deleteThrough: (queue, entries) =>
      write((tx) => {
        tx.sql('DELETE FROM entries WHERE queue = ? AND seq <= ?').run(queue, entries.at(-1)?.seq ?? 0);
      }),
    queues: (prefix) => names('SELECT DISTINCT queue FROM entries WHERE queue > ? AND queue < ?', prefix),
    clear: (prefix) =>
      write((tx) => {
        tx.sql('DELETE FROM records WHERE key > ? AND key < ?').run(...under(prefix));
        tx.sql('DELETE FROM entries WHERE queue > ? AND queue < ?').run(...under(prefix));
      }),
    async check() {
      if (!store.db.open) throw storeUnavailable();
      requireRoom();
    },
    close: async () => store.close(),
  };
}
