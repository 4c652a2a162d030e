// From a task's arrival to its responder's start, and each MCP tool, on a small inbox and a large one.
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { count, isQuick, median, medianMs, ms, percentile, printTable, timed } from './support/figures.ts';
import { fillInbox } from './support/fill.ts';
import { rpc, sendText, startIntray } from './support/servers.ts';

type Intray = Awaited<ReturnType<typeof startIntray>>;
type Figures = Record<string, string>;

const SIZES = [100, isQuick ? 10_000 : 100_000];
const RUNS = isQuick ? 20 : 80;
const TEXT = 'Could you look over the invoice before Thursday?';
const RESPONDER = { agent: 'main', send: true, runsPerHour: 0 };
// So small a program that the time that it prints is the time at which it started.
const PRINTS_THE_TIME = ['date', '+%s.%N'];

const wallClock = (): number => performance.timeOrigin + performance.now();
const spread = (times: number[]): string => `${ms(median(times))} (${ms(percentile(times, 0.95))})`;

/** The first quarter warms up. */
async function sample(measure: () => Promise<number>): Promise<number[]> {
  const times: number[] = [];
  for (let run = 0; run < RUNS * 1.25; run++) times.push(await measure());
  return times.slice(-RUNS);
}

async function replyTo(intray: Intray): Promise<string> {
  const message = { messageId: crypto.randomUUID(), role: 'ROLE_USER', parts: [{ text: TEXT }] };
  return (await rpc(intray, 'SendMessage', { message })).task.artifacts[0].parts[0].text;
}

async function timeCommand(intray: Intray): Promise<Figures> {
  await intray.call('responders.set', {
    ...RESPONDER,
    program: { kind: 'command', command: PRINTS_THE_TIME },
  });
  const starts = await sample(async () => {
    const sentAt = wallClock();
    return 1000 * Number(await replyTo(intray)) - sentAt;
  });
  return { 'Command: send to the program running': spread(starts) };
}

async function timeChat(intray: Intray): Promise<Figures> {
  const model = createServer((request, response) => {
    const choices = [{ delta: { content: String(wallClock()) }, finish_reason: 'stop' }];
    request.resume();
    response
      .writeHead(200, { 'content-type': 'text/event-stream' })
      .end(`data: ${JSON.stringify({ choices })}\n\n`);
  });
  await once(model.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(model.address() as AddressInfo).port}`;
  await intray.call('responders.set', { ...RESPONDER, program: { kind: 'chat', url, model: 'instant' } });
  const roundTrips: number[] = [];
  const starts = await sample(async () => {
    const sentAt = wallClock();
    const askedAt = Number(await replyTo(intray));
    roundTrips.push(wallClock() - sentAt);
    return askedAt - sentAt;
  });
  model.close().closeAllConnections();
  return {
    "Chat: send to the model's request": spread(starts),
    'Chat: send to reply, with a model that takes no time': spread(roundTrips.slice(-RUNS)),
  };
}

async function timeTools(intray: Intray, ids: string[]): Promise<Figures> {
  await intray.call('agents.set', { agent: 'main', grant: 'send' });
  await intray.call('agents.create', { slug: 'quiet' });
  const quiet = await intray.call('keys.create', { name: 'cy', agent: 'quiet', sendsPerMinute: 0 });
  const [{ config }] = await intray.call('mcp.configs', {});
  const client = new Client({ name: 'bench', version: '1' });
  const start = await timed(() =>
    client.connect(new StdioClientTransport(JSON.parse(config).mcpServers.intray)),
  );
  async function run(name: string, input = {}): Promise<any> {
    const { content, isError } = (await client.callTool({ name, arguments: input })) as any;
    if (isError) throw new Error(`${name}: ${content[0].text}`);
    return JSON.parse(content[0].text);
  }

  const open: string[] = [];
  while (open.length < 2 * RUNS) open.push((await sendText(intray, TEXT)).id);
  const large = await sendText(intray, '', {
    parts: [{ text: TEXT.repeat(1300) }, { raw: Buffer.alloc(5e6, 'a').toString('base64') }],
  });
  const { file } = (await intray.call('tasks.get', large)).entries[0].parts[1] as { file: number };
  const tools: Record<string, (index: number) => Promise<unknown>> = {
    list_tasks: () => run('list_tasks'),
    get_task: (index) => run('get_task', { id: ids[index % ids.length] }),
    'get_task, 60,000 characters': () => run('get_task', { id: large.id }),
    'read_file, the first page of 5 MB': () => run('read_file', { id: large.id, file }),
    'read_file, a later page': () => run('read_file', { id: large.id, file, cursor: '24000' }),
    search_tasks: () => run('search_tasks', { query: 'invoice' }),
    claim_task: (index) => run('claim_task', { id: open[index] }),
    save_draft: (index) => run('save_draft', { id: open[index], text: TEXT }),
    'wait_for_task, with one waiting': () => run('wait_for_task', { seconds: 0 }),
    reply: (index) => run('reply', { id: open[index], text: TEXT }),
  };
  const figures: Figures = { 'Starting `intray mcp`': ms(start) };
  for (const [name, work] of Object.entries(tools)) figures[name] = ms(await medianMs(RUNS / 2, work));
  const wakes = await sample(async () => {
    const waited = run('wait_for_task', { inbox: 'quiet' });
    // Answered in order, so the wait has begun by the time that this returns.
    await run('list_tasks', { inbox: 'quiet', limit: 1 });
    return timed(() => Promise.all([sendText(quiet, TEXT), waited]));
  });
  await client.close();
  return { ...figures, 'wait_for_task, from send to result': ms(median(wakes)) };
}

const responders: Figures[] = [];
const tools: Figures[] = [];
for (const size of SIZES) {
  const { home, ids } = await fillInbox(size);
  const intray = await startIntray(home);
  tools.push(await timeTools(intray, ids));
  responders.push({ ...(await timeChat(intray)), ...(await timeCommand(intray)) });
  await intray.stop();
}

const heads = ['', ...SIZES.map((size) => `${count(size)} tasks`)];
const rowsOf = (columns: Figures[]): string[][] =>
  Object.keys(columns[0]).map((name) => [name, ...columns.map((column) => column[name])]);
printTable(
  'Responders: median (95th percentile), with the HTTP request and its commit',
  heads,
  rowsOf(responders),
);
printTable('MCP tools through the official client: median', heads, rowsOf(tools));
