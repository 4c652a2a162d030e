// The relay's own figures. SendMessage through it, beside the SDK's server, is in intake.ts and relay-holding.ts.
import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { MB } from '../src/shared/limits.ts';
import { count, isQuick, medianMs, megabytes, ms, perSecond, printTable, timed } from './support/figures.ts';
import { connectIdleLaptops } from './support/idle-laptops.ts';
import { applyLoad, bodiesFile, rpcBody } from './support/load.ts';
import { CLI, keyFor, rpc, scratch, sendText, startIntray, startProgram } from './support/servers.ts';
import { prose, seeded } from './support/text.ts';

const HELD = isQuick ? 2000 : 10_000;
const LAPTOPS = isQuick ? 500 : 5000;
const seconds = isQuick ? 1 : 3;

async function startRelay() {
  const data = scratch();
  const flags = ['--json', '--port=0', '--quiet', `--data=${data}`, '--limit=held-messages=1000000'];
  return { ...(await startProgram([CLI, 'relay', 'serve', ...flags])), data };
}

async function until(isSo: () => Promise<unknown>) {
  while (!(await isSo())) await sleep(10);
}

async function measurePaths() {
  const relay = await startRelay();
  let ana = await startIntray();
  const { home, call } = ana;
  const status = async () => (await call('status.get', {})).relay;
  const isDrained = () => status().then(({ state, backlog }) => state === 'connected' && !backlog);
  const inStep = () => until(async () => (await isDrained()) && (await status()).unpublished === 0);
  const invitation = execFileSync(process.execPath, [
    CLI,
    'relay',
    'invite',
    '--json',
    `--data=${relay.data}`,
  ]);
  await call('relay.connect', { url: relay.ready.url, invite: JSON.parse(String(invitation)).code });
  const bo = await keyFor(call, 'bo');
  const random = seeded(2);
  const file = { parts: [{ raw: randomBytes(20 * MB).toString('base64') }] };

  async function timePath() {
    const { id } = await sendText(bo, prose(random));
    return [
      ms(await medianMs(200, () => sendText(bo, prose(random)))),
      perSecond(
        (await applyLoad(bo, { seconds, bodies: bodiesFile([rpcBody('GetTask', { id })]) })).perSecond,
      ),
      ms(await medianMs(3, () => sendText(bo, '', file))),
    ];
  }
  await applyLoad(bo, { seconds });
  const live = await timePath();
  await inStep();
  const publishing = await medianMs(20, async () => {
    await call('tasks.answer', { id: (await sendText(bo, 'Question')).id, kind: 'reply', text: 'Answer' });
    await inStep();
  });

  process.kill(ana.pid, 'SIGSTOP');
  const frozen = [await timed(() => sendText(bo, 'First')), await timed(() => sendText(bo, 'Second'))];
  process.kill(ana.pid, 'SIGCONT');
  await inStep();
  await ana.stop();

  /** Holds `HELD` messages, and times a new process from its connection to the last of them. */
  async function timeDrain(atOnce: number) {
    let left = HELD;
    const keepSending = async () => {
      while (left-- > 0)
        await rpc(bo, 'SendMessage', { message: { role: 'ROLE_USER', parts: [{ text: prose(random) }] } });
    };
    await Promise.all(Array.from({ length: atOnce }, keepSending));
    ana = { ...ana, ...(await startProgram([CLI, 'serve', '--json'], { INTRAY_HOME: home })) };
    const before = await ana.probe('watch');
    const drainMs = await timed(() => until(isDrained));
    const { longestStallMs, cpuMs } = await ana.probe();
    await inStep();
    await ana.stop();
    return [ms(drainMs), perSecond((HELD / drainMs) * 1000), ms(cpuMs - before.cpuMs), ms(longestStallMs)];
  }
  const drains = [
    ['one at a time', ...(await timeDrain(1))],
    ['64 at a time', ...(await timeDrain(64))],
  ];
  const away = await timePath();
  await relay.stop();

  printTable(
    'Through the relay',
    ['Laptop', 'One SendMessage', 'GetTask, 64 connections', 'A file of 20 MB'],
    [
      ['connected', ...live],
      ['away', ...away],
    ],
  );
  printTable(
    'Waits',
    ['What', 'Time'],
    [
      ['The first caller of a frozen laptop', ms(frozen[0])],
      ['The next caller', ms(frozen[1])],
      ['A task, its reply, and the relay confirming that', ms(publishing)],
    ],
  );
  printTable(
    `Draining ${count(HELD)} held messages`,
    ['They had come', 'Time', 'Rate', "The laptop's CPU time", 'Its longest stall'],
    drains,
  );
}

async function measureIdleLaptops() {
  const relay = await startRelay();
  const empty = await relay.probe('collect');
  const { hangUp } = await connectIdleLaptops(relay.ready.url, { data: relay.data }, LAPTOPS);
  const full = await relay.probe('collect');
  hangUp();
  await relay.stop();
  const kilobytes = Math.round((full.heapUsed - empty.heapUsed) / LAPTOPS / 1024);
  printTable(
    "The relay's memory",
    ['With no laptop', `With ${count(LAPTOPS)} idle`, 'At its peak', 'Heap for each'],
    [[megabytes(empty.rss), megabytes(full.rss), megabytes(full.peakRss), `${kilobytes} KB`]],
  );
}

await measurePaths();
await measureIdleLaptops();
