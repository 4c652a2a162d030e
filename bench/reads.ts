// GetTask, ListTasks and idle streams among 100,000 tasks, beside the official SDK's server.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { request } from 'node:http';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import Database from 'better-sqlite3';
import { LIMITS } from '../src/shared/limits.ts';
import { count, isQuick, median, ms, perSecond, printTable, times } from './support/figures.ts';
import { fillInbox } from './support/fill.ts';
import { applyLoad, bodiesFile, rpcBody } from './support/load.ts';
import {
  headersFor,
  keyFor,
  rpc,
  scratch,
  sendText,
  startIntray,
  startSdkServer,
  type Target,
} from './support/servers.ts';
import { prose, seeded } from './support/text.ts';

const [tasks, rounds, streams] = isQuick ? [20_000, 1, 500] : [100_000, 3, 2000];

/** Copies a task that the server stored itself, since sending them all would take minutes. */
async function filledSdkServer() {
  const server = await startSdkServer();
  const random = seeded(2);
  await sendText(server, 'first');
  const db = new Database(join(server.folder, 'tasks.db'));
  const copy = db.prepare(
    `INSERT INTO tasks SELECT tenant, owner, :id, :context, status_last_updated - :age, status_state, status, artifacts,
       json_set(history, '$[0].taskId', :id, '$[0].contextId', :context, '$[0].parts[0].text', :text),
       metadata, protocol_version FROM tasks WHERE rowid = 1`,
  );
  const ids = Array.from({ length: tasks }, () => randomUUID());
  db.transaction(() => {
    for (const [index, id] of ids.entries())
      copy.run({ id, context: randomUUID(), age: tasks - index, text: prose(random) });
  })();
  db.exec('PRAGMA wal_checkpoint(TRUNCATE)').close();
  return { ...server, ids: ids.filter(() => random() < 10_000 / tasks) };
}

async function filledIntray() {
  const { home, ids } = await fillInbox(tasks, { contacts: 1, answeredShare: 0 });
  return { ...(await startIntray(home)), ids };
}

async function readsOf(server: Target & { ids: string[] }) {
  let pageToken: string | undefined;
  for (let row = 0; row < 0.9 * tasks; row += 100)
    pageToken = (await rpc(server, 'ListTasks', { pageSize: 100, historyLength: 0, pageToken }))
      .nextPageToken;
  const page = (params) => ({
    bodies: bodiesFile([rpcBody('ListTasks', params)]),
    connections: 1,
    seconds: 2,
  });
  return [
    { bodies: bodiesFile(server.ids.map((id) => rpcBody('GetTask', { id }))), seconds: 3 },
    page({ pageSize: 50 }),
    page({ pageSize: 50, pageToken }),
  ];
}

/** Heap for each open stream, and what is left of it once the caller has gone. */
async function heapPerStream(server, nextKey: () => Promise<Target>): Promise<[open: number, left: number]> {
  const watched: [Target, string][] = [];
  while (watched.length < 2 * streams) {
    const target = await nextKey();
    for (let index = 0; index < LIMITS.streamsPerKey; index++)
      watched.push([target, (await sendText(target, 'Hello')).id]);
  }
  async function holdStreams(these: typeof watched): Promise<[number, number]> {
    const before = (await server.probe('collect')).heapUsed;
    const open = [];
    for (const [target, id] of these) {
      const sent = request(target.address, { method: 'POST', headers: headersFor(target), agent: false });
      const [response] = await once(sent.end(JSON.stringify(rpcBody('SubscribeToTask', { id }))), 'response');
      if (!String(await once(response, 'data')).includes(id)) throw new Error('A stream did not open.');
      open.push(sent);
    }
    const during = (await server.probe('collect')).heapUsed;
    for (const sent of open) sent.destroy();
    await sleep(1000);
    const after = (await server.probe('collect')).heapUsed;
    return [(during - before) / these.length, Math.max(after - before, 0) / these.length];
  }
  // The first lot pays for compiled code and pools.
  await holdStreams(watched.slice(0, streams));
  const heap = await holdStreams(watched.slice(streams));
  await server.stop();
  return heap;
}

const servers = [await filledSdkServer(), await filledIntray()];
const reads = [await readsOf(servers[0]), await readsOf(servers[1])];
const rows: string[][] = [];
for (const [index, name] of [
  'GetTask, 64 connections',
  'ListTasks, first page of 50',
  'ListTasks, a page 90% down',
].entries()) {
  const figures: number[][] = [[], []];
  for (let round = 0; round < rounds; round++)
    for (const side of [0, 1]) {
      const load = await applyLoad(servers[side], reads[side][index]);
      figures[side].push(index === 0 ? load.perSecond : load.p50Ms);
    }
  const [theirs, ours] = figures.map(median);
  rows.push(
    index === 0
      ? [name, perSecond(theirs), perSecond(ours), times(ours / theirs)]
      : [name, ms(theirs), ms(ours), times(theirs / ours)],
  );
}
for (const server of servers) await server.stop();

const sdk = await startSdkServer(scratch(), '--streams');
const theirs = await heapPerStream(sdk, async () => sdk);
const intray = await startIntray();
const ours = await heapPerStream(intray, () => keyFor(intray.call, 'bo'));
const kilobytes = (bytes: number): string => `${(bytes / 1024).toFixed(1)} KB`;
rows.push(
  ['Heap per idle stream', kilobytes(theirs[0]), kilobytes(ours[0]), times(ours[0] / theirs[0])],
  ['Left after it disconnects', kilobytes(theirs[1]), kilobytes(ours[1]), ''],
);

printTable(
  `Reads among ${count(tasks)} tasks: medians of ${rounds} rounds`,
  ['', 'SDK server', 'Intray', 'Ratio'],
  rows,
);
