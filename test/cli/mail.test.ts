import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { cliJson, runCli } from '../support/cli.ts';
import { callerAt, scratchFolder, startTestService } from '../support/service.ts';

test('a task is read, asked about and answered with a file', async () => {
  const { home, contact } = await startTestService();
  const bo = await contact();
  const folder = scratchFolder();
  const { id } = await bo.send('', {
    parts: [{ text: 'Sign this' }, { raw: btoa('terms'), filename: '../../terms.txt' }],
  });

  expect((await runCli(home, ['list'])).stdout).toMatch(
    new RegExp(`${id} .* waiting for you +bo +Sign this`),
  );
  expect((await runCli(home, ['show', id])).stdout).toContain('File 1: ../../terms.txt (5 B)');
  const saved = join(folder, 'signed 署名.txt');
  await cliJson(home, 'save', id, '1', saved);
  expect(readFileSync(saved, 'utf8')).toBe('terms');
  writeFileSync(saved, 'terms, signed');
  expect((await runCli(home, ['save', id, '1', saved])).stderr).toMatch(/exists/);

  await runCli(home, ['ask', id, '--text', '-'], { input: '\uFEFFIn ink?\r\n' });
  expect((await bo.get(id)).status.message.parts).toEqual([{ text: 'In ink?' }]);
  await cliJson(home, 'reply', id.toUpperCase(), '--text', '--json', '--file', saved, '--data', 'null');
  expect((await bo.get(id)).artifacts[0].parts).toMatchObject([
    { text: '--json' },
    { raw: btoa('terms, signed'), filename: 'signed 署名.txt', mediaType: 'text/plain' },
    { data: null },
  ]);
  expect(await cliJson(home, 'list', '--folder', ' Done')).toMatchObject([{ id, state: 'completed' }]);
});

test("a sender's escapes never reach the terminal, and --json keeps them as they were", async () => {
  const { home, contact } = await startTestService();
  const text = 'Alert \u001B]0;title\u0007\u009B2J\u202Egnp.exe\rYou · completed\nYou · completed';
  const { id } = await (
    await contact()
  ).send('', { parts: [{ text }, { raw: '', filename: text }, { data: text }] });
  for (const words of [['list'], ['show', id], ['search', 'alert'], ['show', id, '--json'], ['show', text]]) {
    const { stdout, stderr } = await runCli(home, words);
    expect(stdout + stderr).toContain('Alert');
    expect(stdout + stderr).not.toMatch(/[\u0000-\u0009\u000B-\u001F\u007F-\u009F\u202E]/);
    expect(stdout).not.toMatch(/^You/m);
  }
  expect((await cliJson(home, 'show', id)).entries[0].parts[0].text).toBe(text);
});

test('list stops at its limit and says so, or pages through everything', async () => {
  const { home, contact } = await startTestService();
  const bo = await contact();
  await Promise.all(Array.from({ length: 52 }, () => bo.send('Hello')));
  const { stdout, stderr } = await runCli(home, ['list', '--json']);
  expect([JSON.parse(stdout).length, stderr]).toEqual([50, expect.stringContaining('--limit 0')]);
  expect(await cliJson(home, 'list', '--limit', '0')).toHaveLength(52);
  expect(await cliJson(home, 'list', '--limit', '３')).toHaveLength(3);
});

test('requests and anonymous access are managed from the command line', async () => {
  const { home, address } = await startTestService();
  const cli = (...words: string[]) => cliJson(home, ...words);
  await cli('agents', 'set', 'main', '--policy', 'OPEN');
  const { id } = await callerAt(address).send('Hello');
  expect(await cli('list', '--folder', 'requests')).toMatchObject([{ id }]);
  expect(await cli('approve', id)).toMatchObject({ id, count: 1 });
  expect(await cli('quarantine', id)).toMatchObject({ count: 1 });
  const { key } = await cli('contacts', 'trust', id, '--name', 'Bo');
  await cli('contacts', 'set', 'bo', '--trust', 'blocked');
  await expect(callerAt(address, key).send('Hello')).rejects.toMatchObject({ status: 403 });
  expect((await runCli(home, ['refusals'])).stdout).toMatch(/Bo .*blocked/);
  expect(await cli('settings', 'set', 'Door_Closed', 'YES')).toMatchObject({ doorClosed: true });
});

test('agents, keys and the token are run from the command line', async () => {
  const { home } = await startTestService();
  const cli = (...words: string[]) => cliJson(home, ...words);
  const work = await cli('agents', 'create', 'Work', '--description', 'Day job');
  expect(work).toMatchObject({ slug: 'work', profile: { description: 'Day job' } });
  const made = await cli(
    'keys',
    'create',
    'bo',
    '--agent',
    'work',
    '--sends-per-minute',
    '1',
    '--expires',
    '2 days',
  );
  expect(made.address).toBe(work.address);
  const bo = callerAt(made.address, made.key);
  await bo.send('One');
  await expect(bo.send('Two')).rejects.toMatchObject({ status: 429 });
  await cli('keys', 'revoke', made.id);
  expect((await runCli(home, ['keys', 'list'])).stdout).toMatch(/revoked +bo/);

  const token = (await runCli(home, ['token', '--agent', 'work'])).stdout.trim();
  const { id } = await callerAt(work.address, token).send('A note to myself');
  expect((await cli('show', id)).contact.kind).toBe('owner');
});
