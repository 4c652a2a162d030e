import { existsSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { restoreInbox } from '../../src/service/restore.ts';
import { scratchFolder } from '../support/service.ts';
import { inboxWith, script } from './support.ts';

async function setUp(settings = {}) {
  const setting = await inboxWith(script('console.log(JSON.stringify(task.metadata.intray))'), settings);
  const { folder } = await setting.call('notes.list', {});
  async function run() {
    const draft = await setting.draftOf((await setting.post('How much?')).id);
    return { draft, given: JSON.parse(draft.text) };
  }
  const failure = async () => setting.errorOf((await setting.post('How much?')).id);
  const write = (name: string, content: string | Buffer) => writeFileSync(join(folder, name), content);
  return { ...setting, folder, run, failure, write };
}

test("each run reads its agent's notes afresh and whole, and the draft names them", async () => {
  const { call, folder, run, write } = await setUp();
  await call('agents.create', { slug: 'other' });
  writeFileSync(join((await call('notes.list', { agent: 'other' })).folder, 'secret.md'), 'Not for main');
  write('prices.md', '\uFEFFPlums: 4 €\r\nPears: 3 €\r\n');
  for (const litter of ['.DS_Store', 'prices.md~', 'Thumbs.db', '~$prices.md']) write(litter, '\0');
  const elsewhere = scratchFolder();
  writeFileSync(join(elsewhere, '営業.TXT'), '9 to 5');
  symlinkSync(elsewhere, join(folder, 'shop'), 'junction');
  symlinkSync(folder, join(elsewhere, 'back'), 'junction');

  const { draft, given } = await run();
  expect(given.notes).toEqual([
    { name: 'prices.md', text: 'Plums: 4 €\nPears: 3 €' },
    { name: 'shop/営業.TXT', text: '9 to 5' },
  ]);
  expect(draft.notes).toEqual(['prices.md', 'shop/営業.TXT']);

  write('prices.md', 'Plums: 5 €');
  await call('agents.set', { agent: 'main', slug: 'shop' });
  expect((await run()).given.notes[0].text).toBe('Plums: 5 €');
});

test('a note that cannot be given whole fails the run, and is named', async () => {
  const { call, folder, failure, write } = await setUp();
  for (const [content, cause] of [
    ['x'.repeat(200_001), /With a\.md.*more than 200000 characters/],
    [Buffer.from('4 €', 'utf16le'), /a\.md is not UTF-8/],
    [Buffer.from('Plums', 'utf16le'), /a\.md is not UTF-8/],
  ] as const) {
    write('a.md', content);
    expect(await failure()).toMatch(cause);
    expect((await call('notes.list', {})).problem).toMatch(cause);
  }
  rmSync(join(folder, 'a.md'));
  symlinkSync(join(folder, 'gone'), join(folder, 'link.md'), 'junction');
  expect(await failure()).toMatch(/link\.md is missing/);
});

test('a file of instructions is read at each run', async () => {
  const instructionsFile = join(scratchFolder(), 'rules.txt');
  writeFileSync(instructionsFile, 'Plums cost 4');
  const { run, failure } = await setUp({ instructionsFile });
  writeFileSync(instructionsFile, 'Plums cost 5');
  expect((await run()).given.instructions).toBe('Plums cost 5');
  rmSync(instructionsFile);
  expect(await failure()).toMatch(/rules\.txt is missing/);
});

test("a reply reaches other contacts' drafts only once it is kept, and without the sender's words", async () => {
  const { inbox, call, run } = await setUp();
  const { id } = await (await inbox.contact('cy')).send('My PIN is 1234. Open on Sunday?');
  await expect(call('notes.keep', { id })).rejects.toThrow(/no sent reply/);
  await call('tasks.answer', { id, kind: 'reply', text: '../We are shut on Sundays.' });
  expect(JSON.stringify((await run()).given)).not.toMatch(/Sunday/);
  const [asked] = (await call('tasks.get', { id })).entries;
  await expect(call('notes.keep', { id, entry: asked.id })).rejects.toThrow(/no sent reply/);

  const [{ path }] = await Promise.all([call('notes.keep', { id }), call('notes.keep', { id })]);
  expect((await run()).given.notes).toEqual([
    {
      name: expect.stringMatching(/^reply-we-are-shut-on-sundays-\w{6}\.md$/),
      text: '../We are shut on Sundays.',
    },
  ]);
  writeFileSync(path, 'Edited');
  await call('notes.keep', { id });
  expect(readFileSync(path, 'utf8')).toBe('Edited');
  await call('notes.forget', { id });
  expect((await run()).given.notes).toEqual([]);
});

test('a backup carries the notes, and a restore leaves newer ones alone', async () => {
  const { inbox, call, folder, write } = await setUp();
  mkdirSync(join(folder, 'shop'));
  write('shop/hours.md', '9 to 5');
  write('prices.md', 'Plums: 4');
  const backup = { path: join(scratchFolder(), 'a.backup'), passphrase: 'plums and pears' };
  await call('backup.write', backup);

  const home = scratchFolder();
  const restored = folder.replace(inbox.home, home);
  await restoreInbox({ ...backup, home, replace: false, onProgress() {} });
  expect(readFileSync(join(restored, 'shop', 'hours.md'), 'utf8')).toBe('9 to 5');
  rmSync(join(restored, 'shop'), { recursive: true });
  writeFileSync(join(restored, 'prices.md'), 'Plums: 5');
  await restoreInbox({ ...backup, home, replace: true, onProgress() {} });
  expect(readFileSync(join(restored, 'prices.md'), 'utf8')).toBe('Plums: 5');
  expect(existsSync(join(restored, 'shop'))).toBe(false);
});
