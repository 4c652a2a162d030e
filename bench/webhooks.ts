// Webhooks from the built `intray serve` to receivers on loopback, signed both ways, with every attempt on disk.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { MB } from '../src/shared/limits.ts';
import {
  count,
  isQuick,
  median,
  megabytes,
  ms,
  percentile,
  perSecond,
  printTable,
} from './support/figures.ts';
import { rpc, startIntray } from './support/servers.ts';
import { SIZES, usedInbox } from './support/used-inbox.ts';

const BACKLOG = isQuick ? 2000 : 10_000;
const REPLIES_TIMED = isQuick ? 100 : 400;
const DEAD_RECEIVERS = 100;
/** Enough to keep each dead receiver's connection hanging until the benchmark ends. */
const OWED_TO_EACH_DEAD = 20;
const TEXT =
  'Thursday at ten suits me. I will bring the figures for the last quarter, and the draft. '.repeat(3);

async function listen(onRequest: RequestListener): Promise<string> {
  const server = createServer(onRequest).listen(0, '127.0.0.1').unref();
  await once(server, 'listening');
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}/hook`;
}

let answerAfterMs = 0;
let onDelivery = (): void => {};
const liveUrl = await listen((request, response) =>
  request.resume().on('end', () => {
    onDelivery();
    if (answerAfterMs === 0) response.end();
    else setTimeout(() => response.end(), answerAfterMs);
  }),
);

/** Settles with the time at which the last of the next `wanted` deliveries arrived. */
function arrivalOf(wanted: number): Promise<number> {
  let arrived = 0;
  return new Promise(
    (resolve) => (onDelivery = () => void (++arrived === wanted && resolve(performance.now()))),
  );
}

const tasks = SIZES.at(-1)!;
const intray = await startIntray((await usedInbox(tasks)).home);
await intray.call('webhooks.allow', { host: '127.0.0.1' });

async function taskFor(url: string): Promise<string> {
  const message = { messageId: crypto.randomUUID(), role: 'ROLE_USER', parts: [{ text: TEXT }] };
  const taskPushNotificationConfig = {
    url,
    token: 'token',
    secret: `whsec_${randomBytes(24).toString('base64')}`,
  };
  return (await rpc(intray, 'SendMessage', { message, configuration: { taskPushNotificationConfig } })).task
    .id;
}

const reply = (id: string, files: { name: string; base64: string }[] = []) =>
  intray.call('tasks.answer', { id, kind: 'reply', text: TEXT, files });

async function owe(total: number, urlOf: (index: number) => string): Promise<void> {
  let next = 0;
  const work = async (): Promise<void> => {
    while (next < total) await reply(await taskFor(urlOf(next++)));
  };
  await Promise.all(Array.from({ length: 64 }, work));
}

/** Search indexing of what was just stored would otherwise be counted as the webhooks' work. */
async function untilIdle(): Promise<void> {
  for (let before = -Infinity; ; await sleep(300)) {
    const { cpuMs } = await intray.probe();
    if (cpuMs - before < 30) return;
    before = cpuMs;
  }
}

async function backlog(name: string, total: number, urlOf = (_: number) => liveUrl): Promise<string[]> {
  await intray.call('settings.set', { webhooksPaused: true });
  await owe(total, urlOf);
  await untilIdle();
  const before = await intray.probe('watch');
  const [start, end] = [performance.now(), arrivalOf(total)];
  await intray.call('settings.set', { webhooksPaused: false });
  const seconds = ((await end) - start) / 1000;
  const after = await intray.probe();
  return [
    name,
    count(total),
    perSecond(total / seconds),
    ms((after.cpuMs - before.cpuMs) / total),
    ms(after.longestStallMs),
  ];
}

async function firstAttempt(name: string): Promise<string[]> {
  const times: number[] = [];
  for (let run = 0; run < REPLIES_TIMED; run++) {
    const id = await taskFor(liveUrl);
    const [start, end] = [performance.now(), arrivalOf(1)];
    await reply(id);
    times.push((await end) - start);
  }
  return [name, ms(median(times)), ms(percentile(times, 0.99))];
}

async function largeReply(): Promise<string[]> {
  const files = [{ name: 'large.bin', base64: randomBytes(20 * MB).toString('base64') }];
  await intray.call('settings.set', { webhooksPaused: true });
  await reply(await taskFor(liveUrl), files);
  await untilIdle();
  const before = await intray.probe('collect');
  await intray.probe('watch');
  const [start, end] = [performance.now(), arrivalOf(1)];
  await intray.call('settings.set', { webhooksPaused: false });
  const elapsed = (await end) - start;
  const after = await intray.probe();
  return [ms(elapsed), ms(after.longestStallMs), megabytes(Math.max(after.rss - before.rss, 0))];
}

await backlog('warm-up', 500);
const rates = [
  await backlog('One receiver', BACKLOG),
  await backlog('A path for each task', BACKLOG, (task) => `${liveUrl}/${task}`),
];
answerAfterMs = 20;
rates.push(await backlog('A receiver that takes 20 ms', BACKLOG));
answerAfterMs = 0;
const waits = [await firstAttempt('Nothing else owed')];

const deadUrls = await Promise.all(Array.from({ length: DEAD_RECEIVERS }, () => listen(() => {})));
await owe(DEAD_RECEIVERS * OWED_TO_EACH_DEAD, (index) => deadUrls[index % DEAD_RECEIVERS]!);
await untilIdle();
const withDead = `${DEAD_RECEIVERS} receivers that never answer, owed ${count(DEAD_RECEIVERS * OWED_TO_EACH_DEAD)}`;
waits.push(await firstAttempt(withDead));
rates.push(await backlog(`One receiver, beside ${withDead}`, BACKLOG));

printTable(
  `Webhooks: working off a backlog, in an inbox of ${count(tasks)} tasks`,
  ['Case', 'Deliveries', 'Rate', 'CPU for each', 'Longest stall'],
  rates,
);
printTable(
  'Webhooks: from calling for the reply to its arrival, commit included',
  ['Case', 'Median', 'p99'],
  waits,
);
printTable(
  'Webhooks: a reply with a 20 MB file',
  ['Time', 'Longest stall', 'Memory added'],
  [await largeReply()],
);
await intray.stop();
process.exit();
