// Large files through the relay, and on slow and broken lines, beside release 0.1.0. `--only=NAME` picks one table.
import { randomBytes, randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { MB } from '../src/shared/limits.ts';
import { baselineCli } from './support/baseline.ts';
import { isQuick, median, megabytes, ms, printTable, timed, times } from './support/figures.ts';
import { indexCaughtUp } from './support/fill.ts';
import { rpcBody } from './support/load.ts';
import { startRelayed } from './support/relayed.ts';
import { CLI, fetchText, keyFor, rpc, scratch, sendText, startIntray } from './support/servers.ts';
import { startSlowLine } from './support/slow-line.ts';

const BUILDS = [
  ['0.1.0', baselineCli()],
  ['now', CLI],
];
const ROUND_TRIP_MS = 300;
const BUSY_MS = isQuick ? 6000 : 20_000;
const DROP_EVERY_MS = 6000;
const GIVE_UP_MS = isQuick ? 40_000 : 120_000;

function fileSend(bytes: number): Buffer {
  const parts = [{ raw: randomBytes(bytes).toString('base64'), filename: 'large.bin' }];
  const message = { messageId: randomUUID(), role: 'ROLE_USER', parts };
  return Buffer.from(JSON.stringify(rpcBody('SendMessage', { message })));
}

async function startOnLine(cli: string) {
  let line: Awaited<ReturnType<typeof startSlowLine>>;
  const via = async (url: string) => (line = await startSlowLine(url)).url;
  return { ...(await startRelayed(scratch(), { cli, via })), line };
}

const hasTask = async ({ call }, id: string): Promise<boolean> =>
  (await call('tasks.list', {})).items.some((task) => task.id === id);

/** Each file goes to new processes, so that their peak memory is its alone. */
async function measureCost(cli: string): Promise<Record<string, string[]>> {
  const size = 20 * MB;
  const send = fileSend(size);
  async function watch(program) {
    const before = await program.probe('watch');
    return async () => {
      const { longestStallMs, peakRss } = await program.probe();
      return [
        ms(longestStallMs),
        `${megabytes(peakRss - before.rss)}, ${times((peakRss - before.rss) / size)}`,
      ];
    };
  }

  const live = await startRelayed(scratch(), { cli });
  await sendText(live, 'Warm-up');
  // The search index's thread starts with the first task, and its memory is not the file's.
  await indexCaughtUp(live.home);
  const [relayCost, laptopCost] = [await watch(live.relay), await watch(live.laptop)];
  await fetchText(live, '', send);
  const costs = { 'Live: the relay': await relayCost(), 'Live: the laptop': await laptopCost() };
  await live.stop();

  // The laptop is running, and out of reach, so that its start is not counted.
  const held = await startOnLine(cli);
  await sendText(held, 'Warm-up');
  await indexCaughtUp(held.home);
  await held.published();
  held.line.cut();
  await sendText(held, 'Held warm-up');
  const [holdingCost, collectingCost] = [await watch(held.relay), await watch(held.laptop)];
  const { id } = JSON.parse(await fetchText(held, '', send)).result.task;
  held.line.mend();
  await held.call('relay.reconnect', {});
  do await sleep(100);
  while (!(await hasTask(held, id)) || (await held.call('status.get', {})).relay.backlog);
  Object.assign(costs, {
    'Held: the relay': await holdingCost(),
    'Held: the laptop': await collectingCost(),
  });
  await held.stop();

  const cut = await startOnLine(cli);
  await sendText(cut, 'Warm-up');
  await cut.published();
  cut.line.set(8_000_000, 20);
  const cutCost = await watch(cut.relay);
  await Promise.all([fetchText(cut, '', send), sleep(1500).then(cut.line.cut)]);
  costs['Cut off on its way, then held: the relay'] = await cutCost();
  await cut.stop();
  return costs;
}

/** ListTasks is the small call, since only the laptop can answer it. */
async function measureBehind(
  cli: string,
  bitsPerSecond: number,
  way: 'uploads' | 'downloads',
): Promise<string> {
  const server = await startOnLine(cli);
  const heavy = await keyFor(server.call, 'cy');
  await server.published();
  const stored =
    way === 'downloads' &&
    JSON.parse(await fetchText({ ...heavy, address: server.laptop.address }, '', fileSend(4 * MB)));
  const large = Array.from({ length: 6 }, () =>
    stored ? rpcBody('GetTask', { id: stored.result.task.id }) : fileSend(4 * MB),
  );
  await server.published();
  server.line.set(bitsPerSecond, ROUND_TRIP_MS);
  let away = 0;
  const smallCall = () => timed(() => rpc(server, 'ListTasks', {}).catch(() => away++));
  const idle = median([await smallCall(), await smallCall(), await smallCall()]);
  for (const body of large) fetchText(heavy, '', body).catch(() => {});
  await sleep(ROUND_TRIP_MS);
  const busy: number[] = [];
  for (const end = performance.now() + BUSY_MS; performance.now() < end && away === 0;)
    busy.push(await smallCall());
  server.line.cut();
  await server.stop();
  return away > 0
    ? 'a false "away"'
    : `${times(median(busy) / idle)}, at worst ${times(Math.max(...busy) / idle)}`;
}

async function measureDrops(cli: string): Promise<string> {
  const server = await startOnLine(cli);
  await server.laptop.stop();
  await fetchText(server, '', fileSend(4 * MB));
  const behind = await sendText(server, 'Behind the file');
  server.line.set(4_000_000, 100);
  const laptop = await startIntray(server.home, cli);
  const dropping = setInterval(server.line.drop, DROP_EVERY_MS);
  const startedAt = performance.now();
  const elapsed = () => performance.now() - startedAt;
  while (elapsed() < GIVE_UP_MS && !(await hasTask(laptop, behind.id))) await sleep(100);
  const result = elapsed() < GIVE_UP_MS ? ms(elapsed()) : `not within ${ms(GIVE_UP_MS)}`;
  clearInterval(dropping);
  await laptop.stop();
  await server.relay.stop();
  return result;
}

async function inEachBuild<Result>(measure: (cli: string) => Promise<Result>): Promise<Result[]> {
  const results = [];
  for (const [, cli] of BUILDS) results.push(await measure(cli));
  return results;
}

const names = BUILDS.map(([name]) => name);
const TABLES = {
  async cost() {
    const costs = await inEachBuild(measureCost);
    printTable(
      'A 20 MB file through the relay',
      ['', ...names.flatMap((name) => [`Longest stall, ${name}`, `Peak memory added, ${name}`])],
      Object.keys(costs[0]).map((row) => [row, ...costs.flatMap((cost) => cost[row])]),
    );
  },
  async slow() {
    const rows = [];
    for (const rate of [1_000_000, 128_000])
      for (const way of ['uploads', 'downloads'] as const)
        rows.push([
          `Six ${way} at ${rate / 1000} kbit/s`,
          ...(await inEachBuild((cli) => measureBehind(cli, rate, way))),
        ]);
    printTable(
      `A small call behind files of 4 MB, against its idle time, at ${ROUND_TRIP_MS} ms`,
      ['', ...names],
      rows,
    );
  },
  async drops() {
    printTable(
      'A held file of 4 MB, at 4 Mbit/s, on a line that drops every 6 s',
      ['', ...names],
      [['It and the message behind it arrive', ...(await inEachBuild(measureDrops))]],
    );
  },
};
const only = process.argv.find((word) => word.startsWith('--only='))?.slice('--only='.length);
for (const name of only ? [only] : Object.keys(TABLES)) await TABLES[name]();
