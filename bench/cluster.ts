// What a laptop and a message cost on three NATS servers and two relay nodes. It reads /proc, so it needs Linux.
import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { KB, MB } from '../src/shared/limits.ts';
import { relayLog } from '../src/relay/log.ts';
import { contactTasksPrefix } from '../src/relay/store/store-keys.ts';
import { openCluster } from '../src/relay/store/open.ts';
import { closeCluster } from '../src/relay/store/router.ts';
import { mapConcurrently } from '../src/relay/store/store.ts';
import { HEARTBEAT_MS } from '../src/tunnel/protocol.ts';
import { startNatsServers } from '../test/cluster/nats-servers.ts';
import { count, isQuick, megabytes, ms, printTable } from './support/figures.ts';
import { connectIdleLaptops } from './support/idle-laptops.ts';
import { CLI, keyFor, rpc, sendText, startIntray, startProgram, type Target } from './support/servers.ts';
import { prose, seeded } from './support/text.ts';

const CONTACTS = 16;
const MESSAGES = CONTACTS * (isQuick ? 20 : 100);
const LAPTOPS = isQuick ? 300 : 2000;
const COPIES = isQuick ? 3000 : 30_000;
const TICK_MS = 10;

const nats = await startNatsServers(3);
const where = { nats: { urls: nats.urls } };
const flags = ['--json', `--nats=${nats.urls.join(',')}`, `--nats-monitor=${nats.monitors.join(',')}`];
const startNode = (...more: string[]) =>
  startProgram([CLI, 'relay', 'serve', '--port=0', '--quiet', ...flags, ...more]);
const front = await startNode();
const home = await startNode(`--public-url=${front.ready.url}`);

const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);
const kilobytes = (bytes: number) => `${(bytes / KB).toFixed(1)} KB`;

function natsCpuMs(pid: number) {
  const [user, system] = readFileSync(`/proc/${pid}/stat`, 'utf8').split(' ').slice(13, 15);
  return (Number(user) + Number(system)) * TICK_MS;
}

/** Of the two nodes together, and of the three servers together. */
async function cpuMs() {
  const nodes = await Promise.all([front.probe(), home.probe()]);
  return [sum(nodes.map((node) => node.cpuMs)), sum(nats.servers.map((server) => natsCpuMs(server.pid())))];
}

async function cpuEach(times: number, work: () => Promise<unknown>) {
  const before = await cpuMs();
  await work();
  return (await cpuMs()).map((after, index) => ms((after - before[index]) / times));
}

/** What one server holds, tickets aside. */
async function storedBytes() {
  const streams = await nats.servers[0].streams();
  return sum(streams.filter(({ name }) => !name.includes('TICKETS')).map(({ state }) => state.bytes));
}

function natsRss() {
  const rssOf = (pid: number) =>
    Number(/VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]) * KB;
  return sum(nats.servers.map((server) => rssOf(server.pid()))) / nats.servers.length;
}

async function measureLaptops() {
  const [empty, bytes] = [await home.probe('collect'), await storedBytes()];
  const laptops = await connectIdleLaptops(home.ready.url, where, LAPTOPS);
  const stored = (await storedBytes()) - bytes;
  const redial = await cpuEach(LAPTOPS, laptops.redial);
  const before = await home.probe('collect');
  await sleep(isQuick ? 0 : HEARTBEAT_MS);
  const idle = await home.probe();
  laptops.hangUp();
  printTable(
    `A laptop with 10 contacts, among ${count(LAPTOPS)} on one node`,
    ['What', 'Cost'],
    [
      ["The node's heap", kilobytes((before.heapUsed - empty.heapUsed) / LAPTOPS)],
      ["The node's resident memory", `${megabytes(empty.rss)} with none, ${megabytes(before.rss)} with all`],
      ['Stored, on each replica', kilobytes(stored / LAPTOPS)],
      ['CPU to disconnect and connect', `${redial[0]} on the node, ${redial[1]} in NATS`],
      ...(isQuick
        ? []
        : [['CPU for a heartbeat', `${ms((idle.cpuMs - before.cpuMs) / LAPTOPS)} on the node`]]),
    ],
  );
}

