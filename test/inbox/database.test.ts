import { existsSync, readFileSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { describe, expect, test } from 'vitest';
import { MIGRATIONS } from '../../src/inbox/core/migrations/index.ts';
import { openDatabase } from '../../src/inbox/core/database.ts';
import { scratchFolder, startTestService } from '../support/service.ts';

async function stoppedInbox() {
  const inbox = await startTestService();
  const task = await (await inbox.contact()).send('Keep me');
  await inbox.stop();
  return { ...inbox, task, path: join(inbox.home, 'inbox.db') };
}

function withDatabase(path: string, source: string) {
  new Database(path).exec(source).close();
}

describe('a database that cannot be used', () => {
  test.each([
    ['newer', /newer Intray \(format 999/, (path) => withDatabase(path, 'PRAGMA user_version = 999')],
    ["another program's", /another program/, (path) => withDatabase(path, 'PRAGMA application_id = 7')],
    ['not SQLite', /is damaged/, (path) => writeFileSync(path, 'words '.repeat(2000))],
    ['cut short', /is damaged/, (path) => truncateSync(path, 40_000)],
    [
      'overwritten within',
      /is damaged/,
      (path) => writeFileSync(path, readFileSync(path).fill(0xab, 12_288, 40_960)),
    ],
  ])('is refused by name and left untouched: %s', async (_, message, spoil) => {
    const { path, restart } = await stoppedInbox();
    spoil(path);
    const before = readFileSync(path);
    await expect(restart()).rejects.toThrow(message);
    // The first failure released the folder's lock.
    await expect(restart()).rejects.toThrow(path);
    expect(readFileSync(path).equals(before)).toBe(true);
  });
});

describe('migrations', () => {
  test('run in order, after a snapshot of the earlier format', async () => {
    const { path, home, task } = await stoppedInbox();
    const db = openDatabase(path, [...MIGRATIONS, 'ALTER TABLE tasks ADD COLUMN colour TEXT']);
    expect(db.prepare('SELECT id, colour FROM tasks').all()).toEqual([{ id: task.id, colour: null }]);
    db.close();

    const snapshot = new Database(join(home, 'snapshots', `inbox-format-${MIGRATIONS.length}.db`));
    expect(snapshot.pragma('user_version', { simple: true })).toBe(MIGRATIONS.length);
    expect(snapshot.prepare('SELECT id FROM tasks').pluck().all()).toEqual([task.id]);
    snapshot.close();
  });

  test('of a large inbox are announced before they begin', async () => {
    const { path, home } = await stoppedInbox();
    const grown = [...MIGRATIONS, 'CREATE TABLE ballast AS SELECT zeroblob(33 << 20)'];
    const notices: [string, boolean][] = [];
    const snapshot = join(home, 'snapshots', `inbox-format-${grown.length}.db`);
    for (const migrations of [grown, grown, [...grown, 'DROP TABLE ballast']])
      openDatabase(path, migrations, (notice) => notices.push([notice, existsSync(snapshot)])).close();
    expect(notices).toEqual([[expect.stringContaining('Upgrading'), false]]);
  });

  test('change nothing if one of them fails', async () => {
    const { path, restart, call, task } = await stoppedInbox();
    expect(() => openDatabase(path, [...MIGRATIONS, 'DELETE FROM tasks', 'NOT SQL'])).toThrow(
      /cannot be opened/,
    );
    await restart();
    expect((await call('tasks.get', { id: task.id })).subject).toBe('Keep me');
  });
});

test('commits are fully durable', () => {
  const db = openDatabase(join(scratchFolder(), 'inbox.db'));
  const settings = ['journal_mode', 'synchronous', 'fullfsync'].map((name) =>
    db.pragma(name, { simple: true }),
  );
  db.close();
  expect(settings).toEqual(['wal', 2, 1]);
});

describe('the data folder', () => {
  test('takes one service at a time', async () => {
    const { home, call } = await startTestService();
    await expect(startTestService({ home })).rejects.toThrow(`already running on ${home}`);
    expect((await call('status.get', {})).home).toBe(home);
  });

  // Windows has no modes; there the folder inherits the rights of the user's profile.
  test.skipIf(process.platform === 'win32')('is for the user alone', async () => {
    const { home } = await startTestService({ home: join(scratchFolder(), 'new', 'inbox') });
    const othersMay = ['.', 'inbox.db', 'inbox.db-wal', 'service.json'].map(
      (name) => statSync(join(home, name)).mode & 0o077,
    );
    expect(othersMay).toEqual([0, 0, 0, 0]);
  });

  test('is named when it cannot be made', async () => {
    const file = join(scratchFolder(), 'file');
    writeFileSync(file, '');
    await expect(startTestService({ home: join(file, 'inbox') })).rejects.toThrow(
      /cannot be written to.*INTRAY_HOME/,
    );
  });
});
