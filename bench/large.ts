// A 20 MB file through each interface, each time into a new service, so that its peak memory is this file's alone.
// Each case runs on 0.1.0 too. BENCH_ONLY picks cases by a pattern.
import { execFile, spawn } from 'node:child_process';
import { randomBytes, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { request } from 'undici';
import { megabytes, ms, printTable, timed, times } from './support/figures.ts';
import { sendEmptyObjects, sendTables } from './support/large-tasks.ts';
import { rpcBody } from './support/load.ts';
import { startRelayed } from './support/relayed.ts';
import { CLI, fetchText, headersFor, scratch, sendText, startIntray } from './support/servers.ts';
import { baselineCli } from './support/baseline.ts';
import { indexCaughtUp } from './support/fill.ts';

const bytes = randomBytes(20 * 2 ** 20);
const raw = bytes.toString('base64');
const path = join(scratch(), 'large.bin');
writeFileSync(path, bytes);

const encoded = (body: object): Buffer => Buffer.from(JSON.stringify(body));
const message = { messageId: randomUUID(), role: 'ROLE_USER', parts: [{ raw, filename: 'large.bin' }] };
const send = encoded(rpcBody('SendMessage', { message }));
const legacySend = encoded(
  rpcBody('message/send', {
    message: { ...message, role: 'user', parts: [{ kind: 'file', file: { bytes: raw } }] },
  }),
);
const restSend = encoded({ message });
const envOf = ({ home }) => ({ ...process.env, INTRAY_HOME: home });
const run = (server, ...words: string[]) =>
  promisify(execFile)(process.execPath, [server.cli, ...words], { env: envOf(server) });

const start = (cli: string) => startIntray(scratch(), cli);

/** A service that has just restarted on one task, which `fill` has made. */
async function startHolding(cli: string, fill: (server) => Promise<string>) {
  const earlier = await start(cli);
  const id = await fill(earlier);
  await earlier.stop();
  return { ...(await startIntray(earlier.home, cli)), id };
}

const withFile = (cli: string) =>
  startHolding(cli, async (server) => JSON.parse(await fetchText(server, '', send)).result.task.id);

const withTables = (cli: string) => startHolding(cli, sendTables);
const withEmptyObjects = (cli: string) => startHolding(cli, sendEmptyObjects);

async function withFileBehindRelay(cli: string) {
  const { home, id, stop } = await withFile(cli);
  await stop();
  return { ...(await startRelayed(home, { cli })), id };
}

async function startAway(cli: string) {
  const relayed = await startRelayed(scratch(), { cli });
  await relayed.laptop.stop();
  return { ...relayed, ...relayed.relay, home: undefined };
}

/** Keeps none of the answer, which may be too long for one string. */
async function getTask(server, method: string): Promise<void> {
  const body = JSON.stringify(rpcBody(method, { id: server.id }));
  const response = await request(server.address, { method: 'POST', headers: headersFor(server), body });
  let received = 0;
  for await (const chunk of response.body) received += chunk.length;
  if (received < bytes.length) throw new Error(`${method} gave only ${received} bytes.`);
}

async function saveDraftThroughMcp(server, id: string): Promise<void> {
  await server.call('agents.set', { agent: 'main', grant: 'draft' });
  const child = spawn(process.execPath, [server.cli, 'mcp'], { env: envOf(server) });
  const lines = createInterface(child.stdout);
  async function ask(method: string, params: object) {
    child.stdin.write(`${JSON.stringify(rpcBody(method, params))}\n`);
    const { result } = JSON.parse((await once(lines, 'line'))[0]);
    if (!result || result.isError) throw new Error(`${method} failed: ${JSON.stringify(result)}`);
  }
  await ask('initialize', {
    protocolVersion: '2025-06-18',
    capabilities: {},
    clientInfo: { name: 'bench', version: '1' },
  });
  await ask('tools/call', {
    name: 'save_draft',
    arguments: { id, files: [{ name: 'large.bin', base64: raw }] },
  });
  child.stdin.end();
}

/** Answers the task that holds the file, which sends all of it to a signed webhook. */
async function deliverWebhook(server): Promise<void> {
  const delivered = Promise.withResolvers<unknown>();
  const receiver = createServer((posted, response) =>
    posted.resume().on('end', () => delivered.resolve(response.end())),
  );
  await once(receiver.listen(0, '127.0.0.1').unref(), 'listening');
  const url = `http://127.0.0.1:${(receiver.address() as AddressInfo).port}/`;
  await server.call('webhooks.allow', { host: '127.0.0.1' });
  await fetchText(
    server,
    '',
    rpcBody('CreateTaskPushNotificationConfig', { taskId: server.id, url, secret: 'secret' }),
  );
  await server.call('tasks.answer', { id: server.id, kind: 'reply', text: 'Thanks' });
  await delivered.promise;
}

async function uploadAndInvoke(server): Promise<void> {
  const headers = { authorization: `Bearer ${server.key}`, 'content-type': 'application/octet-stream' };
  const response = await fetch(`${server.address}v1/files?name=large.bin`, {
    method: 'POST',
    headers,
    body: bytes,
  });
  const attachments = [await response.json()];
  const invoked = fetchText(server, 'v1/invoke', { message: 'Large', attachments });
  let task;
  while (!task?.hasFiles) [task] = (await server.call('tasks.list', { limit: 1 })).items;
  await server.call('tasks.answer', { id: task.id, kind: 'reply', text: 'Thanks' });
  await invoked;
}

const responder = join(scratch(), 'answer.cjs');
writeFileSync(
  responder,
  `const base64 = require('node:fs').readFileSync(process.argv[2], 'base64');
   console.log(JSON.stringify({ intray: 'reply', files: [{ name: 'large.bin', base64 }] }));`,
);

async function draftByCommand(server): Promise<void> {
  const program = { kind: 'command', command: [process.execPath, responder, path] };
  await server.call('responders.set', { agent: 'main', program });
  const { id } = await sendText(server, 'The file, please');
  for (let found; !found?.draft; await sleep(50)) {
    found = await server.call('drafts.get', { id });
    if (found.run?.error) throw new Error(found.run.error);
  }
}

type Start = (cli: string) => Promise<any>;
type Work = (server: any, openId: string) => Promise<unknown>;

const cases: [string, Start, Work][] = [
  ['Nothing, for comparison', start, () => sleep(1000)],
  ['A2A 1.0: SendMessage', start, (server) => fetchText(server, '', send)],
  ['A2A 0.3: message/send', start, (server) => fetchText(server, '', legacySend, '0.3')],
  ['REST: message:send', start, (server) => fetchText(server, 'message:send', restSend)],
  ['Upload, then invoke', start, uploadAndInvoke],
  ['Relay: SendMessage', (cli) => startRelayed(scratch(), { cli }), (server) => fetchText(server, '', send)],
  ["Relay, laptop away (the relay's figures)", startAway, (server) => fetchText(server, '', send)],
  ['GetTask', withFile, (server) => getTask(server, 'GetTask')],
  ['Relay: GetTask', withFileBehindRelay, (server) => getTask(server, 'GetTask')],
  ['Webhook', withFile, deliverWebhook],
  ['CLI: save', withFile, (server) => run(server, 'save', server.id, '1', join(scratch(), 'saved'))],
  ['CLI: reply --file', start, (server, id) => run(server, 'reply', id, '--file', path)],
  ['MCP: save_draft', start, saveDraftThroughMcp],
  ['A command responder', start, draftByCommand],
  ['No file: GetTask of 100 tables of 1 MB', withTables, (server) => getTask(server, 'GetTask')],
  ['No file: the same in 0.3', withTables, (server) => getTask(server, 'tasks/get')],
  ['No file: 850 messages of `{}`, in 0.3', withEmptyObjects, (server) => getTask(server, 'tasks/get')],
];

async function measure(cli: string, begin: Start, work: Work): Promise<string[]> {
  const server = { ...(await begin(cli)), cli };
  try {
    const { id } = await sendText(server, 'Warm-up');
    // The search index's thread starts with the first task, and its memory is not the file's.
    if (server.home) await indexCaughtUp(server.home);
    const before = await server.probe('watch');
    const took = await timed(() => work(server, id));
    const after = await server.probe();
    const grown = after.peakRss - before.rss;
    return [ms(took), ms(after.longestStallMs), `${megabytes(grown)}, ${times(grown / bytes.length)}`];
  } finally {
    await server.stop();
  }
}

const only = new RegExp(process.env.BENCH_ONLY ?? '');
const rows: string[][] = [];
for (const [name, begin, work] of cases.filter(([title]) => only.test(title))) {
  const earlier = await measure(baselineCli(), begin, work).catch(() => ['fails', '', '']);
  rows.push([name, ...(await measure(CLI, begin, work)), ...earlier]);
}
const heads = ['Time', 'Longest stall', 'Peak memory added'];
printTable('A 20 MB file', ['', ...heads, ...heads.map((head) => `${head} in 0.1.0`)], rows);
