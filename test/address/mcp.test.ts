// `ADDRESS/mcp` with the official client, and the OpenAPI description.
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { describe, expect, onTestFinished, test } from 'vitest';
import { z } from 'zod';
import { bindingAt } from '../../src/a2a/server/routes.ts';
import { keyBlockFor } from '../../src/shared/key-block.ts';
import { MB } from '../../src/shared/limits.ts';
import { inStep, startRelayedService } from '../support/relay.ts';
import { callerAt, eventually, startTestService } from '../support/service.ts';

const REVISIONS = { earlier: {}, current: { versionNegotiation: { mode: { pin: '2026-07-28' } } } } as const;

async function connect(address: string, key?: string, options = {}) {
  const client = new Client({ name: 'assistant', version: '1' }, options);
  const requestInit = { headers: key ? { authorization: `Bearer ${key}` } : {} };
  await client.connect(new StreamableHTTPClientTransport(new URL(`${address}mcp`), { requestInit }));
  onTestFinished(() => client.close());
  async function run(name: string, given: Record<string, unknown>) {
    const { content, isError } = (await client.callTool({ name, arguments: given })) as any;
    return { ...JSON.parse(content[0].text), isError, blocks: content.slice(1) };
  }
  return { client, run };
}

const answer = (ana, id: string, kind: string, text: string, rest = {}) =>
  ana.call('tasks.answer', { id, kind, text, ...rest });
const inbox = async (ana, folder = 'inbox') => (await ana.call('tasks.list', { folder })).items;
const post = (url: string, body: object, headers = {}) =>
  fetch(url, {
    method: 'POST',
    headers: { 'content-type': 'application/json', ...headers },
    body: JSON.stringify({ jsonrpc: '2.0', ...body }),
  });

describe.each([
  ['directly', 'earlier'],
  ['directly', 'current'],
  ['through a relay', 'earlier'],
  ['through a relay', 'current'],
] as const)('%s, in the %s revision', (path, revision) => {
  test('an assistant sends, answers a question, collects the reply and cancels', async () => {
    const ana = path === 'directly' ? await startTestService() : (await startRelayedService()).ana;
    const skills = [{ id: 'review', name: 'Review', description: 'Reads a draft.' }];
    await ana.call('agents.set', {
      agent: 'main',
      profile: { name: 'Ana Lima', description: 'Editor.', skills },
    });
    const { address, key } = await ana.contact();
    const { client, run } = await connect(address, key, REVISIONS[revision]);
    const { tools } = await client.listTools();
    expect(tools.map(({ name }) => name)).toEqual(['send_message', 'get_reply', 'cancel_task']);
    expect(tools[0].description).toMatch(/Ana Lima[^]*Editor\.[^]*Review: Reads a draft/);
    expect(tools[0].inputSchema).toMatchObject({
      required: ['text'],
      properties: { task_id: { type: 'string' }, wait_seconds: { type: 'integer' } },
    });

    const file = { name: 'draft.bin', bytes: Buffer.alloc(MB, 7).toString('base64') };
    const first = { text: 'Will you read this?', subject: 'Draft', message_id: 'one', files: [file] };
    const { task_id, ...sent } = await run('send_message', first);
    expect(sent).toMatchObject({ state: 'submitted', next: expect.stringContaining('get_reply') });
    expect(await run('send_message', first)).toMatchObject({ task_id });
    expect(await inbox(ana)).toMatchObject([{ id: task_id, subject: 'Draft' }]);
    expect((await callerAt(address, key).get(task_id)).history[0].parts[1].raw).toBe(file.bytes);

    const waiting = run('get_reply', { task_id, wait_seconds: 3600 });
    await answer(ana, task_id, 'ask', 'By when?', { files: [{ name: 'a.txt', base64: 'aGk=' }] });
    expect(await waiting).toMatchObject({
      state: 'input-required',
      question: 'By when?',
      blocks: [{ resource: { blob: 'aGk=' } }],
    });
    expect(await run('send_message', { task_id, text: 'Friday' })).toMatchObject({
      task_id,
      state: 'submitted',
    });
    await answer(ana, task_id, 'reply', 'Done.', {
      data: { ok: true },
      files: [{ name: 'a.png', base64: 'aGk=' }],
    });
    expect(await run('get_reply', { task_id })).toMatchObject({
      state: 'completed',
      reply: 'Done.',
      data: [{ ok: true }],
      blocks: [{ type: 'image', mimeType: 'image/png', data: 'aGk=' }],
    });

    expect(await run('cancel_task', { task_id })).toMatchObject({
      isError: true,
      error: { code: 'task_not_cancelable' },
    });
    const other = await run('send_message', { text: 'Never mind' });
    expect(await run('cancel_task', { task_id: other.task_id })).toMatchObject({ state: 'canceled' });
  });
});

