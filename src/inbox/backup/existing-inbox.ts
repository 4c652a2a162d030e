// What a restore reads from the inbox that it replaces, and writes to the restored one. Neither is migrated first.
import { existsSync } from 'node:fs';
import { networkInterfaces } from 'node:os';
import Database from 'better-sqlite3';
import { pausedForRestore } from '../../contract/pauses.ts';
import { HOLD_BACK_PENDING_ANSWERS } from '../core/copied-folder.ts';

/** What a restore needs to know of the inbox that it would replace. */
export interface ExistingInbox {
  /** It has been put to use, and is not just what a first launch makes. */
  isInUse: boolean;
  /** The keys that have been revoked or given an end. */
  keys: { hash: string; revokedAt: number | null; expiresAt: number | null; isRotated?: number }[];
  /** The contacts that are screened or blocked. */
  contacts: { id: string; trust: string }[];
  /** The latest deleted tasks, whose replicas the relay may still have. */
  deleted: { id: string; state: string; at: number }[];
}

const NOTHING = { keys: [], contacts: [], deleted: [] };

const IN_USE = `SELECT 1 FROM contacts WHERE kind NOT IN ('owner', 'anonymous')
  UNION ALL SELECT 1 FROM taskCounts JOIN contacts ON id = contactId WHERE kind = 'anonymous' AND tasks > 0
  UNION ALL SELECT 1 FROM agents WHERE NOT isDefault
  UNION ALL SELECT 1 FROM relay`;

const rows = <Row>(db: Database.Database, query: string): Row[] => db.prepare<[], Row>(query).all();

export function existingInboxAt(path: string): ExistingInbox {
  if (!existsSync(path)) return { isInUse: false, ...NOTHING };
  let db: Database.Database | undefined;
  try {
    db = new Database(path, { readonly: true });
    return {
      isInUse: db.prepare(IN_USE).get() !== undefined,
      keys: rows(db, 'SELECT * FROM keys WHERE coalesce(revokedAt, expiresAt) NOT NULL'),
      contacts: rows(db, `SELECT id, trust FROM contacts WHERE trust <> 'trusted'`),
      deleted: rows(db, 'SELECT id, state, at FROM deletedTasks ORDER BY at DESC LIMIT 100000'),
    };
  } catch (error) {
    if (!(error instanceof Database.SqliteError)) throw error;
    // An inbox that is too damaged to open may be replaced without asking.
    return { isInUse: !/^SQLITE_(?:CORRUPT|NOTADB)/.test(error.code), ...NOTHING };
  } finally {
    db?.close();
  }
}

function canListenOn(host: string): boolean {
  const own = Object.values(networkInterfaces()).flatMap((faces) => faces?.map(({ address }) => address));
  return ['0.0.0.0', '::', ...own].includes(host);
}

/** A restore must not undo what shut a caller out after the backup, nor let recovery revive what was deleted. */
function keepLaterDecisions(db: Database.Database, { keys, contacts, deleted }: ExistingInbox): void {
  const end = db.prepare(
    `UPDATE keys SET revokedAt = coalesce(revokedAt, :revokedAt),
       expiresAt = coalesce(min(expiresAt, :expiresAt), expiresAt, :expiresAt) WHERE hash = :hash`,
  );
  // A rotation lets in the mail that was held before it. The format of Intray 0.1.0 cannot say so.
  if (rows(db, `SELECT 1 FROM pragma_table_info('keys') WHERE name = 'isRotated'`).length > 0) {
    const mark = db.prepare(
      'UPDATE keys SET isRotated = ? WHERE hash = ? AND (revokedAt IS NULL OR isRotated)',
    );
    for (const key of keys) if (key.revokedAt !== null) mark.run(key.isRotated ?? 0, key.hash);
  }
  for (const key of keys) end.run(key);
  const lower = db.prepare(`UPDATE contacts SET trust = :trust WHERE id = :id AND trust <> 'blocked'`);
  for (const contact of contacts) lower.run(contact);
  const bury = db.prepare(
    `INSERT OR IGNORE INTO deletedTasks (id, state, at)
     SELECT :id, :state, :at WHERE NOT EXISTS (SELECT 1 FROM tasks WHERE id = :id)`,
  );
  for (const task of deleted) bury.run(task);
}

/** Readies a restored database to take over from the one that it is a copy of. */
export function takeOver(path: string, incumbent: ExistingInbox, now: number): void {
  const db = new Database(path);
  try {
    db.exec('PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; BEGIN');
    db.exec('UPDATE identity SET epoch = epoch + 1');
    const { edits } = rows<{ edits?: number }>(db, 'SELECT * FROM identity')[0] ?? {};

    const set = db.prepare('REPLACE INTO settings (name, value) VALUES (?, ?)');
    const stored = db.prepare<[], [string, string]>('SELECT name, value FROM settings').raw().all();
    const paused = pausedForRestore(
      Object.fromEntries(stored.map(([name, value]) => [name, JSON.parse(value)])),
      now,
    );
    for (const [name, value] of Object.entries(paused)) set.run(name, JSON.stringify(value));
    // What was waiting to go may have gone since. In an older backup, the migration that adds the column sets it.
    if (db.prepare(`SELECT 1 FROM pragma_table_info('outbox') WHERE name = 'mayHaveRun'`).get())
      db.exec('UPDATE outbox SET mayHaveRun = 1');
    // The old laptop's address on its network would keep this one from starting.
    const host = db
      .prepare<[], string>(`SELECT value ->> '$' FROM settings WHERE name = 'host'`)
      .pluck()
      .get();
    if (host !== undefined && !canListenOn(host)) db.exec(`DELETE FROM settings WHERE name = 'host'`);

    keepLaterDecisions(db, incumbent);
    // A backup from Intray 0.1.0 has no record of its file, by which its first start could tell that it is a copy.
    db.exec(HOLD_BACK_PENDING_ANSWERS);
    // None of this may make the backup look more up to date than it is.
    if (edits !== undefined) db.prepare('UPDATE identity SET edits = ?').run(edits);
    db.exec('COMMIT');
  } finally {
    db.close();
  }
}
