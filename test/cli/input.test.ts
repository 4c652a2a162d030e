import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { cliJson, runCli } from '../support/cli.ts';
import { scratchFolder, startTestService } from '../support/service.ts';

async function withTask() {
  const { home, contact } = await startTestService();
  const bo = await contact();
  const { id } = await bo.send('', { parts: [{ raw: btoa('terms'), filename: '.profile' }] });
  const user = scratchFolder();
  const cli = (words: string[], input: string | Buffer = '') =>
    runCli(home, words, { input, env: { HOME: user, USERPROFILE: user } });
  const lastParts = async () => (await bo.get(id)).status.message.parts;
  return { home, id, user, cli, lastParts };
}

test('every path may have a tilde or quotes, or be a file: address', async () => {
  const { home, id, user, cli } = await withTask();
  const saved = join(user, 'my terms.txt');
  await cli(['save', id, '1', '~/my terms.txt']);
  expect(readFileSync(saved, 'utf8')).toBe('terms');

  await cli([
    'ask',
    id,
    '--file=~/my terms.txt',
    `--file="${saved}" `,
    `--file=${pathToFileURL(saved).href}`,
  ]);
  expect((await cliJson(home, 'show', id)).entries.at(-1).parts).toMatchObject(
    Array(3).fill({ filename: 'my terms.txt', size: 5 }),
  );

  await cli(['responder', 'set', 'main', '--instructions-file=~/my terms.txt', '--', process.execPath]);
  expect(await cliJson(home, 'responder', 'list')).toMatchObject([{ instructions: 'terms' }]);

  await cli(['relay', 'invite', '--data=~/relay']);
  expect(existsSync(join(user, 'relay', 'relay.db'))).toBe(true);
});

test('a path that cannot take a file is named, with what is wrong', async () => {
  const { id, user, cli } = await withTask();
  const missing = `There is no folder ${join(user, 'gone')}.\n`;
  expect((await cli(['save', id, '1', '~/gone/a.txt'])).stderr).toBe(missing);
  expect((await cli(['export', '--thread', id, '~/gone/a.md'])).stderr).toBe(missing);
  expect((await cli(['save', id, '1', '~'])).stderr).toBe(`${user} is a folder. Add a name for the file.\n`);
});

test('a wrong file number is answered with the right ones', async () => {
  const { id, cli } = await withTask();
  expect((await cli(['save', id, '2', '~/a'])).stderr).toBe(
    'This task has no file 2. It has:\n  File 1: .profile (5 B)\n',
  );
});

test('text saved on Windows goes out as it reads, and another encoding is refused', async () => {
  const { id, user, cli, lastParts } = await withTask();
  await cli(['ask', id, '--text', '-', '--data', '\uFEFF{"a": 1}\r'], '\uFEFFCafé?\r\n会议\r\n');
  expect(await lastParts()).toMatchObject([{ text: 'Café?\n会议' }, { data: { a: 1 } }]);

  for (const bytes of [Buffer.from('\uFEFFCafé', 'utf16le'), Buffer.from('Café', 'latin1')]) {
    writeFileSync(join(user, 'a.txt'), bytes);
    for (const words of [
      ['reply', id, '--text', '-'],
      ['drafts', 'send', id, '1', '--text', '-'],
      ['card', '-'],
      ['responder', 'set', 'main', '--instructions-file', '~/a.txt', '--', process.execPath],
    ])
      expect(await cli(words, bytes)).toMatchObject({
        code: 1,
        stderr: expect.stringContaining('not UTF-8'),
      });
  }
});
