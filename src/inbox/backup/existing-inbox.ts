// What a restore reads from the inbox that it replaces, and writes to the restored one. Neither is migrated first.
import { existsSync } from 'node:fs';
import { networkInterfaces } from 'node:os';
import Database from 'better-sqlite3';
import { pausedForRestore } from '../../contract/pauses.ts';

/** What a restore needs to know of the inbox that it would replace. */
export interface ExistingInbox {
  /** It has been put to use, and is not just what a first launch makes. */
  isInUse: boolean;
  revoked: { hash: string; revokedAt: number }[];
  /** The ids of blocked contacts. */
  blocked: string[];
}

const IN_USE = `SELECT 1 FROM contacts WHERE kind NOT IN ('owner', 'anonymous')
  UNION ALL SELECT 1 FROM taskCounts JOIN contacts ON id = contactId WHERE kind = 'anonymous' AND tasks > 0
  UNION ALL SELECT 1 FROM agents WHERE NOT isDefault
  UNION ALL SELECT 1 FROM relay`;

export function existingInboxAt(path: string): ExistingInbox {
  if (!existsSync(path)) return { isInUse: false, revoked: [], blocked: [] };
  let db: Database.Database | undefined;
  try {
    db = new Database(path, { readonly: true });
    return {
      isInUse: db.prepare(IN_USE).get() !== undefined,
      revoked: db
        .prepare<[], ExistingInbox['revoked'][number]>(
          'SELECT hash, revokedAt FROM keys WHERE revokedAt NOT NULL',
        )
        .all(),
      blocked: db.prepare<[], string>(`SELECT id FROM contacts WHERE trust = 'blocked'`).pluck().all(),
    };
  } catch (error) {
    if (!(error instanceof Database.SqliteError)) throw error;
    // An inbox that is too damaged to open may be replaced without asking.
    return { isInUse: !/^SQLITE_(?:CORRUPT|NOTADB)/.test(error.code), revoked: [], blocked: [] };
  } finally {
    db?.close();
  }
}

function canListenOn(host: string): boolean {
  const own = Object.values(networkInterfaces()).flatMap((faces) => faces?.map(({ address }) => address));
  return ['0.0.0.0', '::', ...own].includes(host);
}

/** Readies a restored database to take over from the one that it is a copy of. */
export function takeOver(path: string, { revoked, blocked }: ExistingInbox, now: number): void {
  const db = new Database(path);
  try {
    db.exec('PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; BEGIN');
    // The relay serves the copy with the highest epoch. Using the time lets an older backup outrank an earlier restore.
    db.prepare('UPDATE identity SET epoch = max(epoch + 1, ?)').run(BigInt(now));

    const set = db.prepare('REPLACE INTO settings (name, value) VALUES (?, ?)');
    const stored = db.prepare<[], [string, string]>('SELECT name, value FROM settings').raw().all();
    const paused = pausedForRestore(
      Object.fromEntries(stored.map(([name, value]) => [name, JSON.parse(value)])),
      now,
    );
    for (const [name, value] of Object.entries(paused)) set.run(name, JSON.stringify(value));
    // The old laptop's address on its network would keep this one from starting.
    const host = db
      .prepare<[], string>(`SELECT value ->> '$' FROM settings WHERE name = 'host'`)
      .pluck()
      .get();
    if (host !== undefined && !canListenOn(host)) db.exec(`DELETE FROM settings WHERE name = 'host'`);

    // A restore must not undo a revocation or a block that was made after the backup.
    const revoke = db.prepare(
      'UPDATE keys SET revokedAt = :revokedAt WHERE hash = :hash AND revokedAt IS NULL',
    );
    for (const key of revoked) revoke.run(key);
    const block = db.prepare(`UPDATE contacts SET trust = 'blocked' WHERE id = ?`);
    for (const id of blocked) block.run(id);
    db.exec('COMMIT');
  } finally {
    db.close();
  }
}
