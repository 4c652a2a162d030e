import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { zstdCompressSync, zstdDecompressSync } from 'node:zlib';
import { Decrypter, Encrypter } from 'age-encryption';
import Database from 'better-sqlite3';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { restoreInbox } from '../../src/service/restore.ts';
import { callerAt, scratchFolder, startTestService } from '../support/service.ts';

const passphrase = 'café au lait';
const folder = mkdtempSync(join(tmpdir(), 'intray-test-'));
let [database, backup] = [Buffer.alloc(0), Buffer.alloc(0)];
let bo;

/** A backup with a key that is quick to derive. */
async function sealed(content: Buffer) {
  const encrypter = new Encrypter();
  encrypter.setPassphrase(passphrase);
  encrypter.setScryptWorkFactor(4);
  return Buffer.from(await encrypter.encrypt(content));
}

function saved(bytes: Buffer | string) {
  const path = join(scratchFolder(), 'file');
  writeFileSync(path, bytes);
  return path;
}

const restore = (home: string, options = {}) =>
  restoreInbox({ home, path: saved(backup), passphrase, replace: false, ...options });

beforeAll(async () => {
  const inbox = await startTestService({ home: join(folder, 'home'), keep: true });
  bo = await inbox.contact();
  const noise = crypto.getRandomValues(Buffer.alloc(60_000)).toString('base64');
  await bo.send('', { parts: [{ text: 'Keep me' }, { raw: noise }] }, { returnImmediately: true });
  const { path } = await inbox.call('backup.write', {
    path: join(folder, 'b'),
    passphrase: `${passphrase}\n`,
  });
  await inbox.stop();

  // The documented format: age, then Zstandard, then SQLite.
  const decrypter = new Decrypter();
  decrypter.addPassphrase(passphrase);
  database = zstdDecompressSync(await decrypter.decrypt(readFileSync(path)));
  backup = await sealed(zstdCompressSync(database));
});
afterAll(() => rmSync(folder, { recursive: true, force: true }));

test.each([
  ['with a Windows line end', 'café au lait\r\n'],
  ['from a file with a byte-order mark', '\uFEFFcafé au lait'],
  ['with a separate accent', 'cafe\u0301 au lait'],
  ['with odd spaces', ' café\u00A0au  lait\u200B '],
  ['in full-width letters', 'ｃａｆé\u3000ａｕ\u3000ｌａｉｔ'],
])('the passphrase works %s', async (_, typed) => {
  expect(await restore(scratchFolder(), { passphrase: typed })).toEqual({ replaced: null });
});

test('a bad passphrase or file names its cause and changes nothing', async () => {
  const inbox = await startTestService();
  await inbox.contact('cy');
  await inbox.stop();
  const contents = () => [
    readdirSync(inbox.home).filter((name) => !/-(?:shm|wal)$/.test(name)),
    readFileSync(join(inbox.home, 'inbox.db')).toString('base64'),
  ];
  const before = contents();

  const newer = saved(database);
  const db = new Database(newer);
  db.pragma('user_version = 9999');
  db.close();
  const flipped = Buffer.from(backup);
  flipped[flipped.length - 40] ^= 1;
  const payloadStart = backup.indexOf('\n', backup.indexOf('---')) + 1 + 16;

  for (const [options, cause] of [
    [{ passphrase: 'Café au lait' }, 'passphrase does not open'],
    [{ passphrase: ' \n' }, 'passphrase is empty'],
    [{ passphrase: `${passphrase}\nuser: ana` }, 'more than one line'],
    [{ passphrase: Buffer.from(passphrase, 'utf16le').toString() }, 'not UTF-8'],
    [{ passphrase: Buffer.from(passphrase, 'latin1').toString() }, 'not UTF-8'],
    [{ path: saved(backup.subarray(0, -1)) }, 'cut short'],
    [{ path: saved(backup.subarray(0, payloadStart + 65_552)) }, 'cut short'],
    [{ path: saved(backup.subarray(0, 60)) }, 'cut short'],
    [{ path: saved('') }, 'cut short'],
    [{ path: saved(flipped) }, 'damaged'],
    [{ path: saved(Buffer.from(backup.toString('latin1').replaceAll('\n', '\r\n'), 'latin1')) }, 'damaged'],
    [{ path: saved('{"id":"an export"}\n') }, 'not an Intray backup'],
    [{ path: saved(await sealed(Buffer.from('some other secret'))) }, 'not an Intray backup'],
    [{ path: saved(await sealed(zstdCompressSync('not a database'))) }, 'does not hold a sound'],
    [{ path: saved(await sealed(zstdCompressSync(readFileSync(newer)))) }, 'newer Intray'],
    [{ path: join(folder, 'missing') }, 'no such file'],
    [{ path: folder }, 'is a folder'],
    [{ signal: AbortSignal.abort() }, 'was stopped'],
    [{ replace: false }, 'already holds an inbox'],
  ] as const)
    await expect(restore(inbox.home, { replace: true, ...options }), cause).rejects.toThrow(cause);
  expect(contents()).toEqual(before);

  await inbox.restart();
  await expect(restore(inbox.home, { replace: true })).rejects.toThrow('already running');
});