test('the relay serves it while the owner is away, and the mail arrives once', async () => {
  const { ana, wake, publicAddress } = await startRelayedService();
  await ana.stranger();
  const { address, key } = await ana.contact();
  const answered = await callerAt(address, key).send('Earlier');
  await answer(ana, answered.id, 'reply', 'Left at the relay.');
  await inStep(ana);
  await ana.stop();

  const { client, run } = await connect(address, key);
  expect((await client.listTools()).tools).toHaveLength(3);
  expect(await run('get_reply', { task_id: answered.id })).toMatchObject({ reply: 'Left at the relay.' });
  const bytes = Buffer.alloc(MB, 1).toString('base64');
  const { task_id } = await run('send_message', {
    text: 'At night',
    wait_seconds: 50,
    files: [{ name: 'a', bytes }],
  });
  await run('send_message', { task_id, text: 'And more' });
  const dropped = await run('send_message', { text: 'Never mind' });
  expect(await run('cancel_task', { task_id: dropped.task_id })).toMatchObject({ state: 'canceled' });
  const stranger = await connect(publicAddress.replace('main/', ''), undefined, REVISIONS.current);
  const anonymous = await stranger.run('send_message', { text: 'Hello', name: 'Kit' });

  const waiting = run('get_reply', { task_id, wait_seconds: 50 });
  await wake();
  expect(await inbox(ana, 'requests')).toMatchObject([{ id: anonymous.task_id }]);
  expect((await callerAt(publicAddress).get(anonymous.task_id)).history[0].metadata.intray).toEqual({
    name: 'Kit',
  });
  const caller = callerAt(address, key);
  expect((await caller.get(task_id)).history.map(({ parts }) => parts.at(-1))).toMatchObject([
    { raw: bytes },
    { text: 'And more' },
  ]);
  expect((await caller.get(dropped.task_id)).status.state).toBe('TASK_STATE_CANCELED');
  await answer(ana, task_id, 'reply', 'Good morning.');
  expect(await waiting).toMatchObject({ state: 'completed', reply: 'Good morning.' });
});

test('keys, policy, visibility and limits are those of A2A', async () => {
  const ana = await startTestService();
  await ana.call('agents.set', { agent: 'main', profile: { description: 'For contacts only.' } });
  const bo = await ana.contact('bo', { sendsPerMinute: 2 });
  const url = `${ana.address}mcp`;
  const send = { id: 1, method: 'tools/call', params: { name: 'send_message', arguments: { text: 'Hi' } } };
  expect((await post(url, send)).status).toBe(401);
  await expect(connect(ana.address, 'wrong')).rejects.toThrow();
  expect(JSON.stringify(await (await connect(ana.address)).client.listTools())).not.toContain(
    'For contacts only',
  );

  const { run } = await connect(ana.address, bo.key);
  const { id } = await bo.send('By A2A');
  expect(await run('send_message', { text: ' ' })).toMatchObject({ isError: true, error: { field: 'text' } });
  expect(await run('send_message', { text: 'Third' })).toMatchObject({
    isError: true,
    error: { code: 'rate_limited' },
  });
  const cy = await connect(ana.address, (await ana.contact('cy')).key);
  expect(await cy.run('get_reply', { task_id: id })).toMatchObject({ error: { code: 'task_not_found' } });

  await ana.call('agents.set', { agent: 'main', visibility: 'private' });
  const [hidden, missing] = await Promise.all(
    [url, url.replace('main', 'none')].map(async (each) => {
      const response = await post(each, { id: 1, method: 'tools/list' });
      return [response.status, await response.text()];
    }),
  );
  expect(hidden).toEqual([404, missing[1]]);
  expect(await inbox(ana)).toHaveLength(1);
});

