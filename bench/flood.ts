// Strangers flood an open agent in the real app, while a contact sends and the owner uses the window.
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { launchApp } from '../test/support/electron.ts';
import { count, isQuick, megabytes, ms, percentile, printTable, timed } from './support/figures.ts';
import { applyLoad } from './support/load.ts';
import { keyFor, sendText } from './support/servers.ts';

const ATTEMPTS = isQuick ? 20_000 : 100_000;

async function flood(name: string, anonymousTerms: object): Promise<string[]> {
  await using app = await launchApp();
  const { address } = await app.call('agents.set', { agent: 'main', policy: 'open' });
  await app.call('contacts.set', { id: '@a2a_anonymous', ...anonymousTerms });
  const contact = await keyFor(app.call, 'bo');
  const memory = (): Promise<number> => app.app.evaluate(() => process.memoryUsage.rss());
  const disk = (): number =>
    readdirSync(app.home)
      .filter((file) => /^(?:inbox\.db|intray\.log)/.test(file))
      .reduce((sum, file) => sum + statSync(join(app.home, file)).size, 0);

  let attempts = 0;
  async function meanwhile(work: () => Promise<unknown>): Promise<number[]> {
    const times: number[] = [];
    while (attempts < ATTEMPTS) times.push((await Promise.all([timed(work), sleep(50)]))[0]);
    return times;
  }
  let refused = 0;
  const sends = meanwhile(() => sendText(contact, 'Real mail').catch(() => refused++));
  const frames = meanwhile(async () => {
    await app.call('tasks.list', {});
    await app.page.evaluate(() => new Promise(requestAnimationFrame));
  });

  const before = await memory();
  const readings: [number, number][] = [];
  while (attempts < ATTEMPTS) {
    attempts += (await applyLoad({ address }, { seconds: 1, refusalsExpected: true })).requests;
    readings.push([await memory(), disk()]);
  }
  const course = (column: number): string =>
    [readings[readings.length >> 1], readings.at(-1)!]
      .map((reading) => megabytes(reading[column]))
      .join(', ');
  return [
    name,
    count(attempts),
    count((await app.call('tasks.counts', {})).requests),
    `${refused} of ${(await sends).length}`,
    ms(percentile(await sends, 0.99)),
    ms(percentile(await frames, 0.99)),
    `${megabytes(before)}, ${course(0)}`,
    course(1),
  ];
}

printTable(
  'An anonymous flood at 64 connections',
  [
    'Anonymous rate limit',
    'Attempts',
    'Let into Requests',
    "Contact's sends refused",
    'Their p99',
    'Window: a list and a frame, p99',
    'Memory before, halfway, after',
    'Disk halfway, after',
  ],
  [await flood('Default', {}), await flood('Off', { sendsPerMinute: 0 })],
);
