import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { keyBlockFor } from '../../src/shared/key-block.ts';
import { cliJson, runCli } from '../support/cli.ts';
import { scratchFolder, startTestService } from '../support/service.ts';
import { startSdkAgent } from './sdk-agent.ts';

test('send, read the question, answer, and cancel, from a terminal', async () => {
  const [ana, bo] = await Promise.all([startTestService(), startTestService({ handle: 'bo' })]);
  const { address, key } = await bo.contact('ana');
  const file = join(scratchFolder(), 'notes.txt');
  writeFileSync(file, 'notes');

  const stuck = await runCli(ana.home, ['send', address, '--text', 'No key']);
  expect(stuck).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/HTTP 401[^]*intray sent retry \S+ --key KEY/),
  });

  const input = keyBlockFor(address, key!);
  const sent = await runCli(ana.home, ['--json', 'send', '-', '--text', 'Free?', '--file', file], { input });
  const { id, delivery } = JSON.parse(sent.stdout);
  await bo.call('tasks.answer', { id: delivery.remoteTaskId, kind: 'ask', text: 'When?\u001B[2J' });
  const asked = await runCli(ana.home, ['sent', 'status', id, '--wait', '1m']);
  expect(asked.stdout).toContain(String.raw`When?\u001b[2J`);
  expect(asked.stdout).toContain(`intray sent answer ${id}`);

  expect(await cliJson(ana.home, 'sent', 'answer', id, '--text', 'Thursday.')).toMatchObject({
    state: 'submitted',
  });
  expect(await cliJson(ana.home, 'sent', 'cancel', id)).toMatchObject({
    state: 'canceled',
    delivery: { state: 'settled' },
  });
  expect(await bo.call('tasks.get', { id: delivery.remoteTaskId })).toMatchObject({
    state: 'canceled',
    hasFiles: true,
  });
});

test('send says when a task may have run, and what the owner can do', async () => {
  const [ana, agent] = await Promise.all([startTestService(), startSdkAgent()]);
  agent.intercept(({ method }, response, next) =>
    method === 'POST' ? void response.sendStatus(500) : next(),
  );
  expect(
    await runCli(ana.home, ['send', agent.origin, '--subject', 'Oslo', '--text', 'Rain?', '--wait', '1m']),
  ).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/Oslo[^]*This may have run[^]*intray sent retry[^]*intray sent cancel/),
  });
});

test('send --wait prints the reply', async () => {
  const [ana, agent] = await Promise.all([startTestService(), startSdkAgent()]);
  const command = runCli(ana.home, [
    'send',
    agent.origin.replace('http://', ''),
    '--text',
    'Rain?',
    '--wait',
    '1m',
  ]);
  (await agent.execution()).status('completed', 'All day.');
  expect(await command).toMatchObject({ code: 0, stdout: expect.stringContaining('All day.') });
});
