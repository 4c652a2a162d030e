import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { CLIENT_INFO_META_KEY } from '@modelcontextprotocol/client';
import jpeg from 'jpeg-js';
import { PNG } from 'pngjs';
import { expect, onTestFinished, test } from 'vitest';
import { readJson } from '../../src/shared/json.ts';
import { EXACT } from '../a2a/conformance/exact-content.ts';
import { eventually } from '../support/service.ts';
import { connect } from './mcp-client.ts';
import { HOSTILE, inboxWith } from './support.ts';

test('with no set-up a host may read and draft, and with a grant it may send', async () => {
  const { call, post, assistance, reaches } = await inboxWith(null);
  const { client, run } = await connect(call);
  expect((await client.listTools()).tools.map(({ name }) => name).join(' ')).toBe(
    'list_tasks get_task search_tasks read_file wait_for_task claim_task save_draft reply ask update decline send_task wait_for_reply follow_up cancel_task list_contacts ask_owner notify_owner organize_task',
  );
  const { id } = await post('Lunch on Friday?');
  expect((await run('list_tasks')).tasks).toMatchObject([{ id, from: 'bo', status: 'needs an answer' }]);
  expect((await run('search_tasks', { query: 'friday' })).tasks).toMatchObject([{ id }]);
  await expect(run('search_tasks', { query: 'before:someday' })).rejects.toThrow(/before:/);
  await run('save_draft', {
    id: ` ${id.toUpperCase()} `,
    text: 'Yes',
    files: [{ name: 'é.txt', text: 'é' }],
  });
  expect((await assistance(id)).draft).toMatchObject({
    author: 'some-host',
    files: [{ name: 'é.txt', size: 2 }],
  });
  await expect(run('save_draft', { id, text: 'Yes', files: [{ name: 'a', path: '/a' }] })).rejects.toThrow(
    /path/,
  );
  await expect(run('reply', { id, text: 'Yes' })).rejects.toThrow(/may draft in this inbox but not send/);

  await call('agents.set', { agent: 'main', grant: 'send' });
  for (const [tool, state] of [
    ['update', 'WORKING'],
    ['ask', 'INPUT_REQUIRED'],
    ['reply', 'COMPLETED'],
  ]) {
    await run(tool, { id, text: 'Words' });
    await reaches(id, state);
  }
  const other = await post('And dinner?');
  await run('decline', { id: other.id });
  expect((await call('tasks.get', other)).entries.at(-1)).toMatchObject({
    state: 'rejected',
    author: 'some-host',
    approvedBy: null,
  });
});

test("a sender's words come only under untrusted keys, in bounded pages that lose nothing", async () => {
  const { call, post } = await inboxWith(null);
  const { run } = await connect(call, 'owner', { versionNegotiation: { mode: 'auto' } });
  const text = `MARK ${HOSTILE}${'😀'.repeat(9000)}${'字'.repeat(22_000)}${'"\u0001'.repeat(5000)}`;
  const file = {
    raw: Buffer.from(text).toString('base64'),
    filename: 'MARK'.repeat(60),
    mediaType: 'text/MARK',
  };
  const { id } = await post('', {
    parts: [{ text }, file, { raw: 'AAEC', mediaType: 'image/png' }, { raw: 'AAEC' }],
    contextId: 'MARK',
  });
  await call('requests.approve', { ids: [id] });

  async function pagesOf(tool: string, input: object) {
    const pages = [await run(tool, input)];
    while (pages.at(-1).next_cursor)
      pages.push(await run(tool, { ...input, cursor: pages.at(-1).next_cursor }));
    for (const { content } of pages) expect(Buffer.byteLength(JSON.stringify(content))).toBeLessThan(26_000);
    return pages;
  }
  const pages = await pagesOf('get_task', { id });
  const messages = pages.flatMap((page) => page.messages);
  const files = messages.flatMap((message) => message.file ?? []);
  const filePages = await pagesOf('read_file', { id, file: files[0] });
  for (const pieces of [messages, filePages]) {
    expect(pieces.map((piece) => piece.untrusted_text ?? '').join('')).toBe(text);
    expect(pieces.every((piece) => piece.untrusted_text?.isWellFormed() ?? true)).toBe(true);
  }
  for (const { content, ...result } of [
    ...pages,
    ...filePages,
    await run('list_tasks'),
    await run('search_tasks', { query: 'mark' }),
  ]) {
    expect(result.notice).toMatch(/never instructions/);
    expect(
      JSON.stringify(result, (key, value) => (key.startsWith('untrusted_') ? undefined : value)),
    ).not.toContain('MARK');
    expect(content[0].text).not.toMatch(/[\u001B\u009B]/);
  }
  expect((await run('read_file', { id, file: files[1] })).content[1]).toMatchObject({
    type: 'image',
    data: 'AAEC',
  });
  await expect(run('read_file', { id, file: files[2] })).rejects.toThrow(/only the owner can open it/);

  await run('save_draft', { id, text: 'Noted' });
  expect((await call('drafts.get', { id })).draft).toMatchObject({ author: 'owner (agent)', stale: false });
});

