import { expect, test } from 'vitest';
import { table } from '../../src/cli/terminal.ts';
import { cliJson, runCli } from '../support/cli.ts';
import { startTestService } from '../support/service.ts';

test('columns line up in any script', () => {
  const names = ['李雷', 'ユー', 'Zoe\u0308', '🙂', 'Bo'];
  expect(table(names.map((name) => [name, '|'])).split('\n')).toEqual([
    '李雷  |',
    'ユー  |',
    'Zoe\u0308   |',
    '🙂    |',
    'Bo    |',
  ]);
});

test('an invitation warns its owner only while the address is local', async () => {
  const { home } = await startTestService();
  expect((await runCli(home, ['keys', 'create', 'bo'])).stdout).toMatch(/this computer only[^]*───/);
  await cliJson(home, 'settings', 'set', 'public-url', 'inbox.example.org');
  expect((await runCli(home, ['keys', 'create', 'cy'])).stdout).not.toContain('this computer only');
});

test('a task mentions its draft, and a snooze its end time', async () => {
  const { home, contact, asAgent } = await startTestService();
  const { id } = await (await contact()).send('Thursday?');
  await asAgent()('drafts.save', { id, text: 'Yes.' });
  const printed = async (...words: string[]) => (await runCli(home, words)).stdout;
  expect(await printed('list')).toContain('waiting for you, draft');
  expect(await printed('show', id)).toContain(`intray drafts show ${id}`);
  expect(await printed('snooze', id, '--for', '2d')).toMatch(/^Snoozed 1 task until \d{4}-/);
  expect(await printed('snooze', id, '--for', '0')).toBe('Woke 1 task.\n');
});

test('the settings table leaves out the password of a ping address', async () => {
  const { home } = await startTestService();
  const { stdout } = await runCli(home, [
    'settings',
    'set',
    'ping-url',
    'https://jo:s3cret@ntfy.example/topic',
  ]);
  expect(stdout).toContain('https://jo:…@ntfy.example/topic');
});
