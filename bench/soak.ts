// Ten minutes of every kind of traffic through a relay. Memory and open files should stay flat.
import { randomBytes, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { createServer } from 'node:http';
import { type AddressInfo, connect } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { count, isQuick, megabytes, printTable } from './support/figures.ts';
import { rpcBody } from './support/load.ts';
import { startRelayed } from './support/relayed.ts';
import { headersFor, rpc } from './support/servers.ts';
import { prose, seeded } from './support/text.ts';

const [periods, periodMs] = isQuick ? [3, 5000] : [5, 120_000];

let hooks = 0;
const receiver = createServer((request, response) =>
  request.resume().on('end', () => response.end(String(hooks++))),
);
await once(receiver.listen(0, '127.0.0.1'), 'listening');
const hookHost = `127.0.0.1:${(receiver.address() as AddressInfo).port}`;

const relayed = await startRelayed();
const { call, laptop, relay } = relayed;
await call('webhooks.allow', { host: hookHost });
await relayed.published();

const random = seeded(3);
let tasks = 0;
let isOver = false;

async function converse(): Promise<void> {
  const target = random() < 0.5 ? relayed : laptop;
  const file =
    random() < 0.02 ? [{ raw: randomBytes(500_000).toString('base64'), filename: 'scan.bin' }] : [];
  const { task } = await rpc(target, 'SendMessage', {
    message: { messageId: randomUUID(), role: 'ROLE_USER', parts: [{ text: prose(random) }, ...file] },
    configuration: { taskPushNotificationConfig: { url: `http://${hookHost}/` } },
  });
  const { id } = task;
  const post = (body: string, key = target.key): Promise<Response> =>
    fetch(target.address, { method: 'POST', headers: headersFor({ ...target, key }), body });
  const stream = await post(JSON.stringify(rpcBody('SubscribeToTask', { id })));
  const isDropped = random() < 0.5;
  if (isDropped) await stream.body?.cancel();
  await call('tasks.answer', { id, kind: 'reply', text: prose(random) });
  if (!isDropped) await stream.text();
  await rpc(target, 'GetTask', { id });
  if (random() < 0.1) await call('search.tasks', { query: prose(random, 12) });
  if (random() < 0.1) await (await post('{"cut":')).text();
  if (random() < 0.05) {
    const { port, pathname } = new URL(target.address);
    const head = `POST ${pathname} HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer ${target.key}\r\nContent-Length: 999\r\n\r\n{`;
    const socket = connect(Number(port), '127.0.0.1').on('error', () => {});
    socket.write(head, () => socket.destroy());
  }
  if (file.length > 0 || random() < 0.3) await call('tasks.delete', { ids: [id] });
  tasks += 1;
}

const callers = Array.from({ length: 8 }, async () => {
  while (!isOver) await Promise.all([converse(), sleep(50)]);
});

async function reading(program: typeof relay): Promise<string> {
  const { heapUsed, rss } = await program.probe('collect');
  const files = process.platform === 'linux' ? readdirSync(`/proc/${program.pid}/fd`).length : '?';
  return `${megabytes(heapUsed)}, ${megabytes(rss)}, ${files}`;
}

const rows: string[][] = [];
for (let period = 1; period <= periods; period++) {
  await sleep(periodMs);
  rows.push([
    `${(period * periodMs) / 1000} s`,
    count(tasks),
    count(hooks),
    await reading(laptop),
    await reading(relay),
  ]);
}
isOver = true;
await Promise.all(callers);
await relayed.stop();
receiver.close().closeAllConnections();
printTable(
  'Soak',
  ['After', 'Tasks', 'Webhooks', 'Service: heap, resident, open files', 'Relay: the same'],
  rows,
);
