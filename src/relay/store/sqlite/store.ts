import { existsSync, statfsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { MB } from '../../../shared/limits.ts';
import type { Log } from '../../../shared/log.ts';
import { messageOf, IntrayError } from '../../../shared/errors.ts';
import { type Entry, type EntryHead, type RelayStore, type Stored, storeUnavailable } from '../store.ts';

export const STORE_FILE = 'relay.db';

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
  const version = (): number => db.pragma('user_version', { simple: true }) as number;
  try {
    if (version() > MIGRATIONS.length) throw new Error('it was written by a newer Intray');
    db.exec(
      'PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA secure_delete = ON',
    );
    db.pragma(`journal_size_limit = ${16 * MB}`);
    db.transaction(() => {
      for (const migration of MIGRATIONS.slice(version())) db.exec(migration);
      db.pragma(`user_version = ${MIGRATIONS.length}`);
    }).immediate();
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
  const db = open(folder);
  const get = db.prepare<[string], Stored>('SELECT value, revision FROM records WHERE key = ?');
  const revision = db.prepare<[string], number>('SELECT revision FROM records WHERE key = ?').pluck();
  const put = db.prepare('REPLACE INTO records (key, value) VALUES (?, ?)');
  const remove = db.prepare('DELETE FROM records WHERE key = ?');
  const keys = db.prepare<string[], string>('SELECT key FROM records WHERE key > ? AND key < ?').pluck();
  const clearRecords = db.prepare('DELETE FROM records WHERE key > ? AND key < ?');
  // With a bare parameter in these equalities, SQLite would plan the statement afresh on every run.
  const heads = 'SELECT seq, label FROM entries WHERE queue = +? ORDER BY seq';
  const first = db.prepare<[string], EntryHead>(`${heads} LIMIT 1`);
  const last = db.prepare<[string], EntryHead>(`${heads} DESC LIMIT 1`);
  const next = db.prepare<[string, number], Entry>(
    'SELECT seq, label, value FROM entries WHERE queue = +? AND seq > ? ORDER BY seq LIMIT 1',
  );
  const append = db.prepare('INSERT INTO entries (queue, label, value) VALUES (?, ?, ?)');
  const shift = db.prepare('DELETE FROM entries WHERE queue = +? AND seq <= ?');
  const queues = db
    .prepare<string[], string>('SELECT DISTINCT queue FROM entries WHERE queue > ? AND queue < ?')
    .pluck();
  const clearEntries = db.prepare('DELETE FROM entries WHERE queue > ? AND queue < ?');

  let waiting: (PromiseWithResolvers<boolean> & { change(): boolean })[] = [];
  const applyAll = db.transaction((writes: typeof waiting) => writes.map((each) => each.change()));

  function failure(error: unknown): IntrayError {
    log.error({ cause: messageOf(error) }, 'the store failed');
    return storeUnavailable();
  }

  function commit(): void {
    const writes = waiting;
    waiting = [];
    if (writes.length === 0) return;
    try {
      applyAll.immediate(writes).forEach((result, index) => writes[index]?.resolve(result));
    } catch (error) {
      const refusal = failure(error);
      for (const each of writes) each.reject(refusal);
    }
  }

  /** Writes of one turn of the event loop share a commit. */
  function write(change: () => boolean): Promise<boolean> {
    const outcome = Promise.withResolvers<boolean>();
    if (waiting.push({ ...outcome, change }) === 1) setImmediate(commit);
    return outcome.promise;
  }

  async function read<Value>(query: () => Value): Promise<Value> {
    try {
      return query();
    } catch (error) {
      throw failure(error);
    }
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
    get: (key) => read(() => get.get(key) ?? null),
    compareAndSet: (key, previous, value) =>
      write(() => {
        if (revision.get(key) !== previous?.revision) return false;
        if (value) put.run(key, value);
        else remove.run(key);
        return true;
      }),
    keys: (prefix) => read(() => keys.all(...under(prefix))),
    async append(queue, lastSeq, label, value) {
      requireRoom();
      return write(
        () => (last.get(queue)?.seq ?? 0) === lastSeq && append.run(queue, label, value).changes > 0,
      );
    },
    firstAndLast: (queue) =>
      read(() => {
        const [oldest, newest] = [first.get(queue), last.get(queue)];
        return oldest && newest ? { first: oldest, last: newest } : null;
      }),
    next: (queue, seq) => read(() => next.get(queue, seq) ?? null),
    async deleteThrough(queue, entries) {
      await write(() => shift.run(queue, entries.at(-1)?.seq ?? 0).changes > 0);
    },
    queues: (prefix) => read(() => queues.all(...under(prefix))),
    async clear(prefix) {
      await write(
        () => clearRecords.run(...under(prefix)).changes + clearEntries.run(...under(prefix)).changes > 0,
      );
    },
    async check() {
      if (!db.open) throw storeUnavailable();
      requireRoom();
    },
    async close() {
      commit();
      db.close();
    },
  };
}