test('a stranger gets an offered key, which goes on in the same task', async () => {
  const ana = await startTestService();
  await ana.stranger();
  const stranger = await connect(ana.address);
  const { task_id } = await stranger.run('send_message', { text: 'Hello' });
  const { key } = await ana.call('contacts.trustSender', { id: task_id, name: 'Kit', offer: true });
  expect((await stranger.run('get_reply', { task_id })).message).toContain(key);
  const { run } = await connect(ana.address, key);
  for (const caller of [stranger.run, run])
    expect(await caller('send_message', { task_id, text: 'Thanks' })).toMatchObject({
      task_id,
      state: 'submitted',
    });
  await answer(ana, task_id, 'reply', 'Welcome.');
  expect(await run('get_reply', { task_id })).toMatchObject({ reply: expect.stringMatching(/^Welcome\./) });
});

test('it keeps to the transport, and the invitation has a config that works', async () => {
  const ana = await startTestService();
  const { address, key } = await ana.contact();
  const config = JSON.parse(/^\{$[^]*?^\}$/m.exec(keyBlockFor(address, key!))![0]);
  const { url, headers } = config.mcpServers.ana;
  expect((await post(url, { method: 'notifications/initialized' }, headers)).status).toBe(202);
  const pong = await post(url, { id: 'a', method: 'ping' }, headers);
  expect([pong.headers.get('mcp-session-id'), await pong.json()]).toEqual([
    null,
    { jsonrpc: '2.0', id: 'a', result: {} },
  ]);
  for (const each of [url, url.replace('main/', '')])
    for (const method of ['GET', 'DELETE']) expect((await fetch(each, { method })).status).toBe(405);
  const codeOf = async (body: object, more = {}) =>
    (await (await post(url, { id: 1, ...body }, { ...headers, ...more })).json()).error.code;
  expect(await codeOf({ method: 'resources/list' })).toBe(-32_601);
  expect(await codeOf({ method: 'tools/call', params: { name: 'constructor' } })).toBe(-32_602);
  expect(await codeOf({ method: 'ping' }, { 'mcp-protocol-version': '2099-01-01' })).toBe(-32_022);
  expect(
    await codeOf({ method: 'tools/list' }, { 'mcp-protocol-version': '2026-07-28', 'mcp-method': 'ping' }),
  ).toBe(-32_020);
});

test('an agent that is called mcp keeps its address', async () => {
  const ana = await startTestService();
  await ana.call('agents.create', { slug: 'mcp' });
  const bo = await ana.contact('bo', { agent: 'mcp' });
  const { id } = await bo.send('By A2A');
  expect(await (await fetch(bo.address)).json()).toMatchObject({ url: bo.address });
  expect(await (await connect(bo.address, bo.key)).run('get_reply', { task_id: id })).toMatchObject({
    state: 'submitted',
  });
});

test('the OpenAPI description fits the routes and their answers, also while the owner is away', async () => {
  const { ana, publicAddress } = await startRelayedService();
  const { key } = await ana.contact();
  const read = () => fetch(`${publicAddress}v1/openapi.json`);
  const { servers, paths } = await (await read()).json();
  const routes = Object.entries<object>(paths).map(([path, methods]) =>
    bindingAt(Object.keys(methods)[0].toUpperCase(), `/a2a/ana/main${path.replaceAll(/[{}]/g, '')}`),
  );
  expect(routes).toEqual(['v1', 'rest', 'v1', 'v1', 'v1']);
  const invoke = paths['/v1/invoke'].post;
  expect(invoke.requestBody.content['application/json'].schema).toMatchObject({
    required: ['message'],
    properties: { context_id: { type: 'string' }, attachments: { items: { required: ['file_id'] } } },
  });

  const headers = { authorization: `Bearer ${key}` };
  async function expectDescribed(operation, answering: Promise<Response>, status: number) {
    const response = await answering;
    const { schema } = (operation.responses[status] ?? operation.responses.default).content[
      'application/json'
    ];
    expect([response.status, z.fromJSONSchema(schema).safeParse(await response.json()).error]).toEqual([
      status,
      undefined,
    ]);
  }
  const invoked = post(`${servers[0].url}/v1/invoke`, { message: 'Hello' }, headers);
  const { id } = await eventually(async () => (await inbox(ana))[0] ?? Promise.reject(new Error('no task')));
  await answer(ana, id, 'reply', 'Yes.');
  await expectDescribed(invoke, invoked, 200);
  await expectDescribed(invoke, post(`${servers[0].url}/v1/invoke`, {}, headers), 400);
  await expectDescribed(paths['/tasks/{id}'].get, fetch(`${servers[0].url}/tasks/${id}`, { headers }), 200);

  await inStep(ana);
  await ana.stop();
  expect((await (await read()).json()).paths).toEqual(paths);
});
