// One built `intray serve` writing to another on loopback.
import { randomBytes } from 'node:crypto';
import { MB } from '../src/shared/limits.ts';
import { MINUTE } from '../src/shared/clock.ts';
import { count, isQuick, median, megabytes, ms, perSecond, printTable, timed } from './support/figures.ts';
import { startIntray } from './support/servers.ts';

const ROUNDS = isQuick ? 30 : 200;
const BURST = isQuick ? 200 : 2000;
const [sender, other] = await Promise.all([startIntray(), startIntray()]);

type Files = { name: string; base64: string }[];

async function send(files: Files = []): Promise<{ id: string; theirs: string }> {
  const { address, key } = other;
  const { id } = await sender.call('outbound.send', {
    address,
    key,
    text: 'Are you free on Thursday?',
    files,
  });
  const { remoteTaskId, problem } = await sender.call('outbound.wait', { id, until: 'tried', ms: MINUTE });
  if (remoteTaskId === null) throw new Error(`not delivered: ${problem}`);
  return { id, theirs: remoteTaskId };
}

async function hearReply({ id, theirs }: { id: string; theirs: string }, files: Files = []): Promise<void> {
  await other.call('tasks.answer', { id: theirs, kind: 'reply', text: 'Yes, at ten.', files });
  const { state, problem } = await sender.call('outbound.wait', { id, until: 'answered', ms: MINUTE });
  if (state !== 'settled') throw new Error(`no reply: ${problem}`);
}

async function exchanges(rounds: number, out: Files = [], back: Files = []): Promise<string[]> {
  const [sends, replies]: number[][] = [[], []];
  await sender.probe('watch');
  for (let round = 0; round < rounds; round++) {
    const start = performance.now();
    const task = await send(out);
    sends.push(performance.now() - start);
    replies.push(await timed(() => hearReply(task, back)));
  }
  const after = await sender.probe();
  return [ms(median(sends)), ms(median(replies)), ms(after.longestStallMs), megabytes(after.peakRss)];
}

await exchanges(10);
const small = await exchanges(ROUNDS);
const large = [{ name: 'large.bin', base64: randomBytes(20 * MB).toString('base64') }];
printTable(
  'Sending: one task at a time',
  ['Case', 'Until acknowledged', 'Until their reply is stored', 'Longest stall', 'Peak memory so far'],
  [
    ['Text', ...small],
    ['A 20 MB file out', ...(await exchanges(1, large))],
    ['A 20 MB file back', ...(await exchanges(1, [], large))],
  ],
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
await Promise.all([sender.stop(), other.stop()]);
