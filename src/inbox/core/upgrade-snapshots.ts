// A snapshot is the database as it was before an upgrade. It holds mail that may since have been deleted.
import { existsSync, mkdirSync, rmSync } from 'node:fs';
import { readdir, rm, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type Database from 'better-sqlite3';
import { DAY } from '../../shared/clock.ts';
import type { Lifecycle } from './lifecycle.ts';
import type { SteadyClock } from './steady-clock.ts';

const FOLDER = 'snapshots';
const KEPT_MS = 30 * DAY;

export function snapshotBeforeMigrating(db: Database.Database, version: number): void {
  const snapshot = join(dirname(db.name), FOLDER, `inbox-format-${version}.db`);
  mkdirSync(dirname(snapshot), { recursive: true, mode: 0o700 });
  rmSync(snapshot, { force: true });
  db.prepare('VACUUM INTO ?').run(snapshot);
}

export function expireSnapshots(home: string, lifecycle: Lifecycle, steadyClock: SteadyClock): void {
  const folder = join(home, FOLDER);
  async function deleteOld(now: number): Promise<number | null> {
    if (!existsSync(folder)) return null;
    let next = Infinity;
    for (const name of await readdir(folder)) {
      if (!name.startsWith('inbox-format-')) continue;
      const expiresAt = (await stat(join(folder, name))).mtimeMs + KEPT_MS;
      if (expiresAt <= now) await rm(join(folder, name), { force: true });
      else next = Math.min(next, expiresAt);
    }
    return next === Infinity ? null : next;
  }
  lifecycle.schedule('upgrade snapshots', deleteOld, steadyClock);
}
