import { writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { expect, onTestFinished, test } from 'vitest';
import { inboxWith, script } from '../agents/support.ts';
import { eventually, startTestService } from '../support/service.ts';
import { ACCEPT, reaches, start, waitingRequest } from './support.ts';

const SIZE = { type: 'object', properties: { size: { type: 'integer' } }, required: ['size'] };

test('a script gets the answer, and an exit code for each outcome', async () => {
  const inbox = await startTestService();
  const { call, home } = inbox;
  writeFileSync(join(home, 'form.json'), JSON.stringify(SIZE));
  const decide = (verdict) => (id) => call('decisions.decide', { id, verdicts: [verdict] });
  async function afterWords(id) {
    await expect(call('tasks.answer', { id, kind: 'reply', text: 'Not yet' })).rejects.toThrow(
      /only a decision/,
    );
    await call('tasks.decline', { ids: [id], reason: 'No.' });
  }
  for (const [words, answer, stdout, code] of [
    [[], decide({ type: 'accept' }), 'accepted', 0],
    [['--choice', 'eu', '--choice', 'us'], decide({ type: 'accept', values: { choice: 'us' } }), 'us', 0],
    [['--form', 'form.json'], decide({ type: 'accept', values: { size: 3 } }), '{"size":3}', 0],
    [[], decide({ type: 'reject', reason: 'Friday.' }), 'rejected: Friday.', 2],
    [[], afterWords, 'rejected: This task was declined: No.', 2],
    [['--wait', '1m'], () => inbox.clock.advance(60_000), 'no answer', 3],
  ] as [string[], (id: string) => unknown, string, number][]) {
    const { ended } = start(home, ['request', '--text', 'Deploy?', ...words]);
    const task = await waitingRequest(inbox);
    expect(task).toMatchObject({ subject: 'Deploy?', contact: { name: `Script · ${basename(home)}` } });
    expect(task.preview).toMatch(/^Deploy\?( eu · us| size)?$/);
    await answer(task.id);
    expect(await ended).toMatchObject({ stdout: `${stdout}\n`, code });
  }
  expect(await start(home, ['request']).ended).toMatchObject({ code: 1, stderr: /--text/ });
});

test('an MCP host asks, waits again and notifies, and its questions end with it', async () => {
  const inbox = await startTestService();
  const [{ config }] = await inbox.call('mcp.configs', {});
  const client = new Client({ name: 'claude-code', version: '1' });
  await client.connect(
    new StdioClientTransport({ ...JSON.parse(config).mcpServers.intray, cwd: inbox.home }),
  );
  onTestFinished(() => client.close());
  async function run(name: string, input: object) {
    const { content, isError } = (await client.callTool({ name, arguments: { ...input } })) as any;
    return isError ? content[0].text : JSON.parse(content[0].text);
  }
  const announced = [];
  inbox.service.listen((event) => announced.push(event));

  const { id, status } = await run('ask_owner', { message: 'Which port?', wait_seconds: 0 });
  expect(status).toBe('waiting');
  expect((await waitingRequest(inbox)).contact.name).toBe(`Claude Code · ${basename(inbox.home)}`);
  await eventually(() => expect(announced.find((event) => event.latest)?.latest.id).toBe(id));
  for (const values of [{}, { answer: '' }])
    await expect(
      inbox.call('decisions.decide', { id, verdicts: [{ type: 'accept', values }] }),
    ).rejects.toThrow(/Answer must be/);
  await inbox.call('tasks.answer', { id, kind: 'reply', text: '8080' });
  expect(await run('ask_owner', { id })).toEqual({ id, status: 'accepted', content: { answer: '8080' } });

  const form = run('ask_owner', { message: 'How many?', requestedSchema: SIZE, wait_seconds: 9999 });
  const verdicts = [{ type: 'accept' as const, values: { size: 2 } }];
  await inbox.call('decisions.decide', { id: (await waitingRequest(inbox)).id, verdicts });
  expect((await form).content).toEqual({ size: 2 });
  expect(await run('ask_owner', { message: 'x', requestedSchema: { type: 'array' } })).toMatch(/A form is/);

  const notice = await run('notify_owner', { message: 'Tests pass.' });
  const last = await run('ask_owner', { message: 'Anything else?', wait_seconds: 0 });
  await client.close();
  await reaches(inbox, last.id, 'canceled');
  expect((await inbox.call('tasks.acknowledge', { ids: [notice.id] })).count).toBe(1);
});

test('a local request reaches no other agent, responder, bulk action or caller', async () => {
  const { inbox, call, bo, post, draftOf, assistance } = await inboxWith(script(`console.log('Yes')`));
  await call('agents.set', { agent: 'main', grant: 'send' });
  const [asker, other] = [inbox.asAgent('asker'), inbox.asAgent('other')];
  const { id } = await asker('localRequests.open', { question: { message: 'Lunch?' } });
  const notice = await asker('localRequests.notify', { message: 'Lunch is here' });
  const mail = await post('Lunch?', { metadata: { direction: 'local', intray: { local: 'hook' } } });
  await draftOf(mail.id);
  expect(await call('tasks.get', mail)).toMatchObject({ direction: 'incoming', contact: { kind: 'caller' } });
  expect(await assistance(id)).toMatchObject({ draft: null, run: null, canRedo: false });

  await eventually(async () =>
    expect((await call('search.tasks', { query: 'lunch' })).items).toHaveLength(3),
  );
  for (const agent of [asker, other]) {
    expect((await agent('tasks.list', { folder: 'all' })).items).toHaveLength(1);
    expect((await agent('search.tasks', { query: 'lunch' })).items).toHaveLength(1);
    expect(await agent('tasks.wait', { seconds: 0 })).toBeNull();
    for (const name of ['tasks.get', 'tasks.thread', 'tasks.claim', 'drafts.save', 'tasks.answer'] as const)
      await expect(agent(name, { id, kind: 'reply', text: 'Yes' } as never)).rejects.toThrow(/no task/);
    await expect(agent('decisions.decide', { id, verdicts: ACCEPT })).rejects.toThrow(/Only the owner/);
  }
  await expect(other('localRequests.wait', { id, seconds: 0, withdraws: true })).rejects.toThrow(/no task/);
  await expect(bo.get(id)).rejects.toThrow(/no task/);

  const ids = [id, notice.id];
  for (const name of ['tasks.decline', 'tasks.acknowledge', 'tasks.delete', 'requests.quarantine'] as const)
    expect((await call(name, { ids })).count, name).toBe(0);
  expect(await asker('localRequests.wait', { id, seconds: 0 })).toEqual({ id, status: 'waiting' });
  expect((await call('contacts.list', {})).map(({ kind }) => kind)).not.toContain('local');
});

test('an agent in a loop cannot bury the Inbox', async () => {
  const agent = (await startTestService()).asAgent();
  const notify = () => agent('localRequests.notify', { message: 'Again' });
  await Promise.all(Array.from({ length: 100 }, notify));
  await expect(notify()).rejects.toThrow(/100 of these/);
  expect((await agent('localRequests.open', { question: { message: 'Stop?' } })).status).toBe('waiting');
});