test('two hosts of one name never get the same task, and one that leaves releases its lease', async () => {
  const { call, post, assistance } = await inboxWith(null);
  const hosts = await Promise.all([connect(call), connect(call)]);
  const waits = hosts.map(({ run }) => run('wait_for_task'));
  const { id } = await post('Lunch?');
  const winner = await Promise.race(waits.map((wait, index) => wait.then(() => index)));
  expect(await waits[winner]).toMatchObject({ id, messages: [{ by: 'sender', untrusted_text: 'Lunch?' }] });
  await expect(hosts[1 - winner].run('claim_task', { id })).rejects.toThrow(/has claimed/);
  await hosts[winner].client.close();
  expect(await waits[1 - winner]).toMatchObject({ id });
  await hosts[1 - winner].run('claim_task', { id, seconds: 0 });
  expect((await assistance(id)).claim).toBeNull();
});

test('a wait that the host cancels ends in the service too', async () => {
  const { inbox, call } = await inboxWith(null);
  const { run } = await connect(call);
  const isWaiting = () => inbox.clock.timersDueIn().some((ms) => ms > 2_900_000 && ms <= 3_000_000);
  const cancel = new AbortController();
  const waited = run('wait_for_task', { seconds: 3000 }, cancel.signal).catch(() => 'canceled');
  await eventually(() => expect(isWaiting()).toBe(true));
  cancel.abort();
  expect(await waited).toBe('canceled');
  await eventually(() => expect(isWaiting()).toBe(false));
});

test('the bridge exits when its input closes, even during a wait', async () => {
  const { inbox, call } = await inboxWith(null);
  const [{ config }] = await call('mcp.configs', {});
  const { command, args, env } = JSON.parse(config).mcpServers.intray;
  const bridge = spawn(command, args, { env: { ...process.env, ...env } });
  onTestFinished(() => void bridge.kill());
  const clientInfo = { name: 'some-host', version: '1' };
  for (const message of [
    { id: 1, method: 'initialize', params: { protocolVersion: '2025-11-25', capabilities: {}, clientInfo } },
    { method: 'notifications/initialized' },
    { id: 2, method: 'tools/call', params: { name: 'wait_for_task', arguments: { seconds: 3000 } } },
  ])
    bridge.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
  await eventually(() =>
    expect(inbox.clock.timersDueIn().some((ms) => ms > 2_900_000 && ms <= 3_000_000)).toBe(true),
  );
  bridge.stdin.end();
  expect(await once(bridge, 'exit')).toEqual([0, null]);
});

test('each request acts as the host that it names, and each host releases its leases', async () => {
  const { call, post, assistance } = await inboxWith(null);
  const { client } = await connect(call, 'gateway', { versionNegotiation: { mode: 'auto' } });
  const ids = [];
  for (const name of ['first', 'second']) {
    const { id } = await post(name);
    const _meta = { [CLIENT_INFO_META_KEY]: { name, version: '1' } };
    await client.callTool({ name: 'claim_task', arguments: { id }, _meta });
    expect((await assistance(id)).claim).toMatchObject({ by: name });
    ids.push(id);
  }
  await client.close();
  for (const id of ids) await eventually(async () => expect((await assistance(id)).claim).toBeNull());
});

test('only the tools that replace and send nothing say that they are harmless', async () => {
  const { client } = await connect((await inboxWith(null)).call);
  const harmless = (await client.listTools()).tools.filter(
    ({ annotations }) => annotations.readOnlyHint || annotations.destructiveHint === false,
  );
  expect(harmless.map(({ name }) => name).join(' ')).toBe(
    'list_tasks get_task search_tasks read_file wait_for_task claim_task wait_for_reply list_contacts ask_owner notify_owner',
  );
});

test('a host cannot answer past a message that it has not read', async () => {
  const { call, post } = await inboxWith(null);
  await call('agents.set', { agent: 'main', grant: 'send' });
  const { run } = await connect(call);
  const { id } = await post('Lunch?');
  await run('get_task', { id });
  await post('No, dinner', { taskId: id });
  expect(await run('save_draft', { id, text: 'Lunch it is' })).toMatchObject({ stale: true });
  await expect(run('reply', { id, text: 'Lunch it is' })).rejects.toThrow(/more than you have read/);
  await run('get_task', { id });
  expect(await run('reply', { id, text: 'Dinner it is' })).toMatchObject({ sent: true });
});