async function measureMessages() {
  let laptop = await startIntray();
  const { call } = laptop;
  async function inStep() {
    for (; ; await sleep(20)) {
      const { relay } = await call('status.get', {});
      if (relay.state === 'connected' && !relay.backlog && relay.unpublished === 0) return;
    }
  }
  const { code } = JSON.parse(String(execFileSync(process.execPath, [CLI, 'relay', 'invite', ...flags])));
  await call('settings.set', { handle: 'eve' });
  await call('relay.connect', { url: home.ready.url, invite: code });
  const contacts: Target[] = [];
  for (let index = 0; index < CONTACTS; index++) contacts.push(await keyFor(call, `contact ${index}`));
  await inStep();

  // Each contact waits for its answer, so that no two messages share a write, as in a community.
  const random = seeded(3);
  const fromAll = (request: (contact: Target, index: number) => Promise<unknown>) =>
    Promise.all(
      contacts.map(async (contact, index) => {
        for (let sent = 0; sent < MESSAGES / CONTACTS; sent++) await request(contact, index);
      }),
    );
  const taskIds: string[] = [];
  const send = () =>
    fromAll(async (contact, index) => (taskIds[index] = (await sendText(contact, prose(random))).id));
  const read = () => fromAll((contact, index) => rpc(contact, 'GetTask', { id: taskIds[index] }));
  async function wake() {
    laptop = { ...laptop, ...(await startProgram([CLI, 'serve', '--json'], { INTRAY_HOME: laptop.home })) };
    await inStep();
  }
  const file = { parts: [{ raw: randomBytes(4 * MB).toString('base64') }] };
  const rows: string[][] = [];
  async function measure(what: string, times: number, work: () => Promise<unknown>) {
    const bytes = await storedBytes();
    const cpu = await cpuEach(times, work);
    rows.push([what, ...cpu, kilobytes(((await storedBytes()) - bytes) / times)]);
  }

  await send().then(inStep);
  await measure('SendMessage to a laptop, and its copy', MESSAGES, () => send().then(inStep));
  await measure('GetTask from a laptop', MESSAGES, read);
  await laptop.stop();
  await measure('GetTask from a copy', MESSAGES, read);
  await measure('SendMessage, held', MESSAGES, send);
  await measure('Handing that over, and its copy', MESSAGES, wake);
  await laptop.stop();
  await measure('A file of 4 MB, held', 1, () => sendText(contacts[0], '', file));
  printTable(
    `A request, of ${count(MESSAGES)} from ${CONTACTS} contacts, with caller and laptop on different nodes`,
    ['What', 'CPU, both nodes', 'CPU, all three servers', 'Stored, on each replica'],
    rows,
  );
}

/** NATS keeps every subject in memory, and a listing goes through all those of a stream. */
async function measureCopies() {
  const cluster = await openCluster(where, relayLog());
  const prefix = contactTasksPrefix('one-owner', 'contact');
  const keys = Array.from({ length: COPIES }, () => prefix + randomBytes(16).toString('hex'));
  const before = natsRss();
  await mapConcurrently(keys, (key) => cluster.store.compareAndSet(key, null, randomBytes(KB)), 256);
  const after = natsRss();
  const [, listing] = await cpuEach(20, async () => {
    for (let run = 0; run < 20; run++) await cluster.store.keys(contactTasksPrefix('one-owner', 'other'));
  });
  await closeCluster(cluster);
  printTable(
    `${count(COPIES)} copies in one shard`,
    ["A server's resident memory before", 'After', 'CPU in NATS for a listing'],
    [[megabytes(before), megabytes(after), listing]],
  );
}

try {
  // First, since a server keeps the memory that the other runs take.
  await measureCopies();
  await measureLaptops();
  await measureMessages();
} finally {
  await Promise.all([front.stop(), home.stop()]);
  await nats.stop();
}
