// A 20 MB file through each interface, each time into a new service, so that its peak memory is this file's alone.
import { execFile } from 'node:child_process';
import { randomBytes, randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { medianMs, megabytes, ms, printTable, timed, times } from './support/figures.ts';
import { rpcBody } from './support/load.ts';
import { startRelayed } from './support/relayed.ts';
import { CLI, fetchText, scratch, sendText, startIntray } from './support/servers.ts';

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
const cli = ({ home }, ...words: string[]) =>
  promisify(execFile)(process.execPath, [CLI, ...words], { env: { ...process.env, INTRAY_HOME: home } });

async function startHolding() {
  const earlier = await startIntray();
  const { id } = JSON.parse(await fetchText(earlier, '', send)).result.task;
  await earlier.stop();
  return { ...(await startIntray(earlier.home)), id };
}

async function startAway() {
  const relayed = await startRelayed();
  await relayed.laptop.stop();
  return { ...relayed, ...relayed.relay, call: undefined };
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

const cases: [string, () => Promise<any>, (server: any, openId: string) => Promise<unknown>][] = [
  ['A2A 1.0: SendMessage', startIntray, (server) => fetchText(server, '', send)],
  ['A2A 0.3: message/send', startIntray, (server) => fetchText(server, '', legacySend, '0.3')],
  ['REST: message:send', startIntray, (server) => fetchText(server, 'message:send', restSend)],
  ['Upload, then invoke', startIntray, uploadAndInvoke],
  ['Relay: SendMessage', startRelayed, (server) => fetchText(server, '', send)],
  ["Relay, laptop away (the relay's figures)", startAway, (server) => fetchText(server, '', send)],
  ['GetTask', startHolding, (server) => fetchText(server, '', rpcBody('GetTask', { id: server.id }))],
  ['CLI: save', startHolding, (server) => cli(server, 'save', server.id, '1', `${path}.saved`)],
  ['CLI: reply --file', startIntray, (server, id) => cli(server, 'reply', id, '--file', path)],
];

const rows: string[][] = [];
for (const [name, start, work] of cases) {
  const server = await start();
  const { id } = await sendText(server, 'Warm-up');
  const before = await server.probe('watch');
  const took = await timed(() => work(server, id));
  const after = await server.probe();
  const grown = after.peakRss - before.rss;
  const list = server.call && (await medianMs(20, () => fetchText(server, '', rpcBody('ListTasks', {}))));
  rows.push([
    name,
    ms(took),
    ms(after.longestStallMs),
    `${megabytes(grown)}, ${times(grown / bytes.length)}`,
    list ? ms(list) : '',
  ]);
  await server.stop();
}
printTable('A 20 MB file', ['', 'Time', 'Longest stall', 'Peak memory added', 'ListTasks afterwards'], rows);