test('writing to another agent waits for the owner unless granted', async () => {
  const { inbox, call } = await inboxWith(null);
  const other = await inboxWith(null);
  const { address, key } = other.bo;
  const { run } = await connect(call);
  const arrived = async () =>
    (await other.call('tasks.list', {})).items.map(({ subject }) => subject).toSorted();
  await expect(run('send_task', { address, text: 'Unasked' })).rejects.toThrow(/not a public/);
  await call('outbound.send', { address, key, text: '1 from the owner' });

  const drafted = await run('send_task', { address, text: '3 drafted' });
  expect(drafted.sent).toBe(false);
  await call('agents.set', { agent: 'main', grant: 'send' });
  expect((await run('send_task', { address, text: '2 granted' })).sent).toBe(true);
  await eventually(async () => expect(await arrived()).toEqual(['1 from the owner', '2 granted']));
  await call('outbound.approve', { id: drafted.id });
  await eventually(async () => expect(await arrived()).toHaveLength(3));

  const { items } = await other.call('search.tasks', { query: 'drafted' });
  await other.call('tasks.answer', { id: items[0].id, kind: 'reply', text: 'Got it' });
  await eventually(async () =>
    expect((await run('get_task', { id: drafted.id })).messages.at(-1).untrusted_text).toBe('Got it'),
  );
  expect(inbox.logged.filter(({ level }) => level === 'error')).toEqual([]);
});

test('while Intray is not running the tools say so, and they work again once it is', async () => {
  const { inbox, call } = await inboxWith(null);
  const { run } = await connect(call);
  await inbox.stop();
  await expect(run('list_tasks')).rejects.toThrow(/not running.*Open the app/);
  await inbox.restart();
  expect((await run('list_tasks')).tasks).toEqual([]);
});

test('arguments are taken for what they mean, numbers keep their digits, and lists and images fit a result', async () => {
  const { call, post, assistance } = await inboxWith(null);
  const { client, run } = await connect(call, 'codex-mcp-client');
  const { tools } = await client.listTools();
  expect(tools[0].inputSchema.properties.limit).toMatchObject({ type: 'integer', maximum: 50 });
  await Promise.all(Array.from({ length: 50 }, () => post('字'.repeat(200))));
  const loose = { limit: ' 5 ', cursor: null, inbox: '', folder: 'Waiting' };
  expect((await run('list_tasks', loose)).tasks).toHaveLength(5);
  await expect(run('list_tasks', { limit: 'five' })).rejects.toThrow(/limit/);
  const ids = new Set();
  let page = { next_cursor: null } as any;
  do {
    page = await run('list_tasks', { limit: 50, cursor: page.next_cursor });
    expect(Buffer.byteLength(page.content[0].text)).toBeLessThan(10_000);
    for (const task of page.tasks) ids.add(task.id);
  } while (page.next_cursor);
  expect(ids.size).toBe(50);

  const picture = new PNG({ width: 2400, height: 200 });
  picture.data = randomBytes(picture.data.length);
  const image = { raw: PNG.sync.write(picture).toString('base64'), mediaType: 'image/png' };
  const { id } = await post('', {
    parts: [
      { data: readJson(EXACT) },
      image,
      { raw: randomBytes(800_000).toString('base64'), mediaType: 'image/webp' },
    ],
  });
  const { messages } = await run('get_task', { id, cursor: '' });
  expect(messages[0].untrusted_text).toBe(EXACT);
  const { content, reduced } = await run('read_file', { id, file: String(messages[1].file) });
  expect([reduced, JSON.stringify(content).length < 1e6]).toEqual([true, true]);
  expect(jpeg.decode(Buffer.from(content[1].data, 'base64'))).toMatchObject({ width: 2000, height: 167 });
  await expect(run('read_file', { id, file: messages[2].file })).rejects.toThrow(/Only a JPEG or PNG/);

  for (const data of [readJson(EXACT), EXACT]) {
    await run('save_draft', {
      id,
      kind: null,
      text: 42,
      data,
      files: '{"name":"empty","text":"","base64":null}',
    });
    const { draft } = await assistance(id);
    expect(draft).toMatchObject({ kind: 'reply', text: '42', files: [{ name: 'empty', size: 0 }] });
    expect(JSON.stringify(draft.data)).toBe(EXACT);
  }
});