test('what a first launch made, or a damaged inbox, gives way unasked', async () => {
  const fresh = await startTestService({ handle: 'newcomer' });
  await fresh.call('status.sendTestTask', {});
  await fresh.stop();
  const damaged = scratchFolder();
  writeFileSync(join(damaged, 'inbox.db'), 'this was once an inbox, but no more');

  for (const home of [fresh.home, damaged]) {
    await restore(home);
    const { call } = await startTestService({ home, handle: undefined, port: 0 });
    expect((await call('status.get', {})).handle).toBe('ana');
    expect((await call('tasks.list', {})).items).toMatchObject([{ subject: 'Keep me' }]);
  }
});

test('replacing an inbox keeps it aside, and keeps its revocations', async () => {
  const home = scratchFolder();
  await restore(home);
  const inbox = await startTestService({ home, port: 0 });
  const caller = callerAt(inbox.address, bo.key);
  await caller.send('After the backup', {}, { returnImmediately: true });
  await inbox.call('keys.revoke', { id: bo.keyId });
  await inbox.stop();

  const { replaced } = await restore(home, { replace: true });
  const [was, is] = [replaced, home].map((at) => {
    const db = new Database(join(at, 'inbox.db'));
    const facts = db.prepare('SELECT count(*) AS tasks FROM tasks').get();
    db.close();
    return facts as { tasks: number };
  });
  expect([was.tasks, is.tasks]).toEqual([2, 1]);
  const again = await startTestService({ home, port: 0 });
  await expect(callerAt(again.address, bo.key).send('Let me in')).rejects.toMatchObject({ status: 401 });
});

test('replacing an inbox keeps its blocks', async () => {
  const home = scratchFolder();
  await restore(home);
  const inbox = await startTestService({ home, port: 0 });
  await inbox.call('contacts.set', { id: bo.contactId, trust: 'blocked' });
  await inbox.stop();
  await restore(home, { replace: true });
  const again = await startTestService({ home, port: 0 });
  await expect(callerAt(again.address, bo.key).send('Let me in')).rejects.toMatchObject({ status: 403 });
});

test('a backup that cannot be written says why, and leaves what was there', async () => {
  const { call, home, service } = await startTestService();
  const place = scratchFolder();
  const existing = join(place, 'old.backup');
  writeFileSync(existing, 'earlier');
  for (const [path, overwrite, cause] of [
    [existing, false, 'exists'],
    ['relative.backup', true, 'whole path'],
    [join(place, 'missing', 'b'), true, 'no folder'],
    [place, true, 'not a plain file'],
    [join(home, 'inbox.db'), true, "Intray's own"],
  ] as const)
    await expect(call('backup.write', { path, passphrase, overwrite }), cause).rejects.toThrow(cause);

  const interrupted = call('backup.write', { path: existing, passphrase, overwrite: true }).catch(String);
  await expect(call('backup.write', { path: join(place, 'b'), passphrase })).rejects.toThrow(
    'Another backup',
  );
  await service.stop();
  expect(await interrupted).toContain('was stopped');
  expect(readdirSync(place)).toEqual(['old.backup']);
  expect(readFileSync(existing, 'utf8')).toBe('earlier');
  expect(readdirSync(home)).not.toContain('unfinished');
});

test('the copy that a crash left behind goes at the next start', async () => {
  const home = scratchFolder();
  mkdirSync(join(home, 'unfinished'));
  writeFileSync(join(home, 'unfinished', 'inbox.db'), database);
  await startTestService({ home });
  await expect.poll(() => readdirSync(home)).not.toContain('unfinished');
});
