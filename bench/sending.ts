// One built `intray serve` writing to another on loopback, and to an agent whose answers are very large.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { MB } from '../src/shared/limits.ts';
import { MINUTE } from '../src/shared/clock.ts';
import { count, isQuick, median, megabytes, ms, perSecond, printTable, timed } from './support/figures.ts';
import { baselineCli } from './support/baseline.ts';
import { indexCaughtUp } from './support/fill.ts';
import { CLI, scratch, startIntray } from './support/servers.ts';

const ROUNDS = isQuick ? 30 : 200;
const BURST = isQuick ? 200 : 2000;
const [sender, other] = await Promise.all([startIntray(), startIntray()]);

async function send(): Promise<{ id: string; theirs: string }> {
  const { address, key } = other;
  const { id } = await sender.call('outbound.send', { address, key, text: 'Are you free on Thursday?' });
  const { remoteTaskId, problem } = await sender.call('outbound.wait', { id, until: 'tried', ms: MINUTE });
  if (remoteTaskId === null) throw new Error(`not delivered: ${problem}`);
  return { id, theirs: remoteTaskId };
}

async function hearReply({ id, theirs }: { id: string; theirs: string }): Promise<void> {
  await other.call('tasks.answer', { id: theirs, kind: 'reply', text: 'Yes, at ten.' });
  const { state, problem } = await sender.call('outbound.wait', { id, until: 'answered', ms: MINUTE });
  if (state !== 'settled') throw new Error(`no reply: ${problem}`);
}

async function exchanges(rounds: number): Promise<string[]> {
  const [sends, replies]: number[][] = [[], []];
  for (let round = 0; round < rounds; round++) {
    const start = performance.now();
    const task = await send();
    sends.push(performance.now() - start);
    replies.push(await timed(() => hearReply(task)));
  }
  return [ms(median(sends)), ms(median(replies))];
}

await exchanges(10);
printTable(
  'Sending: one task at a time',
  ['Until acknowledged', 'Until their reply is stored'],
  [await exchanges(ROUNDS)],
);

let left = BURST;
const burstMs = await timed(() =>
  Promise.all(
    Array.from({ length: 32 }, async () => {
      while (left-- > 0) await send();
    }),
  ),
);
printTable(
  'Sending: a burst to one address',
  ['Tasks', 'Acknowledged'],
  [[count(BURST), perSecond((BURST / burstMs) * 1000)]],
);
await sender.stop();

const FILE_BYTES = 20 * MB;
const path = join(scratch(), 'large.bin');
writeFileSync(path, randomBytes(FILE_BYTES));
const run = ({ cli, home }, ...words: string[]) =>
  promisify(execFile)(process.execPath, [cli, '--json', ...words], {
    env: { ...process.env, INTRAY_HOME: home },
  });

/** Writes to the other Intray, and waits until it has the task. */
async function deliver(server, ...flags: string[]) {
  const { stdout } = await run(
    server,
    'send',
    other.address,
    '--key',
    other.key!,
    '--text',
    'Large',
    ...flags,
  );
  const { id } = JSON.parse(stdout);
  return { id, ...(await server.call('outbound.wait', { id, until: 'tried', ms: MINUTE })) };
}

async function outcomeOf(server, id: string): Promise<string> {
  const { state } = await server.call('outbound.wait', { id, until: 'answered', ms: 4 * MINUTE });
  return { settled: 'stored', stuck: 'refused' }[state] ?? state;
}

async function fileBack(server): Promise<string> {
  const { id, remoteTaskId } = await deliver(server);
  await run({ ...other, cli: CLI }, 'reply', remoteTaskId, '--file', path);
  return outcomeOf(server, id);
}

/** Sends `tasks` tasks at once to an agent that answers each with these parts. */
const answeredWith = (tasks: number, parts: () => string) => async (server) => {
  const task = `{"id":"t","status":{"state":"TASK_STATE_COMPLETED"},"artifacts":[{"artifactId":"a","parts":[${parts()}]}]}`;
  const body = Buffer.from(`{"jsonrpc":"2.0","id":1,"result":{"task":${task}}}`);
  const agent = createServer((request, response) => {
    const supportedInterfaces = [{ url: address, protocolBinding: 'JSONRPC', protocolVersion: '1.0' }];
    response.setHeader('content-type', 'application/json');
    request
      .resume()
      .on('end', () =>
        response.end(request.method === 'GET' ? JSON.stringify({ supportedInterfaces }) : body),
      );
  });
  await once(agent.listen(0, '127.0.0.1').unref(), 'listening');
  const address = `http://127.0.0.1:${(agent.address() as AddressInfo).port}/`;
  const outcomes = await Promise.all(
    Array.from({ length: tasks }, async () =>
      outcomeOf(server, (await server.call('outbound.send', { address, text: 'Large' })).id),
    ),
  );
  agent.close().closeAllConnections();
  return [...new Set(outcomes)].join();
};

const tinyParts = (count: number) => () => '{"text":"abc"},'.repeat(count).slice(0, -1);
const cases: [string, (server: any) => Promise<string>][] = [
  [
    'A 20 MB file out',
    async (server) => ((await deliver(server, '--file', path)).remoteTaskId ? 'sent' : 'not sent'),
  ],
  ['A 20 MB file back', fileBack],
  ['An answer of 7 MB of tiny parts', answeredWith(1, tinyParts(490_000))],
  ['An answer of 190,000 tiny parts', answeredWith(1, tinyParts(190_000))],
  ['Eight answers of 119 MB of text', answeredWith(8, () => `{"text":"${'rain '.repeat((119 * MB) / 5)}"}`)],
  ['Eight answers of a 119 MB file', answeredWith(8, () => `{"raw":"${'cmFp'.repeat((119 * MB) / 4)}"}`)],
];

async function measure(cli: string, work: (server: any) => Promise<string>): Promise<string[]> {
  const server = { ...(await startIntray(scratch(), cli)), cli };
  try {
    await deliver(server);
    // The search index's thread starts meanwhile, and its memory is not the answer's.
    await indexCaughtUp(server.home);
    const before = await server.probe('watch');
    const start = performance.now();
    const outcome = await work(server);
    const took = performance.now() - start;
    const after = await server.probe();
    const grown = after.peakRss - before.rss;
    return [`${outcome} in ${ms(took)}`, ms(after.longestStallMs), megabytes(grown)];
  } finally {
    await server.stop();
  }
}

const only = new RegExp(process.env.BENCH_ONLY ?? (isQuick ? '^A' : ''));
const rows: string[][] = [];
for (const [name, work] of cases.filter(([title]) => only.test(title))) {
  const earlier = await measure(baselineCli(), work).catch(() => ['fails', '', '']);
  rows.push([name, ...(await measure(CLI, work)), ...earlier]);
}
const heads = ['Outcome', 'Longest stall', 'Peak memory added'];
printTable(
  'Sending: large files and answers',
  ['', ...heads, ...heads.map((head) => `${head} in 0.1.0`)],
  rows,
);
await other.stop();
